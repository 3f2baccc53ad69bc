import pickle
import resource
from pathlib import Path

import filelock
import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from genmc import Probe, Surrogate
from genmc.cli.hydra_app import compose
from genmc.datasets import Dataset, Job
from genmc.metrics import paper_scores
from genmc.training import DivergedError, Run, check, train
from genmc.training.callbacks import SafeCheckpoints
from genmc.training.modules import RegressionModule


def checkpoint(run):
    return torch.load(run.checkpoint_path, weights_only=True)


def predict(run, case):
    return np.stack(Surrogate.load(run.model_path).predict(case.tissues, extrapolate=True))


def assert_same_training(first, second):
    for part in ("state_dict", "optimizer_states"):
        a, b = (checkpoint(run)[part] for run in (first, second))
        if part == "optimizer_states":
            a, b = ([optimizer["state"] for optimizer in states] for states in (a, b))
        torch.testing.assert_close(a, b, rtol=0, atol=0)
    torch.testing.assert_close(load_file(first.model_path), load_file(second.model_path), rtol=0, atol=0)
    assert (first.validation, first.curve) == (second.validation, second.curve)


def before_step(monkeypatch, epoch, batch, action):
    """Call `action(module)` before one training step."""
    step = RegressionModule.training_step

    def patched(self, pair, batch_idx):
        if (self.current_epoch, batch_idx) == (epoch, batch):
            action(self)
        return step(self, pair, batch_idx)

    monkeypatch.setattr(RegressionModule, "training_step", patched)


@pytest.mark.parametrize("discriminator", ["patchgan", "pix2pix", "none"])
@pytest.mark.parametrize("generator", ["genmc", "unet", "pix2pix"])
def test_any_generator_trains_with_any_discriminator(generator, discriminator, configure, tmp_path):
    config = configure(f"generator={generator}", f"discriminator={discriminator}", "batch_size=16")
    run = train(config, tmp_path)
    optimizers = checkpoint(run)["optimizer_states"]
    assert (run.status, run.steps, len(optimizers)) == ("finished", 1, 1 + (discriminator != "none"))
    assert all(any(state["exp_avg"].any() for state in each["state"].values()) for each in optimizers)


@pytest.mark.parametrize("scale", ["per_cm2", "log", "relative"])
def test_the_saved_model_is_the_best_and_gives_its_recorded_score(scale, configure, dataset, tmp_path):
    run = train(configure("generator=unet", f"scale={scale}", "trainer.max_epochs=3"), tmp_path)
    assert run.score == max(point["psnr"] for point in run.curve)
    (position,) = Dataset(dataset).split().validation
    case = Dataset(dataset)[position]
    maps = (predict(run, case), case.fluence)
    scores = paper_scores(*(torch.from_numpy(each)[:, None] for each in maps))
    assert scores["psnr"].mean() == pytest.approx(run.score, abs=0.01)


@pytest.mark.parametrize("generator", ["unet", "genmc"])
def test_each_module_learns_its_training_maps(generator, configure, dataset, tmp_path):
    cases = [Dataset(dataset)[position] for position in Dataset(dataset).split().train]

    def error(name, *settings):
        run = train(configure(f"generator={generator}", "generator.width=4", *settings), tmp_path / name)
        return np.mean([np.abs(predict(run, case) - case.fluence) for case in cases])

    trained = error(
        "trained", "optimizer.lr=5e-3", "batch_size=2", "trainer.max_epochs=5", "monitor=tissue_psnr"
    )
    assert trained < 0.6 * error("untrained", "optimizer.lr=1e-12")


def test_validation_scores_do_not_depend_on_the_batch_size(configure, tmp_path):
    frozen = ["generator=unet", "optimizer.lr=1e-12", "trainer.limit_train_batches=1"]
    one, four = (train(configure(*frozen, f"batch_size={n}"), tmp_path / str(n)) for n in (1, 4))
    assert one.validation == pytest.approx(four.validation, rel=1e-4)


def test_one_epoch_and_a_resume_equal_two_epochs(configure, tmp_path):
    unbroken = train(configure("trainer.max_epochs=2"), tmp_path / "unbroken")
    train(configure(), tmp_path / "resumed")
    assert_same_training(unbroken, train(configure("trainer.max_epochs=2"), tmp_path / "resumed"))


