import os
import sys

import pytest

from genmc.cli.hydra_app import compose
from genmc.cli.train import main
from genmc.datasets import Job


@pytest.fixture
def small_grid(monkeypatch):
    """Spare the tiny maps their padding to 256 pixels. It does not reach other processes."""
    monkeypatch.setattr("genmc.surrogate.grid.SIDES_PIXELS", (64, 128))


@pytest.fixture(scope="session")
def dataset(tmp_path_factory):
    """Ten small anatomies of two maps each: 16 maps to train on and two to validate."""
    folder = tmp_path_factory.mktemp("data") / "tiny"
    sizes = ["data.anatomies=10", "data.settings=2", "data.photons=5e4"]
    anatomy = ["anatomy.field_mm=[6.4,6.4]", "anatomy.max_standoff_mm=2"]
    return Job(compose("simulate", [f"data.path={folder}", *sizes, *anatomy])).run(progress=False)


@pytest.fixture(scope="session")
def tiny(dataset):
    """Overrides for a run of a second or so."""
    return [
        f"data.path={dataset}",
        "generator.width=2",
        "batch_size=4",
        "trainer.max_epochs=1",
        "trainer.accelerator=cpu",
        "logger.mode=disabled",
    ]


@pytest.fixture
def configure(tiny, small_grid):
    """Return a function from overrides to the config of a tiny run."""

    def configure(*overrides):
        config = compose("train", [*tiny, *overrides])
        if "width" in config["discriminator"]:
            config["discriminator"]["width"] = 2
        return config

    return configure


@pytest.fixture
def command(tmp_path, monkeypatch, small_grid):
    """Return a function that runs train.py with some arguments, in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)
    # Hydra and Lightning leave variables behind.
    environment = os.environ.copy()

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["train.py", *map(str, arguments)])
        main()

    yield command
    os.environ.clear()
    os.environ.update(environment)
