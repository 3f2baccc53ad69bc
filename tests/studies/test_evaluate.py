from pathlib import Path

import numpy as np
import pytest

from genmc.cli.hydra_app import build, compose
from genmc.studies.models import load_models

TINY = [
    "data.anatomies=4",
    "data.settings=1",
    "data.photons=5e3",
    "test.anatomies=1",
    "test.photons=4e4",
    "width=1",
    "trainer.max_epochs=1",
    "trainer.precision=32-true",
]
PRESETS = sorted(path.stem for path in (Path(__file__).parents[2] / "experiments").glob("*.yaml"))


def by(results, table, column):
    return {row[column]: row for row in results.tables[table].records()}


@pytest.mark.parametrize("preset", sorted(set(PRESETS) - {"my_cohort"}))
def test_every_preset_composes_into_valid_studies(preset):
    config = compose("evaluate", [f"experiment={preset}"])
    assert all(callable(build(config["study"][name]).run) for name in config["studies"])


def test_the_paper_preset_is_the_published_protocol():
    config = compose("train", ["experiment=paper"])
    data, optimizer = config["data"], config["optimizer"]
    assert (data["anatomies"] * data["settings"], data["photons"]) == (5836, 1e8)
    assert (optimizer["lr"], optimizer["betas"], config["beta"]) == (2e-4, [0.5, 0.999], 10)
    assert (config["trainer"]["max_epochs"], config["batch_size"], config["generator"]["width"]) == (
        10,
        1,
        64,
    )
    assert (config["scale"], data["domain"]["kind"], config["engine"]["kind"]) == (
        "relative",
        "paper_box",
        "mcx",
    )


def test_the_paper_preset_runs_from_simulation_to_table_and_then_resumes(run, tmp_path):
    overrides = ["experiment=paper", "engine=builtin", *TINY, "runs.genmc_fast=null"]
    first = run(*overrides)
    assert list(by(first, "scores", "Model")) == ["GenMC", "UNet", "Pix2Pix", "A map of zeros"]
    assert {row["Steps"] for row in first.tables["training"].records()} == {2}
    assert set(first.figures) == {"training", "fluence_forearm"}

    made = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*") if path.suffix in (".h5", ".ckpt")}
    again = run(*overrides, "studies=[scores]")
    assert again.tables["scores"].records() == first.tables["scores"].records()
    assert made == {path: path.stat().st_mtime_ns for path in made}

    cleaner = ["data=paper", "data.test_only=true", *TINY[:3], "simulate=true", "studies=[scores]"]
    note = run(*cleaner, "models=[shipped,results/runs/unet]").tables["scores"].note
    assert "unet may have trained on these anatomies" in note
    assert "shipped was trained for another probe" in note
    assert "may have trained" not in first.tables["scores"].note

    sources = ["results/runs", "shipped", "results/runs/unet/last.ckpt"]
    assert [model.name for model in load_models(sources, "cpu")] == ["genmc", "pix2pix", "unet", "shipped"]


def test_ablations_pool_the_seeds_of_each_variant(run):
    left_out = [f"runs.{name}=null" for name in ("GenMC", "Pix2Pix", "genmc_fast")]
    results = run("experiment=quick", *TINY, *left_out, "seeds=[0,1]", "studies=[ablations]", "models=[]")
    (row,) = results.tables["ablations"].records()
    assert (row["Variant"], row["Seeds"]) == ("UNet", 2)
    assert row["PSNR (dB) SD"] > 0
    names = [model.name for model in load_models(["results/runs"], "cpu")]
    assert names == ["unet (unet_seed_0)", "unet (unet_seed_1)"]


def test_the_shipped_model_beats_no_compensation_and_beer_lambert(run):
    data = ["data=vessels", "data.test_only=true", "data.anatomies=1", "data.settings=1", "data.batches=2"]
    data += ["data.wavelengths_nm=[690,850]", "data.photons=6e5", "simulate=true"]
    results = run(*data, "studies=[vessel_so2,accuracy]")
    so2 = by(results, "so2", "Method")
    assert list(so2) == ["LU", "LU*", "FC-shipped", "FC-MC"]
    assert so2["FC-shipped"]["Size median"] < so2["LU"]["Size median"]
    errors = {
        name: row["Relative error (%) median"] for name, row in by(results, "accuracy", "Method").items()
    }
    assert errors["shipped"] < errors["Beer-Lambert"] > errors["Diffusion"]
    assert len(results.tables["accuracy_by_skin_type"].rows) == len(errors) == 4


def test_optical_tables_come_from_the_recipes(run):
    skin = by(run("experiment=optical_tables"), "skin_types", "Skin type")
    absorption = [row["Epidermis absorption (1/mm) 690 nm"] for row in skin.values()]
    assert list(skin) == ["I", "II", "III", "IV", "V", "VI"]
    assert absorption == sorted(absorption)


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("studies=[score]", "study cannot be 'score'. Choose from"),
        ("models=[nowhere]", "no trained model at nowhere"),
        ("jobs=0", "jobs is 0"),
        ("width=0", "width is 0"),
        ("test.photons=-1", "data.photons is -1"),
        ("study.vessel_so2.energies=[1]", "Energies must have shape"),
    ],
)
def test_bad_settings_fail_before_any_work(run, tmp_path, override, message):
    with pytest.raises(ValueError, match=message):
        run("experiment=quick", "runs.genmc_fast=null", override)
    assert not list(tmp_path.iterdir())


def test_the_authors_files_are_scored_without_labels(run):
    properties = np.zeros((3, 64, 64, 3), np.float32)
    properties[:, 8:] = (0.02, 1.0, 0.2)
    for number, each in enumerate(properties):
        each[8 : 9 + number] = 0
    np.savez("maps.npz", properties, np.full((3, 64, 64, 1), 0.5, np.float32))
    scores = by(run("data=authors", "data.path=maps.npz"), "scores", "Model")
    assert scores["A map of zeros"]["RMSE mean"] == pytest.approx(1)
    assert scores["shipped"]["RMSE mean"] < 1


def test_a_missing_dataset_names_the_way_out(run):
    with pytest.raises(ValueError, match="simulate=true"):
        run("data=heldout")
