from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
import torch

from genmc import Medium, Surrogate, Tissue
from genmc.surrogate import Coverage, load_network, save_model
from genmc.surrogate.model_file import ModelFile

STORED = Path(__file__).with_name("format_1")
TISSUE = Tissue(
    np.indices((90, 70)).sum(axis=0) > 50, {0: Medium(0.001, 0, n=1.33), 1: Medium(0.02, 1.0)}, 0.2
)


@pytest.mark.parametrize("generator", ["genmc", "unet", "pix2pix", "genmc_fast"])
def test_a_model_of_format_1_still_gives_its_map(generator):
    predicted = Surrogate.load(STORED / f"{generator}.safetensors").predict(TISSUE)
    np.testing.assert_allclose(predicted[::5, ::5], np.load(STORED / "maps.npz")[generator], rtol=2e-3)


def test_a_network_and_its_card_survive_a_round_trip(tmp_path):
    network, card = load_network(STORED / "unet.safetensors")
    save_model(tmp_path / "model.safetensors", network, card)
    again, card_again = load_network(tmp_path)
    assert card_again == card
    torch.testing.assert_close(again.state_dict(), network.state_dict(), rtol=0, atol=0)


def test_a_relative_model_gives_each_cropped_map_over_its_own_maximum():
    file = ModelFile.read(STORED / "unet.safetensors")
    relative = Surrogate(replace(file, card=replace(file.card, scale="relative")))
    assert relative.predict(TISSUE).max() == pytest.approx(1)


def test_coverage_holds_its_own_training_data_and_little_more():
    coverage = Coverage.of([(TISSUE.property_maps(), TISSUE.pixel_mm)])
    coverage.check(TISSUE)
    with pytest.raises(ValueError, match=r"musp_per_mm is 1\.2.*1 to 1\."):
        coverage.check(Tissue(TISSUE.labels, {**TISSUE.media, 1: Medium(0.02, 1.2)}, 0.2))


def test_a_dark_tube_does_not_make_dark_gel_covered():
    labels = np.ones((40, 40), int)
    labels[:10], labels[8:14, 18:24] = 0, 2
    gel, tube = Medium(0.01, 0), Medium(1.0, 0)
    phantom = Tissue(labels, {0: gel, 1: Medium(0.01, 1), 2: tube}, 0.1)
    coverage = Coverage.of([(phantom.property_maps(), phantom.pixel_mm)])
    coverage.check(phantom)
    with pytest.raises(ValueError, match="gel's mua_per_mm is 1,"):
        coverage.check(Tissue(labels, {**phantom.media, 0: tube}, 0.1))


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: None, "no model at"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes((STORED / "unet.safetensors").read_bytes()[:-9]), "damaged"),
        (lambda path: torch.save({"weights": print}, path), "not a GenMC model"),
        (lambda path: safetensors.numpy.save_file({"a": np.zeros(1)}, path), "not a GenMC model"),
        (lambda path: safetensors.numpy.save_file({}, path, {"genmc_format": "2"}), "Upgrade"),
        (
            lambda path: replace(ModelFile.read(STORED / "unet.safetensors"), tensors={}).write(path),
            "do not fit",
        ),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, write, message):
    write(tmp_path / "model.safetensors")
    with pytest.raises(ValueError, match=message):
        Surrogate.load(tmp_path / "model.safetensors")


def test_an_unusable_device_gets_one_message():
    with pytest.raises(ValueError, match="device='cpu'"):
        Surrogate.load(device="cuda:99")
