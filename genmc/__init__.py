"""Light fluence and blood oxygen saturation for photoacoustic imaging.

Images are (depth, lateral), row 0 starts at the transducer face and the probe is centred on the image.
Units are mm, nm and 1/mm. Fluence is in 1/mm² for each unit of emitted energy.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from genmc.optics import Medium, Probe, Tissue
    from genmc.oximetry import unmix
    from genmc.surrogate import Surrogate
    from genmc.transport import monte_carlo

__all__ = ["Medium", "Probe", "Surrogate", "Tissue", "monte_carlo", "unmix"]

# Names load on first use, so that a command pays only for the libraries it needs.
_PACKAGES = {
    "Medium": "optics",
    "Probe": "optics",
    "Tissue": "optics",
    "monte_carlo": "transport",
    "Surrogate": "surrogate",
    "unmix": "oximetry",
}


def __getattr__(name: str) -> Any:
    if name not in _PACKAGES:
        raise AttributeError(f"module 'genmc' has no attribute {name!r}")
    return getattr(import_module(f"genmc.{_PACKAGES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
