"""Reading a simulated dataset, by case or by map."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from genmc.datasets.case import Case, open_case, read_case, unpack
from genmc.datasets.folder import MANIFEST, case_path, finished_cases, read_manifest
from genmc.datasets.samples import Grid, Sample, Scale, Split, split
from genmc.optics import Domain, Probe
from genmc.optics.checks import check_flag


class Dataset:
    """A sequence of `Case`, each read from disk when it is asked for.

    Args:
        path: The dataset's folder.
        unfinished: Accept a dataset that still lacks cases, and show those that it has.

    Attributes:
        config: Every setting that shaped the maps, under "data", "anatomy", "engine", "probe" and "domain".
        photons: Photons in each case, all batches together.
        settings: Absorption settings, and so maps, in each case.
        test_only: Whether it is a set of references that training must never see.
    """

    scale: Scale = "absolute"

    def __init__(self, path: str | Path, unfinished: bool = False) -> None:
        self.path = Path(path).expanduser().absolute()
        if not (self.path / MANIFEST).is_file():
            raise FileNotFoundError(f"There is no dataset in {self.path}.")
        manifest = read_manifest(self.path)
        self.config = manifest["config"]
        self.probe, self.domain = Probe(**self.config["probe"]), Domain(**self.config["domain"])
        self.photons: int = self.config["data"]["photons"]
        self.settings: int = self.config["data"]["settings"]
        self.test_only: bool = self.config["data"]["test_only"]
        self._numbers = finished_cases(self.path)
        self._missing: int = manifest["cases"] - len(self)
        if not check_flag("data.unfinished", unfinished) and self._missing:
            raise ValueError(
                f"{self.path} has {len(self)} of its {manifest['cases']} cases. "
                "Run the command that started it again, with every shard, to finish it."
            )

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, position: int) -> Case:
        return read_case(self.file(position))

    def __iter__(self) -> Iterator[Case]:
        return (self[position] for position in range(len(self)))

    def __str__(self) -> str:
        maps, anatomies = (len(self) + self._missing) * self.settings, self.config["data"]["anatomies"]
        anatomies = min(anatomies, self.config["anatomy"].get("file_count", anatomies))
        size = f"{maps:,} maps from {anatomies:,} anatomies at {self.photons:,} photons"
        return f"{size}, with {self._missing:,} cases still to simulate" if self._missing else size

    def file(self, position: int) -> Path:
        """Return the HDF5 file of a case."""
        return case_path(self.path, self._numbers[position])

    @property
    def anatomy_ids(self) -> NDArray[np.int64]:
        """(case,) numbers that are equal where cases share an anatomy."""
        return np.array([anatomy_id for anatomy_id, _ in self._headers])

    @property
    def grids(self) -> list[Grid]:
        """The grid of each case, found without reading its maps."""
        return [grid for _, grid in self._headers]

    @property
    def samples(self) -> "DatasetSamples":
        """The same data map by map, as training reads it."""
        return DatasetSamples(self)

    def split(self) -> Split:
        """Split the cases 8:1:1 by anatomy, as `split` does their maps. A test set is all test."""
        if self.test_only:
            return Split(np.arange(0), np.arange(0), np.arange(len(self)))
        return split(self.anatomy_ids)

    @cached_property
    def _headers(self) -> list[tuple[int, Grid]]:
        headers = []
        for position in range(len(self)):
            with open_case(self.file(position)) as (file, about):
                headers.append((about["anatomy_id"], Grid(file["labels"].shape, about["pixel_mm"])))
        return headers


class DatasetSamples:
    """A dataset as `Samples`. Map i is setting i % settings of case i // settings."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.probe, self.domain, self.scale = dataset.probe, dataset.domain, dataset.scale

    @property
    def anatomy_ids(self) -> NDArray[np.int64]:
        """(map,) numbers that are equal where maps share an anatomy."""
        return self.dataset.anatomy_ids.repeat(self.dataset.settings)

    @property
    def grids(self) -> list[Grid]:
        """The grid of each map."""
        return [grid for grid in self.dataset.grids for _ in range(self.dataset.settings)]

    def __len__(self) -> int:
        return len(self.dataset) * self.dataset.settings

    def __getitem__(self, position: int) -> Sample:
        case, setting = divmod(position, self.dataset.settings)
        with open_case(self.dataset.file(case)) as (file, about):
            maps = file["media"][setting].T.astype(np.float32).take(file["labels"][()], axis=1)
            return Sample(maps, unpack(file["fluence"][:, setting]).mean(axis=0), about["pixel_mm"])
