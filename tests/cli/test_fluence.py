import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from genmc import Probe, Surrogate
from genmc.anatomy import Role, from_mask
from genmc.io.probes import read_probe

COMMAND = "fluence limb.png --pixel-mm 0.1 --skin-type III --roles 0=gel 1=skin 2=soft_tissue 3=vein"


@pytest.fixture(autouse=True)
def _mask(genmc, limb):
    Image.fromarray(limb).save("limb.png")


def test_both_methods_give_maps_that_agree_and_recover_the_vein(genmc, limb):
    printed = genmc(f"{COMMAND} --method both --photons 3e5 --wavelengths-nm 850 690 -o out")
    anatomy = from_mask(limb, dict(enumerate([Role.GEL, Role.SKIN, Role.SOFT_TISSUE, Role.VEIN])), 0.1)
    with np.load("out/fluence.npz") as maps:
        np.testing.assert_array_equal(maps["surrogate"][1], Surrogate.load().predict(anatomy.tissue(690, 3)))
        in_tissue = (maps[name][:, limb == 2].mean(axis=1) for name in ("surrogate", "monte_carlo"))
        np.testing.assert_allclose(*in_tissue, rtol=0.05)
    with Path("out/vessels.csv").open(encoding="utf-8-sig") as file:
        (vein,) = csv.DictReader(file)
    assert float(vein["True"]) == pytest.approx(75)
    assert float(vein["With the surrogate"]) == pytest.approx(75, abs=4)
    assert all(word in printed for word in ("Seconds a map", "Relative error", "out/fluence.png"))


def test_a_probe_file_reads_alike_as_yaml_and_as_windows_json():
    Path("probe.yaml").write_text("defaults: [fibre]\ngap_mm: 12\n")
    Path("probe.json").write_text(json.dumps({"kind": "fibre_bundle", "gap_mm": 12}), encoding="utf-16")
    assert read_probe(Path("probe.yaml")) == read_probe(Path("probe.json")) == Probe.fibre_bundle(gap_mm=12)
    assert read_probe("led") == Probe()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tilt: 50", "unexpected keyword argument 'tilt'"),
        ("tilt_deg: steep", "tilt_deg must be a finite number"),
        ("tilt_deg: -50", "point away"),
        ("", "probe.yaml could not be read"),
        ("kind: !!python/object/apply:os.mkdir [ran]", "probe.yaml could not be read"),
    ],
)
def test_a_bad_probe_file_gets_one_message(refused, text, message):
    Path("probe.yaml").write_text(text)
    assert message in refused(f"{COMMAND} --method monte-carlo --probe probe.yaml")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fluence --pixel-mm 0.1 limb.png", "required: mask, before the flags"),
        ("fluence limb.png", "Give --pixel-mm"),
        ("fluence limb.png --pixel-mm 0.1 --roles 1=skin 2=fat 3=vein", "0 (10000 pixels)"),
        (COMMAND.replace("vein", "bone"), "'bone' is not a role"),
        (f"{COMMAND} 3=artery", "--roles makes 3 both vein and artery"),
        (COMMAND.replace("--skin-type III", ""), "--skin-type is missing. Give the Fitzpatrick type"),
        (f"{COMMAND} --axes=-depth,lateral", "along its bottom edge"),
        (f"{COMMAND} --pixel-mm 100", "Give --pixel-mm"),
        (f"{COMMAND.replace('0.1', '0.5')} -o out", "use Monte Carlo"),
        (f"{COMMAND} --wavelengths-nm 532", "outside 650 to 1000"),
        (f"{COMMAND} --method both --photons 0", "--photons is 0"),
        (f"{COMMAND.replace('=skin', '=epidermis')} --no-layered-skin", "--layered-skin has no effect"),
        (f"{COMMAND} --key labels", "--key has no effect: it only applies to files of named arrays"),
        (f"{COMMAND} --probe fibre -o out", "trained for another probe"),
        (f"{COMMAND} -o limb.png/out", "Not a directory"),
    ],
)
def test_a_mistake_gets_one_message(refused, line, message):
    assert message in refused(line)


def test_a_key_is_refused_for_an_unnamed_array(refused, limb):
    np.save("limb.npy", limb)
    line = f"{COMMAND.replace('limb.png', 'limb.npy')} --axes depth,lateral --key labels"
    assert "--key has no effect: it only applies to files of named arrays" in refused(line)


def test_help_loads_no_heavy_library():
    code = "import sys, genmc.cli.main; print(*{name.split('.')[0] for name in sys.modules})"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True, timeout=240
    ).stdout.split()
    assert "genmc" in loaded
    assert not {"scipy", "torch", "numba", "matplotlib", "h5py", "SimpleITK", "hydra"} & set(loaded)
