"""NumPy, MATLAB and HDF5 files, as named arrays that are measured first and read in parts."""

import math
import os
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from genmc.io.atomic import atomic_file

KEYED_SUFFIXES = (".npz", ".mat", ".h5", ".hdf5")
ARRAY_SUFFIXES = (".npy", *KEYED_SUFFIXES)
MAX_LOADED_VALUES = 2**29
"""Limit for an array whose format can only be read whole."""

_MAX_LISTED = 12
_MATLAB_TEXT_AND_CELLS = ("char", "cell", "object", "function", "opaque", "sparse")


@dataclass(frozen=True)
class StoredArray:
    """An array in a file, with its axes in the order that the program which saved it shows.

    Attributes:
        read: Takes one slice for each axis, or () for everything, and returns those values.
    """

    shape: tuple[int, ...]
    read: Callable[[tuple[slice, ...]], NDArray[Any]]

    @classmethod
    def loaded_whole(cls, path: Path, shape: tuple[int, ...], load: Callable[[], ArrayLike]) -> "StoredArray":
        """Return an array that `load` reads on first use, unless it is too large."""

        @cache
        def values() -> NDArray[Any]:
            if math.prod(shape) > MAX_LOADED_VALUES:
                raise ValueError(
                    f"{path} holds an array of shape {shape}, past the limit of {MAX_LOADED_VALUES:.2g} "
                    "values for its format. Save it as .npy, HDF5 or MATLAB v7.3, which are read in parts."
                )
            with parsing(path):
                return np.asarray(load()).reshape(shape)

        return cls(shape, lambda part: values()[part])


@contextmanager
def parsing(path: Path) -> Iterator[None]:
    """Report whatever a format's library raises on a damaged file as a ValueError that names the file."""
    path.open("rb").close()  # A missing or forbidden file is an OSError, and not damage.
    try:
        yield
    except Exception as error:
        # ITK ends with the reason of whichever system call failed last, related or not.
        lines = str(error).partition("Reason:")[0].strip().splitlines() or [type(error).__name__]
        reason = lines[-1].strip().rstrip(".")
        raise ValueError(
            f"{path} could not be read ({reason}). Check that it is complete and really a {path.suffix} file."
        ) from error


def open_arrays(path: str | Path) -> dict[str, StoredArray]:
    """Return the arrays of a .npy, .npz, .mat (v5 or v7.3) or HDF5 file by name, without running pickles.

    Members of HDF5 groups and of MATLAB structs are named "parent/member".
    """
    import h5py

    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in ARRAY_SUFFIXES:
        raise ValueError(f"{path} is not an array file. Its name must end in {', '.join(ARRAY_SUFFIXES)}.")
    with parsing(path):
        if suffix == ".npy":
            return {path.stem: _open_npy(path)}
        if suffix == ".npz":
            return _open_npz(path)
        if suffix == ".mat" and not h5py.is_hdf5(path):
            return _open_matlab_v5(path)
        return _open_hdf5(path, matlab=suffix == ".mat")


def has_keys(path: Path) -> bool:
    """Return whether a file's format gives its arrays names."""
    return path.suffix.lower() in KEYED_SUFFIXES


def choose_array(path: Path, arrays: Mapping[str, StoredArray], key: str | None) -> StoredArray:
    """Return the array called `key`, or with no key the only one that has two or more long axes.

    A format without names ignores `key`, since other files may share it. The caller judges that.
    """
    key = key if has_keys(path) else None
    images = {name: array for name, array in arrays.items() if sum(n > 1 for n in array.shape) >= 2}
    if key is None and len(images) == 1:
        return next(iter(images.values()))
    if key is not None and key.strip("/") in arrays:
        return arrays[key.strip("/")]
    if not images:
        raise ValueError(f"{path} holds no array of numbers with two or more axes. Is it the right file?")
    largest = sorted(images, key=lambda name: -math.prod(images[name].shape))[:_MAX_LISTED]
    listed = ", ".join(f"{name} {images[name].shape}" for name in largest)
    problem = "holds several arrays" if key is None else f"has no array called {key!r}"
    raise ValueError(f"{path} {problem}. Give `key`. The largest are {listed}.")


def write_arrays(path: str | Path, arrays: Mapping[str, ArrayLike]) -> None:
    """Write named arrays as .npz or as MATLAB's .mat, by the suffix of `path`."""
    values: dict[str, Any] = {name: np.asarray(array) for name, array in arrays.items()}
    with atomic_file(path) as partial_path, partial_path.open("wb") as file:
        if partial_path.suffix == ".mat":
            from scipy.io import savemat

            savemat(file, values)
        else:
            np.savez(file, **values)


def read_npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    """Read a .npy stream up to its values, and return its shape, whether it is column-major, and its type."""
    short = np.lib.format.read_magic(file) == (1, 0)
    return (np.lib.format.read_array_header_1_0 if short else np.lib.format.read_array_header_2_0)(file)


def _open_npy(path: Path) -> StoredArray:
    # Mapped anew for each part, so that the pages already read leave this process's memory.
    return StoredArray(
        np.lib.format.open_memmap(path, "r").shape,
        lambda part: np.array(np.lib.format.open_memmap(path, "r")[part]),
    )


def _open_npz(path: Path) -> dict[str, StoredArray]:
    def load(name: str) -> NDArray[Any]:
        with np.load(path, allow_pickle=False) as archive:
            return archive[name]

    arrays = {}
    with zipfile.ZipFile(path) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                shape = read_npy_header(member)[0]
            arrays[name.removesuffix(".npy")] = StoredArray.loaded_whole(path, shape, partial(load, name))
    return arrays


def _open_matlab_v5(path: Path) -> dict[str, StoredArray]:
    from scipy.io import loadmat, whosmat

    def load(name: str) -> NDArray[Any]:
        return loadmat(path, variable_names=[name])[name]

    def members(name: str, value: NDArray[Any]) -> Iterator[tuple[str, StoredArray]]:
        if value.dtype.names and value.size == 1:
            for field in value.dtype.names:
                yield from members(f"{name}/{field}", np.asarray(value[field].item()))
        elif value.dtype.kind in "biufc":
            yield name, StoredArray(value.shape, value.__getitem__)

    arrays: dict[str, StoredArray] = {}
    for name, shape, kind in whosmat(path):
        if kind == "struct":
            arrays.update(members(name, load(name)))
        elif kind not in _MATLAB_TEXT_AND_CELLS:
            arrays[name] = StoredArray.loaded_whole(path, shape, partial(load, name))
    return arrays


def _open_hdf5(path: Path, matlab: bool) -> dict[str, StoredArray]:
    import h5py

    def read(dataset: h5py.Dataset, part: tuple[slice, ...]) -> NDArray[Any]:
        # MATLAB writes column-major, so HDF5 shows its axes in reverse.
        with parsing(path):
            return np.asarray(dataset[part[::-1]]).T if matlab else np.asarray(dataset[part])

    def add(name: str, node: h5py.HLObject) -> None:
        if isinstance(node, h5py.Dataset) and node.dtype.kind in "biufc" and not name.startswith("#"):
            shape = node.shape or ()
            arrays[name] = StoredArray(shape[::-1] if matlab else shape, partial(read, node))

    arrays: dict[str, StoredArray] = {}
    access = h5py.h5p.create(h5py.h5p.FILE_ACCESS)
    access.set_sieve_buf_size(4096)  # By default, each short run of interleaved frames costs a 64 kB read.
    # The file stays open for as long as one of its datasets is in use.
    h5py.File(h5py.h5f.open(os.fsencode(path), h5py.h5f.ACC_RDONLY, access)).visititems(add)
    return arrays
