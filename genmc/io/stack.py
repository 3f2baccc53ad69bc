"""A stored array with its axes put in our order, read a few frames at a time."""

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genmc.io.arrays import StoredArray
from genmc.optics.tissue import MAX_SIDE_PIXELS

MAX_FRAMES = 1_000_000
MAX_LENGTHS = {
    "frame": MAX_FRAMES,
    "wavelength": 64,
    "depth": MAX_SIDE_PIXELS,
    "lateral": MAX_SIDE_PIXELS,
    "channel": 1024,
    "time": 16_384,
}
"""The names that an axis can have, and the limit of each."""

IMAGE_PLANE = ("depth", "lateral")
CHANNEL_PLANE = ("channel", "time")
_READ_AHEAD_VALUES = 2**26


@dataclass(frozen=True)
class Stack:
    """Frames of one wavelength, left in their file until they are sliced: `stack[0:12]`.

    Attributes:
        axes: The name of each stored axis, or None for an unnamed one of length 1.
        flipped: The axes that are stored back to front.
        plane: The two axes of a frame.
        window: The part of each of those that is kept, before flipping.
        kept: The stored frames that this stack shows.
        wavelength: The position on the wavelength axis that this stack shows.
    """

    path: Path
    stored: StoredArray
    axes: tuple[str | None, ...]
    flipped: frozenset[str]
    plane: tuple[str, str]
    window: tuple[slice, slice] = (slice(None), slice(None))
    kept: range = range(MAX_FRAMES)
    wavelength: int = 0
    _ahead: dict[range, NDArray[Any]] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, path: Path, stored: StoredArray, axes: str | None, plane: tuple[str, str]) -> "Stack":
        """Arrange `stored` by `axes`, such as "lateral,-depth,frame"; a minus reverses that axis.

        Axes of length 1 need no name.
        """
        choices = (*plane, "frame", "wavelength")
        ask = (
            f"Give `axes`: a name for each axis of its shape {stored.shape}, in that order, "
            f"from {', '.join(choices)}, joined by commas."
        )
        if 0 in stored.shape:
            raise ValueError(f"{path} holds an empty array, of shape {stored.shape}. Is it the right file?")
        if axes is None:
            raise ValueError(f"{path} does not say which axis is which. {ask}")
        signed = axes.lower().replace(",", " ").split()
        names = [name.removeprefix("-") for name in signed]
        flipped = frozenset(name[1:] for name in signed if name.startswith("-"))
        named = [axis for axis, n in enumerate(stored.shape) if n > 1 or len(names) == len(stored.shape)]
        valid = set(plane) <= set(names) <= set(choices) and flipped <= set(plane)
        if not valid or not len(set(names)) == len(names) == len(named):
            raise ValueError(f"The axes {axes!r} do not describe {path}. {ask}")
        name_of = dict(zip(named, names, strict=True))
        for axis, name in name_of.items():
            if stored.shape[axis] > MAX_LENGTHS[name]:
                raise ValueError(
                    f"The {name} axis of {path} is {stored.shape[axis]} long, past the limit of "
                    f"{MAX_LENGTHS[name]}. Check the order of its axes, or save a part of it."
                )
        return cls(path, stored, tuple(map(name_of.get, range(len(stored.shape)))), flipped, plane)

    def length(self, axis: str) -> int:
        """Return the stored length of a named axis, or 1 if the file has none."""
        return self.stored.shape[self.axes.index(axis)] if axis in self.axes else 1

    def only(self, start: int, stop: int) -> "Stack":
        """Return the stack of the frames from `start` up to `stop`."""
        return replace(self, kept=self.kept[start:stop])

    def by_wavelength(self) -> list["Stack"]:
        """Return one stack for each wavelength in the file."""
        return [replace(self, wavelength=position) for position in range(self.length("wavelength"))]

    @property
    def shape(self) -> tuple[int, int, int]:
        """Frames, then the sides of one."""
        rows, columns = (len(range(self.length(a))[w]) for a, w in zip(self.plane, self.window, strict=True))
        return len(self), rows, columns

    def __len__(self) -> int:
        return min(self.kept.stop, self.length("frame")) - self.kept.start

    def __getitem__(self, frames: slice) -> NDArray[Any]:
        wanted = self.kept[: len(self)][frames]
        if self.axes[0] == "frame" or len(wanted) < 2 or wanted.step != 1:
            return self._read(wanted)
        # Where frames interleave, as in IPASC, any read crosses the whole file. So take many at once.
        for held in self._ahead:
            if wanted[0] in held and wanted[-1] in held:
                return self._ahead[held][wanted.start - held.start : wanted.stop - held.start]
        self._ahead.clear()
        count = _READ_AHEAD_VALUES // (self.length("wavelength") * self.shape[1] * self.shape[2])
        held = range(wanted.start, self.kept.start + len(self))[: max(count, len(wanted))]
        self._ahead[held] = ahead = self._read(held)
        return ahead[: len(wanted)]

    def _read(self, wanted: range) -> NDArray[Any]:
        parts: dict[str | None, slice] = dict(zip(self.plane, self.window, strict=True))
        parts["frame"] = slice(wanted.start, wanted.stop, wanted.step)
        parts["wavelength"] = slice(self.wavelength, self.wavelength + 1)
        values = self.stored.read(tuple(parts.get(axis, slice(None)) for axis in self.axes))
        if values.dtype.kind not in "biuf":
            raise ValueError(f"{self.path} holds {values.dtype} values. Save real numbers instead.")
        if values.dtype.kind == "f" and not np.isfinite(values).all():
            raise ValueError(f"{self.path} holds NaN or infinite values. Replace them with numbers.")
        values = np.moveaxis(values, [self.axes.index(axis) for axis in self.plane], (-2, -1))
        values = values.reshape(-1, *values.shape[-2:])[: len(wanted)]
        return np.flip(values, tuple(1 + self.plane.index(axis) for axis in self.flipped))
