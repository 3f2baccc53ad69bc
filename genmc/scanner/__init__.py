"""A virtual scanner: acquisitions of simulated subjects and phantoms, with known truth."""

from genmc.scanner.acquisition import Scanner
from genmc.scanner.illumination import exact_fluence, illuminate
from genmc.scanner.propagation import Transducer
from genmc.scanner.specimen import WAVELENGTHS_NM, Inclusion, Specimen
from genmc.scanner.subjects import flat_subject, random_subject, tube_phantom

__all__ = [
    "WAVELENGTHS_NM",
    "Inclusion",
    "Scanner",
    "Specimen",
    "Transducer",
    "exact_fluence",
    "flat_subject",
    "illuminate",
    "random_subject",
    "tube_phantom",
]
