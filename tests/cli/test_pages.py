"""Runs the commands and example of docs/your-scan.md and docs/formats.md, with fewer photons and frames."""

import csv
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
import SimpleITK
from PIL import Image
from scipy.io import savemat

from genmc.io.requests import FluenceRequest, ScanRequest
from genmc.io.settings import list_settings

DOCS = Path(__file__).parents[2] / "docs"
PAGES = "".join((DOCS / name).read_text(encoding="utf-8") for name in ("your-scan.md", "formats.md"))
COMMANDS = {
    line.rpartition("-o ")[2]: " ".join(line.split())
    for line in re.findall(r"^genmc (.*)", PAGES.replace("\\\n", ""), re.MULTILINE)
}


def column(path, name):
    with Path(path).open(encoding="utf-8-sig") as file:
        return [float(row[name]) for row in csv.DictReader(file) if row["sO2 (%)"]]


def test_every_documented_command_is_run_here_and_every_flag_exists():
    assert list(COMMANDS) == ["example", "result", "images", "fluence", "onnx", "drawn"]
    names = {name for kind in (FluenceRequest, ScanRequest) for _, name, _ in list_settings(kind)} | {"help"}
    assert {
        flag.replace("-", "_") for flag in re.findall(r"--(?:no-)?([a-z][a-z-]+[a-z])\b(?!-)", PAGES)
    } <= names


def test_the_example_scan_gives_back_its_truth(genmc):
    printed = genmc(f"{COMMANDS['example']} --blocks 2 --photons 1e6")
    assert f"genmc {COMMANDS['result'].removesuffix(' -o result')}" in printed
    genmc(f"{COMMANDS['result']} --interval-draws 4")
    for name, tolerance in (("Lateral (mm)", 0.4), ("Depth (mm)", 0.4), ("sO2 (%)", 10)):
        assert column("result/vessels.csv", name) == pytest.approx(
            column("example/truth.csv", name), abs=tolerance
        )

    variables = {}
    exec(re.search(r"```python\n(.*?)```", PAGES, re.DOTALL)[1], variables)
    so2 = [100 * reading.so2 for reading in variables["result"].readings if reading.reported]
    assert so2 == pytest.approx(column("result/vessels.csv", "sO2 (%)"))


def test_reconstructed_frames_and_a_bmode(genmc, signals, bmode):
    savemat("frames.mat", {"frames": signals.transpose(2, 3, 0, 1) * np.array([[1], [3.2]])})
    Image.fromarray(bmode).save("bmode.png")
    genmc(f"{COMMANDS['images']} --skin-type IV --interval-draws 0")
    assert column("images/vessels.csv", "sO2 (%)") == pytest.approx([60], abs=2)


def test_masks(genmc, limb):
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(limb[None] + 1), "forearm.nrrd")
    Image.fromarray(np.array([[0, 0, 0], [128, 0, 0], [128, 0, 0], [0, 128, 0]], np.uint8)[limb]).save(
        "drawn.png"
    )
    genmc(f"{COMMANDS['fluence']} --photons 1e4")
    genmc(COMMANDS["drawn"])
    for folder in ("fluence", "drawn"):
        with np.load(f"{folder}/fluence.npz") as maps:
            assert maps["surrogate"].shape == (2, *limb.shape)


def test_export(genmc):
    genmc(COMMANDS["onnx"])
    assert [output.name for output in onnx.load("onnx/model.onnx").graph.output] == ["fluence"]
