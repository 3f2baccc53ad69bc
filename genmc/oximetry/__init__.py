"""From a raw scan to sO2: reconstruction, motion, skin finding, vessels and unmixing."""

from genmc.oximetry.reconstruction import PIXEL_MM, Acoustics, reconstruct
from genmc.oximetry.scan import ChannelData, Images, Scan
from genmc.oximetry.skin import NoSkinError, find_skin
from genmc.oximetry.unmixing import HAEMOGLOBIN, METHODS, SULFATES, Spectra, unmix
