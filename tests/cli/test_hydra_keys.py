import sys
from pathlib import Path

import pytest

from genmc.cli import simulate
from genmc.cli.hydra_app import compose

HEADER = "# @package _global_\n"
PRESETS = sorted(path.stem for path in (Path(__file__).parents[2] / "experiments").glob("*.yaml"))


@pytest.fixture
def preset(tmp_path):
    """Save a user's preset, and return the overrides that choose it."""

    def save(text, encoding="utf-8"):
        (tmp_path / "experiment").mkdir()
        (tmp_path / "experiment/mine.yaml").write_text(HEADER + text, encoding=encoding, newline="\r\n")
        return [f"hydra.searchpath=['file://{tmp_path}']", "experiment=mine"]

    return save


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("batchsize: 4", "no setting batchsize, .* Is it batch_size"),
        ("width: 4", "no setting width"),
        ("traner: {max_epochs: 1}", "no setting traner.max_epochs"),
        ("scan: {frame: 8}", "Is it scan.frames"),
        ("study: {cohrt: {seed: 1}}", "Is it study.cohort.seed"),
        ("defaults: [paper, _self_]\ntest: {photon: 1e6}", "Is it test.photons"),
        ("generator: unet", "override /generator: NAME"),
        ("defaults:\n  - override /loss: null", "loss is a group of settings"),
        ("runs: null", "such as runs.NAME"),
    ],
)
def test_a_preset_key_that_nothing_reads_is_refused(preset, text, message):
    with pytest.raises(ValueError, match=message):
        compose("train", preset(text))


def test_a_preset_that_is_not_utf_8_is_refused(preset):
    with pytest.raises(ValueError, match="config files as UTF-8"):
        compose("train", preset("# 100 µm", "cp1252"))


def test_a_preset_may_have_keys_that_it_refers_to_even_once_those_uses_are_replaced(preset):
    overrides = preset("defaults: [paper, _self_]\ntest_data: null\nmy: {size: 3}\nbatch_size: ${my.size}")
    assert compose("train", overrides)["batch_size"] == 3
    assert compose("train", [*overrides, "batch_size=5"])["batch_size"] == 5


def test_a_key_may_be_referred_to_by_a_relative_name():
    assert compose("train", ["+width=8", "generator.width=${..width}"])["generator"]["width"] == 8


def test_a_key_may_serve_only_to_name_the_run(preset):
    assert compose("train", preset("tag: first\nhydra: {run: {dir: 'runs/${tag}'}}"))["tag"] == "first"


@pytest.mark.parametrize("name", PRESETS)
def test_a_preset_for_evaluating_composes_for_simulating(name):
    assert compose("simulate", [f"experiment={name}"])["shards"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("~engine", "~engine would remove a setting"),
        ("~data.path", "~data.path would remove a setting"),
        ("+photons=1e3", "no setting photons"),
    ],
)
def test_an_override_that_removes_or_invents_a_setting_gets_one_message(
    arguments, message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HYDRA_FULL_ERROR", "1")  # The command sets it, and this undoes that.
    monkeypatch.setattr(sys, "argv", ["simulate.py", *arguments.split()])
    with pytest.raises(SystemExit, match="1"):
        simulate.main()
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not Path("data").exists()