@pytest.mark.parametrize(("epoch", "workers"), [(0, 0), (1, 1)])
def test_a_run_stopped_midway_resumes_to_the_same_result(epoch, workers, configure, tmp_path, monkeypatch):
    varied = ["mirror=true", "clip_norm=1", "schedule.warmup=0.3", "schedule.final_factor=0"]
    config = configure(*varied, "trainer.max_epochs=2", "trainer.val_check_interval=2")
    unbroken = train(config, tmp_path / "unbroken")
    with monkeypatch.context() as patch:
        before_step(patch, epoch, 3, lambda module: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            train(config, tmp_path / "stopped")
    assert Run.read(tmp_path / "stopped").status == "unfinished"
    assert_same_training(unbroken, train(config | {"workers": workers}, tmp_path / "stopped"))


def test_a_folder_takes_only_its_own_run(configure, tmp_path):
    run = train(configure("generator=unet", "schedule.final_factor=0"), tmp_path / "run")
    files = {path: path.read_bytes() for path in run.folder.iterdir()}
    other = ["data.anatomies=3", "data.settings=1", "data.photons=100", "anatomy.field_mm=[6.4,6.4]"]
    other.append(f"data.path={tmp_path / 'other'}")
    Job(compose("simulate", other)).run(progress=False)
    assert train(run.config, run.folder) == run
    for override, message in [
        ("seed=1", "seed is 0 there and 1 here"),
        ("trainer.max_epochs=2", "max_epochs"),  # The rate has already decayed.
        (other[-1], "data differs"),
    ]:
        with pytest.raises(ValueError, match=message):
            train(configure("generator=unet", "schedule.final_factor=0", override), run.folder)
    with filelock.FileLock(run.folder / ".lock"), pytest.raises(ValueError, match="Another process"):
        train(run.config, run.folder)
    assert all(path.read_bytes() == content for path, content in files.items())


def test_a_start_that_failed_leaves_the_folder_open_to_corrected_settings(configure, tmp_path):
    with pytest.raises(ValueError, match="limit_train_batches"):
        train(configure("generator=unet", "trainer.limit_train_batches=0.01"), tmp_path)
    assert train(configure("generator=unet"), tmp_path).status == "finished"


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_a_checkpoint_cannot_run_code(configure, tmp_path):
    run = train(configure("generator=unet"), tmp_path)
    run.checkpoint_path.write_bytes(pickle.dumps(Touch(tmp_path / "ran"), protocol=2))
    with pytest.raises(ValueError, match="damaged"):
        train(configure("generator=unet", "trainer.max_epochs=2"), tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("bias", "reason"), [(float("nan"), "no longer finite"), (-1e3, "no light")])
def test_a_diverged_run_stops_and_keeps_its_best_model(bias, reason, configure, tmp_path, monkeypatch):
    healthy = train(configure(), tmp_path / "healthy")
    before_step(monkeypatch, 1, 1, lambda module: module.generator.head.layer.bias.data.fill_(bias))
    with pytest.raises(DivergedError, match=f"{reason}.*best model is kept"):
        train(configure("trainer.max_epochs=50"), tmp_path / "diverged")
    diverged = Run.read(tmp_path / "diverged")
    assert diverged.status == "diverged"
    assert_same_training(healthy, diverged)


def test_a_time_limit_ends_the_run_with_a_validated_model(configure, tmp_path):
    run = train(
        configure("generator=unet", "trainer.max_epochs=1000", "trainer.max_time={milliseconds:1}"), tmp_path
    )
    assert (run.status, run.steps, len(run.curve)) == ("finished", 1, 1)
    assert run.model_path.exists()


def test_fine_tuning_starts_from_the_model_and_takes_the_new_probe(configure, tmp_path):
    first = train(configure("generator=unet"), tmp_path / "first")
    fibre = ["probe=fibre", "data.anatomies=3", "data.photons=1000", "data.settings=1"]
    place = f"data.path={tmp_path / 'fibre'}"
    folder = Job(compose("simulate", [*fibre, "anatomy.field_mm=[5.1,4.3]", place])).run(progress=False)
    settings = ["generator=unet", f"init={first.model_path}", "seed=1", "optimizer.lr=1e-12"]
    tuned = train(configure(*settings, place), tmp_path / "tuned")
    torch.testing.assert_close(load_file(tuned.model_path), load_file(first.model_path))
    assert Surrogate.load(tuned.model_path).card.probe == Dataset(folder).probe
    with pytest.raises(ValueError, match=r"Add generator\.width=2"):
        check(configure(*settings, "generator.width=3"))


@pytest.mark.parametrize("generator", ["unet", "genmc"])
def test_two_processes_train_as_one_does_on_their_joint_batch(generator, configure, tmp_path, monkeypatch):
    monkeypatch.undo()  # The spawned processes use the real grid.
    settings = [f"generator={generator}", "trainer.precision=32-true"]
    one = train(configure(*settings, "batch_size=16"), tmp_path / "one")
    two = train(configure(*settings, "batch_size=8", "trainer.devices=2"), tmp_path / "two")
    assert (two.status, two.steps) == ("finished", 1)
    # After one step, Adam's first moment is a multiple of the gradient.
    for a, b in zip(checkpoint(one)["optimizer_states"], checkpoint(two)["optimizer_states"], strict=True):
        a, b = (
            torch.cat([state["exp_avg"].flatten() for state in each["state"].values()]) for each in (a, b)
        )
        assert (a - b).norm() < 0.01 * a.norm()


def test_the_fast_generator_trains_for_its_datasets_probe_from_resident_data(tiny, small_grid, tmp_path):
    fast = ["generator=genmc_fast", "generator.beam_photons=1e4", "resident=true", "trainer.max_epochs=2"]
    run = train(compose("train", [word for word in tiny if "width" not in word] + fast), tmp_path)
    card = Surrogate.load(tmp_path).card
    assert run.curve[1]["tissue_psnr"] > run.curve[0]["tissue_psnr"]
    assert (card.scale, Probe(**card.settings["probe"])) == ("absolute", card.probe)


@pytest.mark.parametrize(("scale", "saved"), [("relative", "relative"), ("log", "absolute")])
def test_the_fast_generator_takes_a_discriminator_and_other_scales(scale, saved, tiny, small_grid, tmp_path):
    fast = ["generator=genmc_fast", "generator.beam_photons=1e4", "optimizer=adam", "batch_size=16"]
    habits = ["discriminator=patchgan", "discriminator.width=2", "loss=l1", "monitor=psnr", f"scale={scale}"]
    train(compose("train", [word for word in tiny if "width" not in word] + fast + habits), tmp_path)
    assert Surrogate.load(tmp_path).card.scale == saved


def test_a_checkpoint_that_does_not_fit_the_disk_names_the_cause(tmp_path):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            SafeCheckpoints().save_checkpoint({"weights": torch.zeros(100_000)}, tmp_path / "last.ckpt")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list(tmp_path.iterdir())
