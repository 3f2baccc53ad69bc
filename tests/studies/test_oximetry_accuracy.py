from genmc.reporting.results import Results
from genmc.studies.models import load_models
from genmc.studies.oximetry_accuracy import COHORTS, BesideMonteCarlo, OximetryAccuracy
from genmc.studies.study import Materials
from genmc.transport import BuiltinEngine


def test_tiny_cohorts_are_scored(tmp_path):
    sizes = {"subjects": dict.fromkeys(COHORTS, 1e0), "noise": dict.fromkeys(COHORTS, 4.7)}
    sizes |= {"first_seed": 12, "photons": 2e6, "frames": 2}
    materials = Materials(load_models(["shipped"], "cpu"), BuiltinEngine(), tmp_path / "light")
    results = Results(tmp_path)
    OximetryAccuracy(**sizes).run(materials, results)
    BesideMonteCarlo(**sizes, compared_photons=1e5).run(materials, results)

    scores = {row["Score"]: row for row in results.tables["oximetry_accuracy"].records()}
    assert scores["Reported (%)"]["Narrow"] == 100
    assert scores["FC error (points)"]["Narrow median"] < 5
    assert results.tables["oximetry_fc_mc"].records()[0]["Vessels"] == 3
    assert len((tmp_path / "oximetry_vessels.csv").read_text().splitlines()) == 1 + 9
