"""Files that open without fault, but cannot be what they were given as. Each would give a believable sO2."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genmc.io.stack import Stack
from genmc.optics.checks import check_number
from genmc.optics.recipes import Role

MAGNITUDES = (1e-15, 1e15)
"""Of a signal or an energy. Their squares must fit 32 bits."""

_FULL_SCALES = (1, 100, 255, 4095, 32_767, 65_535)
_MAX_PIXELS_AT_PEAK = 4  # More in one frame are a saturated patch.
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


def check_distinct(stacks: Sequence[Stack]) -> None:
    """Refuse two wavelengths that start with the same frame, which noise alone would rule out."""
    firsts = [(stack.path, stack[:1]) for stack in stacks]
    for (path, frame), (other_path, other) in combinations(firsts, 2):
        if np.array_equal(frame, other) and np.any(frame != frame.flat[0]):
            where = path if path == other_path else f"{path} and {other_path}"
            raise ValueError(f"Two wavelengths have the same values in {where}. Save each one's own frames.")


def check_pressures(stacks: Sequence[Stack]) -> list[str]:
    """Refuse photoacoustic images in decibels or scaled one by one, and return a note if they saturate."""
    peaks = []
    for stack in stacks:
        peaks.append(max(float(part.max()) for part in _parts(stack)))
        if peaks[-1] <= 0 and stack[:1].min() < 0:
            raise ValueError(
                f"{stack.path} has no value above 0, as in decibels. Give values that are linear in pressure."
            )
        if peaks[-1]:
            check_number(f"The peak of {stack.path}", peaks[-1], *MAGNITUDES, "Rescale all by one factor.")
    if len(peaks) < 2 or len(set(peaks)) > 1:
        return []
    same_peak = f"The images peak at {peaks[0]:g} at every wavelength."
    if peaks[0] in _FULL_SCALES and not any(_saturates(stack, peaks[0]) for stack in stacks):
        raise ValueError(
            f"{same_peak} Each was scaled to its own maximum, which loses their ratio. Save all on one scale."
        )
    return [
        f"{same_peak} If each was scaled to its own maximum, or a vessel is saturated, the readings are "
        "wrong: save all on one scale."
    ]


def _saturates(stack: Stack, peak: float) -> bool:
    return any((part == peak).sum(axis=(1, 2)).max() > _MAX_PIXELS_AT_PEAK for part in _parts(stack))


def _parts(stack: Stack) -> Iterator[NDArray[Any]]:
    return (stack[start : start + _FRAMES_AT_ONCE] for start in range(0, len(stack), _FRAMES_AT_ONCE))
