"""Files that open without fault, but cannot be what they were given as. Each would give a believable sO2."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from genmc.io.stack import Stack
from genmc.optics.recipes import Role

_NEARLY_ALL = 0.95
_MAX_VESSEL_SHARE = 1 / 3
_LIE_IN_TISSUE = {Role.SKIN, Role.EPIDERMIS, Role.DERMIS, Role.ARTERY, Role.VEIN}
_FRAMES_AT_ONCE = 8


def check_anatomy(path: Path, labels: NDArray[np.integer], roles: Mapping[int, Role]) -> None:
    """Refuse (depth, lateral) labels that lie upside down or on their side, or have only gel for tissue."""
    gel = np.isin(labels, [label for label, role in roles.items() if role is Role.GEL])
    top, bottom, left, right = (edge.mean() for edge in (gel[0], gel[-1], gel[:, 0], gel[:, -1]))
    others = set(roles.values()) - {Role.GEL}
    if others and others <= _LIE_IN_TISSUE and bottom > _NEARLY_ALL:
        raise ValueError(
            f"By `roles`, {path} has nothing but gel around its skin and vessels. Give the tissue a label of "
            "its own. A vessel in a water bath is a tube."
        )
    for side, share, opposite in (("bottom", bottom, top), ("left", left, right), ("right", right, left)):
        if top < _NEARLY_ALL < min(share, 1 - opposite):
            raise ValueError(
                f"The gel of {path} lies along its {side} edge, but the probe is at the top. Check `axes` "
                "and `roles`. If both are right, leave that gel out with `crop`."
            )


def check_regions(path: Path, regions: NDArray[np.integer]) -> None:
    """Refuse (depth, lateral) vessel numbers, 0 for none, that hold the background or smoothed edges."""
    ask = "Name the vessels' labels in `vessel_labels`"
    if (share := np.mean(regions != 0)) > _MAX_VESSEL_SHARE:
        raise ValueError(f"The vessels would fill {100 * share:.0f} % of {path}. {ask}.")
    corner = regions[1:, 1:]
    solid = corner[
        (corner == regions[:-1, 1:]) & (corner == regions[1:, :-1]) & (corner == regions[:-1, :-1])
    ]
    drawn, kept = (len(np.setdiff1d(each, [0])) for each in (regions, solid))
    if drawn > 2 * max(kept, 1):
        raise ValueError(
            f"{drawn - kept} of the {drawn} labels of {path} are specks or thin lines, as smoothed edges "
            f"leave. {ask}, or draw them without smoothing."
        )


def check_pressures(stacks: Sequence[Stack]) -> list[str]:
    """Refuse photoacoustic images in decibels, and return a note if each wavelength was scaled by itself."""
    peaks = []
    for stack in stacks:
        parts = (stack[start : start + _FRAMES_AT_ONCE] for start in range(0, len(stack), _FRAMES_AT_ONCE))
        peaks.append(max(float(part.max()) for part in parts))
        if peaks[-1] <= 0 and stack[:1].min() < 0:
            raise ValueError(
                f"{stack.path} has no value above 0, as in decibels. Give values that are linear in pressure."
            )
    if len(peaks) < 2 or len(set(peaks)) > 1:
        return []
    return [
        f"The images peak at {peaks[0]:g} at every wavelength. If each was scaled to its own maximum, or a "
        "vessel is saturated, the readings are wrong: save all on one scale."
    ]
