"""The test part of a dataset, as tissues with their Monte Carlo references."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genmc.anatomy import Role
from genmc.datasets import Dataset, Samples, open_samples, split
from genmc.datasets.case import tissue_of
from genmc.metrics import SO2_WAVELENGTHS_NM, Reference
from genmc.optics import Domain, Probe, Tissue


@dataclass(frozen=True)
class Example:
    """One test map.

    Attributes:
        roles: Of the tissue's labels.
        wavelength_nm: None where the optics were drawn from ranges.
        skin_type: 1 to 6, or None.
    """

    tissue: Tissue
    reference: Reference
    roles: Mapping[int, Role]
    family: str
    wavelength_nm: float | None
    skin_type: int | None


@dataclass(frozen=True)
class References:
    """The test anatomies, each as the list of its maps at every setting and wavelength, read when needed.

    Attributes:
        is_absolute: False where each map is over its own maximum.
        anatomies: (anatomy, case) positions for `read`.
        config: `Dataset.config`, for simulated data.
    """

    description: str
    probe: Probe
    domain: Domain
    is_absolute: bool
    anatomies: NDArray[np.intp]
    read: Callable[[int], Iterator[Example]]
    config: Mapping[str, Any] | None = None

    def __len__(self) -> int:
        return len(self.anatomies)

    def __iter__(self) -> Iterator[list[Example]]:
        for positions in self.anatomies:
            yield [example for position in positions for example in self.read(position)]

    def __str__(self) -> str:
        return self.description

    def may_be_known_to(self, training: Mapping[str, Any]) -> bool:
        """Return whether a run with this config drew the same anatomies, but kept others for testing."""
        if self.config is None:
            return False
        own, other = self.config["data"], training["data"]
        if (self.config["anatomy"]["kind"], own["seed"]) != (training["anatomy"]["kind"], other.get("seed")):
            return False
        return own["anatomies"] != other["anatomies"] or len(self) == own["anatomies"]


def open_references(data: Mapping[str, Any]) -> References:
    """Open the test part of the dataset that a `data` config names, or raise ValueError."""
    if "photons" not in data:  # The authors' files.
        samples = open_samples(data)
        maps = split(samples.anatomy_ids).test[:, None]
        read = partial(_unlabelled_example, samples)
        return References(f"{len(maps):,} test maps", samples.probe, samples.domain, False, maps, read)
    try:
        dataset = Dataset(Path(str(data["path"])).expanduser())
    except FileNotFoundError as error:
        raise ValueError(f"{error} To make it first, run the same command with simulate=true.") from None
    cases = dataset.split().test.reshape(-1, len(dataset.config["data"]["wavelengths_nm"] or [None]))
    description = (
        f"{cases.size * dataset.settings:,} simulated test maps of {len(cases):,} anatomies, "
        f"at {dataset.photons:,} photons"
    )
    read = partial(_examples, dataset)
    return References(description, dataset.probe, dataset.domain, True, cases, read, dataset.config)


def _examples(dataset: Dataset, position: int) -> Iterator[Example]:
    case = dataset[position]
    skin_types = case.skin_types or [None] * dataset.settings
    for tissue, batches, skin_type in zip(case.tissues, case.batches.swapaxes(0, 1), skin_types, strict=True):
        reference = Reference(batches, tissue.scatters, tissue.pixel_mm)
        yield Example(tissue, reference, case.roles, case.family, case.wavelength_nm, skin_type)


def _unlabelled_example(samples: Samples, position: int) -> Iterator[Example]:
    maps, fluence, pixel_mm = samples[position]
    table, index = np.unique(maps.reshape(len(maps), -1).T, axis=0, return_inverse=True)
    tissue = tissue_of(index.reshape(fluence.shape), table, pixel_mm)  # type: ignore[arg-type]
    yield Example(tissue, Reference(fluence[None], tissue.scatters, pixel_mm), {}, "all", None, None)


def wavelength_pairs(examples: Sequence[Example]) -> list[tuple[int, int]]:
    """Return the positions of each subject's 690 and 850 nm maps among those of one anatomy."""
    first, second = (
        [position for position, example in enumerate(examples) if example.wavelength_nm == wavelength_nm]
        for wavelength_nm in SO2_WAVELENGTHS_NM
    )
    return list(zip(first, second, strict=True)) if first and second else []
