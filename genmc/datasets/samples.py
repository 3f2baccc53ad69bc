"""What training reads from any source of data, and how it is split."""

from collections.abc import Sequence
from typing import Literal, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genmc.optics import Domain, Probe

Scale = Literal["absolute", "relative"]


class Sample(NamedTuple):
    """(4, depth, lateral) absorption, reduced scattering, g and n, with their (depth, lateral) fluence."""

    maps: NDArray[np.float32]
    fluence: NDArray[np.float32]
    pixel_mm: float


class Grid(NamedTuple):
    """A map's (depth, lateral) size in pixels, and their side."""

    shape: tuple[int, int]
    pixel_mm: float


class Samples(Protocol):
    """Maps that stay on disk until they are asked for. They can be pickled for a worker process.

    Attributes:
        scale: "absolute" is fluence in 1/mm², and "relative" is each map over its own maximum.
    """

    probe: Probe
    domain: Domain
    scale: Scale

    @property
    def anatomy_ids(self) -> NDArray[np.int64]:
        """(map,) numbers that are equal where maps share an anatomy."""

    @property
    def grids(self) -> Sequence[Grid]:
        """The grid of each map."""

    def __len__(self) -> int: ...

    def __getitem__(self, position: int) -> Sample: ...


class Split(NamedTuple):
    """Ascending positions of the items in each part."""

    train: NDArray[np.intp]
    validation: NDArray[np.intp]
    test: NDArray[np.intp]


def split(anatomy_ids: ArrayLike) -> Split:
    """Split maps or cases 8:1:1 by anatomy, as the same parts for every run."""
    anatomies, of_item = np.unique(anatomy_ids, return_inverse=True)
    if len(anatomies) < len(Split._fields):
        raise ValueError(
            f"The data has {len(anatomies)} anatomies, and training, validation and test need one each. "
            "Simulate more, from as many mask files if you use masks."
        )
    held_out = max(round(len(anatomies) / 10), 1)
    # NumPy's legacy generator is the one whose stream never changes between releases.
    rank = np.random.RandomState(0).permutation(len(anatomies))[of_item]
    part = np.digitize(rank, [len(anatomies) - 2 * held_out, len(anatomies) - held_out])
    return Split(*(np.flatnonzero(part == number) for number in range(len(Split._fields))))
