import csv
import re
import shlex
import shutil
from pathlib import Path

import pytest

import genmc.networks
from genmc import Surrogate
from genmc.cli.hydra_app import compose
from genmc.training import Run

PAGE = (Path(__file__).parents[2] / "docs" / "training.md").read_text(encoding="utf-8")


def documented(word):
    """Return the arguments of the page's first train.py command that has `word`."""
    lines = re.findall(r"^python train\.py (.*)", PAGE.replace("\\\n", ""), re.MULTILINE)
    return shlex.split(next(line for line in lines if word in line))


def sweep_table():
    (path,) = Path("multirun").glob("train/*/sweep.csv")
    with path.open(encoding="utf-8-sig") as file:
        return path.parent, list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("overrides", "loss", "discriminator"),
    [
        ([], "l1", "patchgan"),
        (["generator=unet"], "mse", "none"),
        (["generator=pix2pix"], "l1", "pix2pix"),
        (["generator=genmc_fast"], "unbiased", "none"),
        (["discriminator=pix2pix", "loss=l1", "generator=unet"], "l1", "pix2pix"),
    ],
)
def test_a_generator_brings_its_usual_loss_and_discriminator(overrides, loss, discriminator):
    config = compose("train", overrides)
    assert (config["loss"]["name"], config["discriminator"]["name"]) == (loss, discriminator)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("generator=resnet", "Choose from genmc"),
        ("epochs=3", "Could not override 'epochs'. Check its spelling"),
        ("epochs", "Write key=value"),
        ("schedule=cosine", "schedule.warmup"),
        ("generator.spade=no", "generator.spade must be true or false"),
        ("trainer.benchmark=off", "true or false"),
        ("data.unfinished=no", "true or false"),
        ("probe=fibre probe.gap_mm=wide", "gap_mm must be a finite number"),
        ("trainer.max_time=20m", "{minutes:20}"),
        ("batch_size=0", "batch_size is 0"),
        ("optimizer.lr=fast", "optimizer.lr must be a finite number"),
        ("optimizer.betas=0.9", "optimizer"),
        ("optimizer=soap optimizer.refresh_steps=0", "refresh_steps is 0"),
        ("discriminator.depth=9", "depth is 9"),
        ("trainer.accelerator=abacus", "abacus"),
        ("trainer.max_time=20", "{minutes:20}"),
        ("+trainer.epochs=3", "unexpected keyword argument 'epochs'"),
        ("+trainer.max_steps=6", "counts a discriminator's steps"),
        ("scale=relative monitor=tissue_psnr", "needs absolute fluence"),
        ("init=missing.safetensors", "missing.safetensors"),
        ("resume=nowhere", "not a training run"),
        ("probe=fibre", "simulated with other settings: probe"),
        ("data=vessels data.path=new", "python simulate.py data.path=new data=vessels"),
    ],
)
def test_a_mistake_gives_one_message_and_no_run(arguments, message, command, tiny, capsys):
    with pytest.raises(SystemExit) as ending:
        command(*tiny, *arguments.split())
    (line,) = capsys.readouterr().err.splitlines()
    assert ending.value.code == 1
    assert message in line
    assert not list(Path().rglob("run.json"))


@pytest.mark.parametrize(
    ("preset", "message"),
    [
        ("# @package _global_\ndata:\n\tseed: 1\n", r"not valid YAML.*mine\.yaml.*line 3"),
        ("batch_size: 2\n", "must start with the line '# @package _global_'"),
        ("\ufeff# @package _global_\nbatch_size: 2\n", "byte order mark"),
    ],
)
def test_a_preset_that_cannot_take_effect_is_refused(preset, message, command, tiny, capsys):
    Path("mine/experiment").mkdir(parents=True)
    Path("mine/experiment/mine.yaml").write_text(preset, encoding="utf-8")
    with pytest.raises(SystemExit):
        command("--config-dir", "mine", "experiment=mine", *tiny)
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(message, line)


