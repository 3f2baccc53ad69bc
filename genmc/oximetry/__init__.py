"""From a raw scan to sO2: reconstruction, motion, skin finding, vessels and unmixing."""

from genmc.oximetry.frames import Processing
from genmc.oximetry.lighting import FluenceSource
from genmc.oximetry.measurement import Measurement, measure
from genmc.oximetry.model import PAPER_LAYERS, TissueModel
from genmc.oximetry.motion import Registration, undo_motion
from genmc.oximetry.outlines import Outlines
from genmc.oximetry.pipeline import Stream, analyse, estimate
from genmc.oximetry.reconstruction import PIXEL_MM, Acoustics, reconstruct
from genmc.oximetry.result import Reading, Result
from genmc.oximetry.scan import ChannelData, Images, Scan
from genmc.oximetry.skin import NoSkinError, find_skin
from genmc.oximetry.unmixing import HAEMOGLOBIN, METHODS, SULFATES, Spectra, unmix
from genmc.oximetry.vessel_finding import find_vessels
from genmc.oximetry.vessels import Vessel

__all__ = [
    "HAEMOGLOBIN",
    "METHODS",
    "PAPER_LAYERS",
    "PIXEL_MM",
    "SULFATES",
    "Acoustics",
    "ChannelData",
    "FluenceSource",
    "Images",
    "Measurement",
    "NoSkinError",
    "Outlines",
    "Processing",
    "Reading",
    "Registration",
    "Result",
    "Scan",
    "Spectra",
    "Stream",
    "TissueModel",
    "Vessel",
    "analyse",
    "estimate",
    "find_skin",
    "find_vessels",
    "measure",
    "reconstruct",
    "undo_motion",
    "unmix",
]
