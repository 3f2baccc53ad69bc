import numpy as np
import pytest

from genmc import Medium, Probe, Tissue
from genmc.io.channels import append_raw
from genmc.optics import Domain
from genmc.scanner import Scanner, flat_subject
from genmc.studies.modelling_choices import Request, shared_fluence
from genmc.surrogate import Surrogate
from genmc.transport import Engine, Light


class SurrogateEngine(Engine):
    """Smooth light at once, where these tests would need minutes of photons."""

    def __init__(self):
        self.surrogate, self.runs = Surrogate.load(), 0

    def _simulate(self, scene, batch_photons, batch_seeds, progress):
        self.runs += 1
        tissue, maps = scene.tissue, []
        for setting in scene.mua_per_mm:
            media = {
                label: Medium(mua, *row[1:])
                for label, mua, row in zip(tissue.media, setting, tissue.table, strict=True)
            }
            maps.append(
                self.surrogate.predict(Tissue(tissue.labels, media, tissue.pixel_mm), extrapolate=True)
            )
        return Light(np.array([maps]), np.zeros(len(maps)), np.zeros(len(maps)))


@pytest.fixture(autouse=True)
def engine(monkeypatch):
    engine = SurrogateEngine()
    monkeypatch.setattr("genmc.datasets.recipe.build_engine", lambda config: engine)
    return engine


def test_compensation_recovers_q_in_the_phantom(run):
    results = run("experiment=figure3", "scan.frames=3", "study.phantom.q_percent=[80]")
    tubes = results.tables["phantom_tubes"].records()
    assert [row["Depth (mm)"] for row in tubes] == pytest.approx([3, 6, 9, 12])
    for row in tubes[:3]:
        assert abs(row["FC-shipped"] - 80) < 5 < 80 - row["LU*"]
    assert list(results.figures) == ["phantom"]


def test_subjects_and_cohort_account_for_every_vessel_and_subject(run):
    counts = [f"study.cohort.subjects.{kind}" for kind in ("III=2", "IV=0", "V=1")]
    results = run(
        "studies=[subjects,cohort]", "scan.frames=2", "study.subjects.skin_types=[4]", "jobs=2", *counts
    )
    assert [row["Vessel"] for row in results.tables["subjects"].rows] == ["artery", "vein", "vein"]
    selection = results.tables["cohort_selection"].records()
    assert [(row["Skin type"], row["Scanned"]) for row in selection] == [("III", 2), ("V", 1)]
    included = sum(row["Included"] for row in selection)
    assert {row["n"] for row in results.tables["cohort_agreement"].rows} == {included}
    assert list(results.figures) == ["subject_IV", "cohort"]


def test_assuming_too_little_melanin_raises_so2(run):
    results = run(
        "experiment=modelling_choices",
        "study.modelling_choices.frames=1",
        "study.modelling_choices.depths_mm=[3]",
    )
    change = {row["Choice"]: row["Type IV at 3 mm"] for row in results.tables["modelling_choices"].records()}
    assert change["Skin one type too light"] > 0.3 > -0.3 > change["Skin one type too dark"]
    assert abs(change["Defaults, less the truth"]) < 3


def test_maps_that_differ_only_in_absorption_share_a_run(engine):
    media = [Medium(0.01, 1.0), Medium(0.01, 2.0), Medium(0.05, 1.0)]
    tissues = [Tissue(np.zeros((64, 64)), {0: medium}, 0.4) for medium in media]
    maps = shared_fluence([Request(tissue, Probe(), Domain(), 0) for tissue in tissues], engine, 1)
    assert engine.runs == 2
    np.testing.assert_array_equal(maps, engine.surrogate.predict(tissues, extrapolate=True))


def test_one_bad_subject_does_not_lose_the_others(run, engine, tmp_path):
    subject = flat_subject("III", depths_mm=[3], so2=0.97, standoff_mm=8)
    light = np.stack(engine.surrogate.predict([subject.tissue(nm) for nm in (690, 850)]))
    scan = Scanner(energies=(1, 2)).scan(subject, light, frames=2)
    for name, recording in zip(("a", "b", "us"), [*scan.photoacoustic, scan.ultrasound], strict=True):
        append_raw(tmp_path / f"{name}.raw", recording.frames)
    common = "us.raw;690 850;1 2;III;0,315;1;0;41"
    (tmp_path / "cohort.csv").write_text(
        "Our study\n\nID;PA;SpO2 (%);US;Wavelengths (nm);Energies;Skin type;"
        "Pitch (mm);Block frames;Interval draws;Age\n"
        f'lost;"a.raw; gone.raw";98;{common}\n=Ann;"a.raw; b.raw";96% 98%;{common}\n'
    )
    results = run("experiment=my_cohort", "study.user_cohort.csv=cohort.csv")
    lost, ann = results.tables["cohort_selection"].rows
    assert "gone.raw" in lost["Outcome"]
    assert (ann["Outcome"], ann["Report"]) == ("Included", "subjects/002")
    assert (tmp_path / "results/subjects/002/report.html").exists()
    differences = {row["Difference"]: row["Mean"] for row in results.tables["cohort_agreement"].records()}
    assert abs(differences["FC-shipped less pulse oximeter"]) < 3 < differences["LU less pulse oximeter"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("subject,pa,skin_lin\nA,a.raw,a.csv", "Call it 'skin_line'"),
        ("subject,pa\nA,a.raw\nA,b.raw", "name of its own"),
        ("subject,pa,model\nA,a.raw,m.safetensors", "one model serves"),
        ("who,files\nA,a.raw", "subject, pa"),
    ],
)
def test_a_bad_cohort_file_is_refused_at_once(run, tmp_path, text, message):
    (tmp_path / "cohort.csv").write_text(text)
    with pytest.raises(ValueError, match=message):
        run("experiment=my_cohort", "study.user_cohort.csv=cohort.csv")
