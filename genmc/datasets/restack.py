"""Copying a large stack of maps, in bounded memory, to a file in which each map is one quick read.

A compressed .npz can only be read from its start, and MATLAB may scatter one map over the whole file.
"""

import math
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from genmc.io.arrays import choose_array, has_keys, open_arrays, parsing, read_npy_header
from genmc.io.atomic import atomic_file

_BLOCK_VALUES = 2**23
Part = tuple[slice, ...]


@dataclass(frozen=True)
class SourceStack:
    """An array in a .npz or .mat file.

    Attributes:
        shape: Its sides in the order of storage, slowest first.
        column_major: Whether NumPy or MATLAB shows them the other way round.
    """

    path: Path
    key: str
    shape: tuple[int, ...]
    column_major: bool

    @classmethod
    def open(cls, path: Path, key: str) -> "SourceStack":
        """Measure the array called `key`, or raise ValueError that lists the file's arrays."""
        if not has_keys(path):
            raise ValueError(f"{path} has no named arrays. Save both stacks in one .npz or .mat file.")
        shape, column_major = choose_array(path, open_arrays(path), key).shape, path.suffix.lower() == ".mat"
        if path.suffix.lower() == ".npz":
            with zipfile.ZipFile(path) as archive, archive.open(f"{key}.npy") as member:
                column_major = read_npy_header(member)[1]
        return cls(path, key, shape[::-1] if column_major else shape, column_major)

    def copy_by_map(self, map_axis: int, target: Path) -> None:
        """Write bare float32 values with stored axis `map_axis` first, and the others in their order."""
        map_shape = np.delete(self.shape, map_axis)
        with (
            atomic_file(target) as partial,
            partial.open("wb") as file,
            tqdm(desc=f"Unpacking {self.key}", total=math.prod(self.shape), unit_scale=True, delay=1) as bar,
        ):
            for part, block in self._blocks():
                starts = [axis.start for axis in part]
                first_map = starts.pop(map_axis)
                within_map = np.ravel_multi_index(starts, map_shape)
                runs = np.ascontiguousarray(np.moveaxis(block, map_axis, 0), np.float32)
                for number, run in enumerate(runs, first_map):
                    file.seek(runs.itemsize * int(number * map_shape.prod() + within_map))
                    file.write(run)
                bar.update(block.size)

    def _blocks(self) -> Iterator[tuple[Part, NDArray[Any]]]:
        """Yield consecutive parts of the stored array with their values."""
        if self.path.suffix.lower() != ".npz":
            array = choose_array(self.path, open_arrays(self.path), self.key)
            for part in _parts(self.shape):
                yield part, array.read(part[::-1]).T if self.column_major else array.read(part)
            return
        with parsing(self.path), zipfile.ZipFile(self.path) as archive:
            member = archive.open(f"{self.key}.npy")
            dtype = read_npy_header(member)[2]
            for part in _parts(self.shape):
                shape = [axis.stop - axis.start for axis in part]
                yield (
                    part,
                    np.frombuffer(member.read(math.prod(shape) * dtype.itemsize), dtype).reshape(shape),
                )


def _parts(shape: tuple[int, ...]) -> Iterator[Part]:
    """Cut an array into parts of limited size that follow one another in storage."""
    cut = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= _BLOCK_VALUES)
    step = _BLOCK_VALUES // math.prod(shape[cut + 1 :])
    whole = [slice(0, side) for side in shape[cut + 1 :]]
    for leading in np.ndindex(*shape[:cut]):
        for start in range(0, shape[cut], step):
            yield *(slice(i, i + 1) for i in leading), slice(start, min(start + step, shape[cut])), *whole
