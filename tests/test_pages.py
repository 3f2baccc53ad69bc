"""Runs the Python examples of the pages, and follows every link between pages."""

import re
from pathlib import Path

import numpy as np
import pytest

from genmc.cli.hydra_app import compose
from genmc.datasets import Job

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run_example(page):
    variables = {}
    exec(
        re.search(r"```python\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.DOTALL)[1], variables
    )
    return variables


def test_the_two_maps_of_the_readme_agree():
    variables = run_example("README.md")
    fast, exact = (variables[name][30:130].reshape(5, -1).mean(axis=1) for name in ("fast", "exact"))
    np.testing.assert_allclose(fast, exact, rtol=0.04)


def test_the_physics_example_gives_two_maps_with_errors():
    assert run_example("docs/physics.md")["light"].standard_error.shape == (2, 100, 128)


def test_the_simulating_example_gives_a_tissue():
    assert run_example("docs/simulating.md")["tissue"].shape == (256, 256)


def test_the_oximetry_example_reads_its_subject_at_once_and_live():
    variables = run_example("docs/oximetry.md")
    subject = variables["subject"]
    for result in (variables["result"], variables["live"]):
        pairs = zip(subject.match(result.readings), subject.inclusions, strict=True)
        assert np.median([abs(reading.so2 - vessel.so2) for reading, vessel in pairs if reading]) < 0.1


def test_the_dataset_example_opens_a_dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Job(compose("simulate", ["data=vessels", "data.anatomies=3", "data.photons=1e3"])).run(progress=False)
    variables = run_example("docs/formats-datasets.md")
    assert variables["fluence"].shape == variables["tissue"].shape


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings}