@pytest.mark.parametrize("name", ["2024_01", "Zoë's lr=3 (old)"])
def test_paths_need_no_quotes(name, command, tiny, dataset, monkeypatch):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    shutil.copytree(dataset, name)
    command(*tiny, "generator=unet", f"data.path={name}", f"hydra.run.dir=~/runs/{name}")
    command(f"resume=runs/{name}/last.ckpt", "trainer.max_epochs=2")
    assert len(Run.read(f"runs/{name}").curve) == 2


def test_a_run_that_ends_with_no_model_is_not_called_finished(command, tiny, capsys):
    with pytest.raises(SystemExit):
        command(*tiny, "trainer.max_time={seconds:0}", "hydra.run.dir=run")
    assert "no model" in capsys.readouterr().err
    assert Run.read("run").status == "unfinished"


def test_a_relative_run_resumes_from_another_folder_by_its_pasted_path(command, tiny, dataset, monkeypatch):
    shutil.copytree(dataset, "maps")
    command(*tiny, "generator=unet", "data.path=maps")
    (checkpoint,) = Path.cwd().glob("outputs/train/*/last.ckpt")
    Path("elsewhere").mkdir()
    monkeypatch.chdir("elsewhere")
    command(f"resume={checkpoint}", "trainer.max_epochs=2")
    assert [point["epoch"] for point in Run.read(checkpoint).curve] == [1, 2]
    assert not list(Path().rglob("*.safetensors"))


def test_the_papers_comparison_needs_no_account_and_ends_in_a_ranked_table(
    command, tiny, capsys, monkeypatch
):
    monkeypatch.delenv("WANDB_API_KEY", raising=False)
    command(*documented("generator=genmc,unet"), *tiny, "logger.mode=offline")  # pytest has closed stdin.
    folder, rows = sweep_table()
    runs = [Run.read(folder / row["Job"]) for row in rows]
    assert [row["Settings"] for row in rows] == [
        f"generator={run.config['generator']['name']}" for run in runs
    ]
    ranked = sorted((run.score for run in runs), reverse=True)
    assert [float(row["PSNR (dB)"]) for row in rows] == pytest.approx(ranked, rel=1e-5)
    assert all(float(row["Latency (ms)"]) > 0 for row in rows)
    assert "Parameters (M)" in capsys.readouterr().out
    assert len({run.wandb_id for run in runs}) == 3
    for run in runs:
        (logged,) = run.folder.glob(f"wandb/offline-run-*/run-{run.wandb_id}.wandb")
        assert all(
            key in logged.read_bytes() for key in (b"train/reconstruction", b"val/ssim", b"batch_size")
        )
        assert list(logged.parent.rglob("*.png"))
    assert list(folder.glob("wandb/offline-run-*/files/media/table/sweep*"))


def test_a_diverged_job_is_ranked_last_and_the_sweep_goes_on(command, tiny):
    command("-m", *tiny, "generator=unet", "optimizer.lr=1e30,1e-3")
    assert [row["Status"] for row in sweep_table()[1]] == ["finished", "diverged"]


@pytest.mark.parametrize(
    ("plugin", "fewer", "jobs"),
    [("joblib", ["workers=1"], 2), ("submitit", ["beta=1"], 1), ("optuna", ["hydra.sweeper.n_trials=2"], 2)],
)
def test_the_documented_plugin_sweeps_run(plugin, fewer, jobs, command, tiny):
    arguments = [word for word in documented(plugin) if not word.startswith("beta=")]
    command(*arguments, *tiny, "discriminator=none", *fewer)
    assert [row["Status"] for row in sweep_table()[1]] == ["finished"] * jobs


def test_the_documented_generator_needs_one_module_and_one_file(command, tiny, monkeypatch):
    Path("mine/generator").mkdir(parents=True)
    for language, path in (("python", "mine/stack.py"), ("yaml", "mine/generator/stack.yaml")):
        Path(path).write_text(re.search(f"```{language}\n(.*?)```", PAGE, re.DOTALL)[1])
    monkeypatch.setattr(genmc.networks, "__path__", [*genmc.networks.__path__, str(Path("mine").absolute())])
    command("--config-dir", "mine", *tiny, "generator=stack", "hydra.run.dir=run")
    assert Surrogate.load(Run.read("run").model_path).card.generator == "stack"
