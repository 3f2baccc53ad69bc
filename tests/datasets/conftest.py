import copy
import functools

import pytest

from genmc.cli.hydra_app import compose

TINY = ("anatomy.field_mm=[9.6,12.8]", "anatomy.pixel_mm=0.4", "data.anatomies=6", "data.settings=3")
_composed = functools.cache(lambda *overrides: compose("simulate", overrides))


@pytest.fixture
def config_of():
    return lambda *overrides: copy.deepcopy(_composed(*overrides))


@pytest.fixture
def tiny_overrides():
    return ("data=vessels", *TINY, "data.photons=500")


@pytest.fixture
def tiny(config_of, tiny_overrides, tmp_path):
    """Return the config of a small dataset, in a folder of this name and with these `data` keys."""

    def config(name="set", *overrides, **data):
        config = config_of(*tiny_overrides, *overrides)
        config["data"].update(path=str(tmp_path / name), **data)
        return config

    return config


@pytest.fixture
def content():
    """Return the bytes of every file in a folder but its lock."""
    return lambda folder: {
        path.relative_to(folder): path.read_bytes()
        for path in folder.rglob("*")
        if path.is_file() and path.name != ".lock"
    }
