"""Checks the settings of every Hydra command on any page, and runs the example of a cohort."""

import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import SimpleITK
from hydra.core.override_parser.overrides_parser import OverridesParser

from genmc import Surrogate, training
from genmc.cli.evaluate import evaluate, plan_runs
from genmc.cli.hydra_app import build, compose
from genmc.datasets.recipe import Recipe
from genmc.io.channels import append_raw
from genmc.scanner import Scanner, flat_subject

ROOT = Path(__file__).parents[1]
PAGES = "".join(path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
PAGES = PAGES.replace("\\\n", " ")
COMMANDS = sorted(
    {
        " ".join(line.split())
        for line in re.findall(r"python ((?:simulate|train|evaluate)\.py[^`\n]*)", PAGES)
        if "=NAME" not in line
    }
)
COHORT_CSV = re.search(r"```csv\n(subject,.*?)```", PAGES, re.DOTALL)[1]


def jobs(arguments):
    """Yield the overrides of a command, or of enough jobs of a sweep to use each listed value once."""
    words = [word for word in arguments if word not in ("-m", "--cfg", "job")]
    choices = []
    for override in OverridesParser.create().parse_overrides(words):
        key = override.get_key_element()
        if override.is_interval_sweep():
            choices.append([f"{key}={override.value().start}"])
        elif override.is_range_sweep():
            choices.append([f"{key}={max(override.value().range())}"])
        elif override.is_sweep_override():
            choices.append([f"{key}={value}" for value in override.sweep_string_iterator()])
        else:
            choices.append([override.input_line])
        assert "-m" in arguments or not override.is_sweep_override()
    for position in range(max(map(len, choices), default=1)):
        yield [values[position % len(values)] for values in choices]


@pytest.fixture(autouse=True)
def _files_that_the_pages_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("subjects.csv").write_text(COHORT_CSV)
    Path("my_masks").mkdir()
    labels = np.digitize(np.indices((64, 64))[0], [10, 30]).astype(np.uint8)
    SimpleITK.WriteImage(SimpleITK.GetImageFromArray(labels), "my_masks/arm.nrrd")


@pytest.mark.parametrize("line", COMMANDS)
def test_a_documented_command_has_valid_settings(line):
    script, *arguments = shlex.split(line, comments=True)
    for overrides in jobs(arguments):
        config = compose(Path(script).stem, overrides)
        if "photons" in config["data"]:
            assert Recipe(config).cases > 0
        if script == "train.py":
            training.check(config)
        if script == "evaluate.py":
            assert all(callable(build(config["study"][name]).run) for name in config["studies"])
            assert plan_runs(config | {"device": "cpu"}, overrides) or config["models"]


def test_the_documented_cohort_runs_also_with_a_column_that_does_not_apply():
    for name, skin_type, energies in (("a01", "III", (1, 1.3)), ("a02", "V", (1, 2))):
        subject = flat_subject(skin_type, depths_mm=[3], so2=0.97, standoff_mm=8)
        light = np.stack(Surrogate.load().predict([subject.tissue(nm) for nm in (690, 850)]))
        scan = Scanner(energies=energies).scan(subject, light, frames=1)
        for part, recording in zip((690, 850, "us"), [*scan.photoacoustic, scan.ultrasound], strict=True):
            append_raw(Path(f"{name}_{part}.raw"), recording.frames)
    Path("a02_energies.csv").write_text("wavelength_nm,energy\n690,1\n850,2\n")
    Path("a02_skin.csv").write_text("lateral_mm,depth_mm\n-15,8\n15,8\n")
    header, *rows = COHORT_CSV.splitlines()
    shared = [f"{header},interval_draws,mask_pixel_mm", *(f"{row},0,0.1" for row in rows)]
    Path("subjects.csv").write_text("\n".join(shared))

    _, *overrides = shlex.split(next(line for line in COMMANDS if "subjects.csv" in line), comments=True)
    overrides += ["study.user_cohort.reference_photons=null", "logger.mode=disabled"]
    results = evaluate(compose("evaluate", overrides), overrides, Path("results"))
    assert [row["Outcome"] for row in results.tables["cohort_selection"].rows] == ["Included"] * 2
    differences = {row["Difference"]: row["Mean"] for row in results.tables["cohort_agreement"].records()}
    assert abs(differences["FC-shipped less pulse oximeter"]) < 3
    report = Path("results/subjects/001/report.html").read_text(encoding="utf-8")
    assert "--mask-pixel-mm has no effect" in report
