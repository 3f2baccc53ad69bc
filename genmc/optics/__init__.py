"""What light meets and where it comes from: spectra, tissue recipes, media, tissues and probes."""

from genmc.optics.domain import PAPER_BOX, Domain
from genmc.optics.medium import Medium
from genmc.optics.probe import Probe
from genmc.optics.tissue import Tissue

__all__ = ["PAPER_BOX", "Domain", "Medium", "Probe", "Tissue"]
