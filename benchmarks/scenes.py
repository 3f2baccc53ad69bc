"""The scenes on which the engines are timed and compared.

The built-in engine is tuned on the speed scene alone, so that the others show how far its speed carries.
"""

from dataclasses import replace

import numpy as np

from genmc.anatomy import pixel_centres
from genmc.optics import PAPER_BOX, Domain, Medium, Probe, Tissue
from genmc.transport import BuiltinEngine, CudaEngine, Scene

ENGINES = {"builtin": BuiltinEngine(), "cuda": CudaEngine()}
BOX = replace(PAPER_BOX, slice_mm=Domain().slice_mm)

WATER, SKIN, SOFT_TISSUE, BLOOD, EPIDERMIS, DERMIS, INTRALIPID = range(7)
MEDIA = {
    WATER: Medium(0.0005, 0.0, n=1.33),
    SKIN: Medium(0.08, 2.0, g=0.9, n=1.4),
    SOFT_TISSUE: Medium(0.015, 1.0, g=0.9, n=1.4),
    BLOOD: Medium(0.39, 1.8, g=0.98, n=1.37),
    EPIDERMIS: Medium(1.3, 4.7, g=0.82, n=1.42),
    DERMIS: Medium(0.028, 3.0, g=0.82, n=1.39),
    INTRALIPID: Medium(0.002, 1.17, g=0.7, n=1.33),
}


def limb(
    layers: tuple[int, ...] = (SKIN, SOFT_TISSUE),
    thicknesses_mm: tuple[float, ...] = (2.0,),
    stand_off_mm: float = 3.0,
    vessels: int = 0,
    field_mm: tuple[float, float] = (27.0, 25.6),
    pixel_mm: float = 0.1,
) -> Tissue:
    """Return gently wavy layers under water, with round vessels 0.6 to 3 mm wide in the deepest."""
    depth_mm, lateral_mm = pixel_centres(tuple(round(side / pixel_mm) for side in field_mm), pixel_mm)
    under_surface_mm = depth_mm - stand_off_mm - 0.3 * np.sin(2 * np.pi * lateral_mm / 12.8)
    boundaries_mm = np.cumsum([0.0, *thicknesses_mm])
    labels = np.array([WATER, *layers])[np.digitize(under_surface_mm, boundaries_mm)]
    rng = np.random.default_rng(0)
    for _ in range(vessels):
        radius_mm = rng.uniform(0.3, 1.5)
        centre_depth_mm = stand_off_mm + boundaries_mm[-1] + radius_mm + rng.uniform(0.5, 14.0)
        centre_lateral_mm = rng.uniform(-1, 1) * (field_mm[1] / 2 - 2.0)
        labels[np.hypot(depth_mm - centre_depth_mm, lateral_mm - centre_lateral_mm) < radius_mm] = BLOOD
    return Tissue(labels, MEDIA, pixel_mm)


def speed_scene() -> Scene:
    """Return 3 mm of water, 2 mm of skin and soft tissue, in the paper's box under its LEDs."""
    return Scene(limb(), Probe(), BOX)


def untuned_scenes() -> dict[str, Scene]:
    """Return scenes that each stress another part of the engine."""
    wide_box = replace(BOX, depth_mm=45.0, lateral_mm=45.0)
    return {
        "30 vessels": Scene(limb(vessels=30), Probe(), BOX),
        "0.1 mm epidermis": Scene(limb((EPIDERMIS, DERMIS, SOFT_TISSUE), (0.1, 1.9)), Probe(), BOX),
        "Weak absorption": Scene(limb((INTRALIPID,), ()), Probe(), BOX),
        "45 mm field": Scene(limb(field_mm=(45.0, 45.0)), Probe(), wide_box),
    }


def agreement_scenes(domain: Domain, pixel_mm: float) -> dict[str, Scene]:
    """Return the scenes on which the engines' fluence is compared."""
    skin_layers = (EPIDERMIS, DERMIS, SOFT_TISSUE), (0.2, 1.8)
    return {
        "Layered": Scene(limb(pixel_mm=pixel_mm), Probe(), domain),
        "Vessels": Scene(limb(*skin_layers, vessels=8, pixel_mm=pixel_mm), Probe(), domain),
        # Half of the emitters touch the skin, and half face a film of water.
        "Contact": Scene(limb(*skin_layers, stand_off_mm=0.0, pixel_mm=pixel_mm), Probe(), domain),
        "Fibre bundle": Scene(limb(pixel_mm=pixel_mm), Probe.fibre_bundle(size_mm=(20.0, 1.25)), domain),
    }
