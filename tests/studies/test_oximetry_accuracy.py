from genmc.reporting.results import Results
from genmc.studies.models import load_models
from genmc.studies.oximetry_accuracy import OximetryAccuracy
from genmc.studies.study import Materials
from genmc.transport import BuiltinEngine


def test_two_tiny_cohorts_are_scored(tmp_path):
    study = OximetryAccuracy(
        subjects=1, first_seed=12, photons=3e5, frames=2, compared=1, compared_photons=2e5, threads=2
    )
    results = Results(tmp_path)
    study.run(Materials(load_models(["shipped"], "cpu"), BuiltinEngine(), tmp_path / "light"), results)

    scores = {row["Score"]: row for row in results.tables["oximetry_accuracy"].records()}
    assert scores["Reported (%)"]["Narrow spread"] == 100
    assert scores["FC error (points)"]["Narrow spread median"] < 6
    assert results.tables["oximetry_fc_mc"].records()[0]["Vessels"] == 3
    assert len((tmp_path / "oximetry_vessels.csv").read_text().splitlines()) == 1 + 6
