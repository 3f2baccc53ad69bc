"""One anatomy with its maps, and the HDF5 file that holds it."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

import h5py
import numpy as np
from numpy.typing import NDArray

from genmc.io.atomic import atomic_file
from genmc.optics import Medium, Tissue
from genmc.optics.recipes import Role

STORAGES = ("float32", "bfloat16")


@dataclass(frozen=True, eq=False)
class Case:
    """One anatomy under absorption settings that share its scattering.

    Attributes:
        index: (depth, lateral) number of each pixel's medium.
        tables: (setting, medium, 4) absorption, reduced scattering, g and n.
        stored: (batch, setting, depth, lateral) fluence as `pack` returns it. `batches` unpacks it.
        pixel_mm: Side of the square pixels.
        roles: The role of each medium.
        family: The kind of anatomy.
        anatomy_id: The same for cases that share an anatomy.
        wavelength_nm: None where the optics were drawn from ranges.
        skin_types: The Fitzpatrick type, 1 to 6, of each setting, or None.
    """

    index: NDArray[np.uint8]
    tables: NDArray[np.float64]
    stored: NDArray[Any]
    pixel_mm: float
    roles: Mapping[int, Role]
    family: str
    anatomy_id: int
    wavelength_nm: float | None
    skin_types: tuple[int, ...] | None

    @property
    def batches(self) -> NDArray[np.float32]:
        """(batch, setting, depth, lateral) independent estimates of fluence in 1/mm²."""
        return unpack(self.stored)

    @property
    def fluence(self) -> NDArray[np.float32]:
        """(setting, depth, lateral) mean over the batches."""
        return self.batches.mean(axis=0)

    @property
    def tissues(self) -> list[Tissue]:
        """The tissue of each setting."""
        return [tissue_of(self.index, table, self.pixel_mm) for table in self.tables]


def tissue_of(index: NDArray[np.uint8], table: NDArray[np.float64], pixel_mm: float) -> Tissue:
    """Return the tissue whose labels are rows of a (medium, 4) table."""
    return Tissue(index, {label: Medium(*row) for label, row in enumerate(table.tolist())}, pixel_mm)


def pack(fluence: NDArray[np.float32], storage: str) -> NDArray[Any]:
    """Return float32 values as they are, or as the uint16 bits of the nearest bfloat16.

    That is a float32 without its lower half: it keeps zeros and the whole range, to within 0.4 %, and
    rounding to the nearest leaves means unbiased. float16 would lose the deep tissue to underflow.
    """
    if storage == "float32":
        return fluence
    return ((fluence.view(np.uint32) + np.uint32(0x8000)) >> 16).astype(np.uint16)


def unpack(stored: NDArray[Any]) -> NDArray[np.float32]:
    """Undo `pack`."""
    if stored.dtype == np.float32:
        return stored
    return np.left_shift(stored, 16, dtype=np.uint32).view(np.float32)


def write_case(path: Path, case: Case) -> None:
    """Write a case whole or not at all."""
    about = {
        "pixel_mm": case.pixel_mm,
        "roles": list(case.roles.values()),
        "family": case.family,
        "anatomy_id": case.anatomy_id,
        "wavelength_nm": case.wavelength_nm,
        "skin_types": case.skin_types,
    }
    # Built in memory, because HDF5 does not recover from a full disk and plain writing does.
    with h5py.File(uuid4().hex, "w", driver="core", backing_store=False) as file:
        file["labels"], file["media"], file["fluence"] = case.index, case.tables, case.stored
        file.attrs["about"] = json.dumps(about)
        file.flush()
        image = file.id.get_file_image()
    with atomic_file(path) as partial:
        partial.write_bytes(image)


@contextmanager
def open_case(path: Path) -> Iterator[tuple[h5py.File, dict[str, Any]]]:
    """Yield a case's open file and its scalar fields, for reading part of it."""
    try:
        # A finished case never changes, and many network file systems cannot lock.
        with h5py.File(path, "r", locking=False) as file:
            yield file, json.loads(file.attrs["about"])
    except (OSError, KeyError) as error:
        raise ValueError(
            f"{path} could not be read ({error}). Delete it, and simulate again to replace it."
        ) from error


def read_case(path: Path) -> Case:
    """Read a whole case."""
    with open_case(path) as (file, about):
        about["roles"] = dict(enumerate(map(Role, about["roles"])))
        about["skin_types"] = about["skin_types"] and tuple(about["skin_types"])
        return Case(file["labels"][()], file["media"][()], file["fluence"][()], **about)
