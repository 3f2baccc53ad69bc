"""Generating, storing and splitting pairs of tissue and fluence."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from genmc.datasets.authors import AuthorsSamples
from genmc.datasets.case import Case
from genmc.datasets.dataset import Dataset
from genmc.datasets.generate import Job
from genmc.datasets.samples import Grid, Sample, Samples, Split, split
from genmc.io.probes import PROBES
from genmc.optics.checks import build

__all__ = ["Case", "Dataset", "Grid", "Job", "Sample", "Samples", "Split", "open_samples", "split"]


def open_samples(data: Mapping[str, Any]) -> Samples:
    """Open the maps that a `data` config names, for training.

    Raises:
        FileNotFoundError: They have not been simulated yet.
        ValueError: They are unfinished, or for testing only.
    """
    path = Path(str(data["path"])).expanduser()
    if "keys" in data:
        return AuthorsSamples(path, data, build("probe", data["probe"], PROBES))
    dataset = Dataset(path, data["unfinished"])
    if dataset.test_only:
        raise ValueError(f"{path} is a set of references for testing only. Train on another dataset.")
    return dataset.samples
