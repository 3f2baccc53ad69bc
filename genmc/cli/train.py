"""The `genmc-train` command."""

import json
import logging
import shlex
import sys
from pathlib import Path
from typing import cast

from omegaconf import OmegaConf

from genmc.cli.hydra_app import Config, hydra_command, in_sweep, output_dir, task_overrides

log = logging.getLogger(__name__)

_DATASET_GROUPS = ("experiment", "data", "anatomy", "engine", "probe")


@hydra_command("train")
def main(config: Config) -> float:
    """Train or resume one run, and return its best validation score for a sweeper to maximise."""
    from genmc.training import DivergedError, Run, check, train

    typed = {_key(override): override for override in task_overrides()}
    folder = output_dir()
    if config["resume"] is not None:
        run = Run.read(Path(str(config["resume"])).expanduser())
        config, folder = _with_overrides(run.config, config, list(typed)), run.folder
    check(config)
    _check_dataset(config, typed)
    try:
        run = train(config, folder)
    except DivergedError as error:
        if not in_sweep():
            raise
        log.warning("%s", error)  # The sweep goes on, and its table shows this.
        return Run.read(folder).score
    log.info("Best validation %s: %.2f dB. Model: %s", config["monitor"], run.score, run.model_path)
    return run.score


def _key(override: str) -> str:
    return override.partition("=")[0].lstrip("+")


def _with_overrides(saved: Config, composed: Config, keys: list[str]) -> Config:
    """Return a run's saved config with only the values that the user typed changed."""
    merged, source = OmegaConf.create(composed | saved), OmegaConf.create(composed)
    for key in set(keys) - {"experiment"}:
        OmegaConf.update(merged, key, OmegaConf.select(source, key), merge=False)
    return cast(Config, OmegaConf.to_container(merged))  # Not resolved, so that a saved ${...} stays text.


def _check_dataset(config: Config, typed: dict[str, str]) -> None:
    """Raise ValueError, with the way out, unless the dataset exists and has the settings that were typed."""
    from genmc.datasets import Dataset
    from genmc.datasets.folder import differences
    from genmc.datasets.recipe import Recipe

    data = config["data"]
    if "photons" not in data:  # Existing files, with nothing to simulate.
        return
    about_data = {key: override for key, override in typed.items() if key.split(".")[0] in _DATASET_GROUPS}
    script = Path(sys.argv[0])
    program = (
        ["python", str(script.with_name("simulate.py"))] if script.name == "train.py" else ["genmc-simulate"]
    )
    command = shlex.join([*program, *(about_data.values() or [f"data={data['name']}"])])
    try:
        dataset = Dataset(str(data["path"]), data["unfinished"])
    except FileNotFoundError as error:
        raise ValueError(f"{error} Simulate it first: {command}") from None
    # Only those typed are compared, so that data.path alone is enough to name any dataset.
    shaping = tuple(key.replace("data.domain", "domain") for key in about_data if key != "data")
    if shaping:
        wanted = json.loads(json.dumps(Recipe(config).describe()))
        if changes := [
            change for change in differences(dataset.config, wanted) if change.startswith(shaping)
        ]:
            raise ValueError(
                f"{dataset.path} was simulated with other settings: {'; '.join(changes[:4])}. "
                "Simulate into another data.path, and train on that."
            )
