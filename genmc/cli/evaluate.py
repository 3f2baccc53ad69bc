"""The `genmc-evaluate` command: from simulation, through training, to tables and figures."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

from genmc.cli.hydra_app import Config, build, compose, hydra_command, output_dir, task_overrides

if TYPE_CHECKING:
    from genmc.reporting.results import Results
    from genmc.studies.runs import PlannedRun


@hydra_command("evaluate")
def main(config: Config) -> None:
    """Run the chosen studies, and print their tables."""
    results = evaluate(
        config, task_overrides(), Path(str(config["results_dir"] or output_dir())).expanduser()
    )
    for table in results.tables.values():
        print(f"\n{table}")
    print(f"\nTables and figures: {results.folder.absolute()}")
    for path in results.figures.values():
        print(f"  {path}")


def evaluate(config: Config, overrides: list[str], folder: Path) -> "Results":
    """Check every setting, make whatever is still missing, and run the studies.

    Args:
        config: The plain settings of conf/evaluate.yaml.
        overrides: Those that gave `config`. Each run adds its own to them.
        folder: Gets the tables, the figures and the runs.
    """
    from genmc.datasets import Job
    from genmc.datasets.recipe import build_engine
    from genmc.optics.checks import check_count, choose
    from genmc.reporting.results import Results
    from genmc.studies.models import load_models
    from genmc.studies.references import open_references
    from genmc.studies.study import Materials

    studies = [build(choose("study", name, config["study"])) for name in _listed(config["studies"])]
    jobs, device = check_count("jobs", config["jobs"], 1, 256), config["device"]
    engine = build_engine(config["engine"])
    if any(study.needs_engine for study in studies):
        engine.check_available()
    given, planned = load_models(_listed(config["models"]), device), plan_runs(config, overrides)
    if not given and not planned:
        raise ValueError("There is no model to evaluate. List some, as in models=[shipped].")
    if repeated := {model.name for model in given} & {plan.name for plan in planned}:
        raise ValueError(f"Both a run and a model are called {repeated.pop()}. Rename the run or the file.")

    test_configs = [_test_config(config)] if any(study.needs_test_set for study in studies) else []
    datasets = {each["data"]["path"]: each for each in [*(plan.config for plan in planned), *test_configs]}
    simulations = [
        Job(each) for each in datasets.values() if config["simulate"] and "photons" in each["data"]
    ]
    folder.mkdir(parents=True, exist_ok=True)

    for simulation in simulations:
        simulation.run()
    test_set = open_references(test_configs[0]["data"]) if test_configs else None
    if planned:
        from genmc.studies.runs import train_all

        given = train_all(planned, folder / "runs", jobs, device) + given
    materials = Materials(given, engine, Path(str(config["light_cache"])).expanduser(), jobs, test_set)
    results = Results(folder)
    for study in studies:
        study.run(materials, results)
    results.log_to_wandb(config, **config["logger"])
    return results


def _listed(value: object) -> list[str]:
    """Return a setting that may be one name, null, or lists of them within lists, as a flat list."""
    if isinstance(value, dict):
        raise ValueError(f"Give a list, such as [a,b], in place of {value}.")
    if isinstance(value, list):
        return [name for item in value for name in _listed(item)]
    return [] if value is None else [str(value)]


def plan_runs(config: Config, overrides: list[str]) -> list["PlannedRun"]:
    """Return a checked plan for each of `runs` and `seeds`."""
    runs = {variant: own for variant, own in config["runs"].items() if own is not None}
    if not runs:
        return []
    from genmc.studies.runs import PlannedRun
    from genmc.surrogate import Surrogate

    Surrogate.load(device=config["device"])  # Refuses a device that would otherwise fail after the training.
    planned, training_keys = [], list(compose("train"))
    for variant, own in runs.items():
        seeds = {f"{variant}, seed {seed}": [f"seed={seed}"] for seed in _listed(config["seeds"])}
        for name, seeding in (seeds or {variant: []}).items():
            composed = compose("evaluate", [*overrides, *_listed(own), *seeding])
            planned.append(PlannedRun(name, variant, {key: composed[key] for key in training_keys}))
    ((name, count),) = Counter(plan.folder_name for plan in planned).most_common(1)
    if count > 1:
        raise ValueError(f"{count} runs would share the folder {name!r}. Give them names that differ more.")
    return planned


def _test_config(config: Config) -> Config:
    """Return the settings of the dataset whose test part is scored."""
    if config["test_data"] is None:
        return config
    test = compose("simulate", _listed(config["test_data"]))
    test["data"]["workers"] = config["data"].get("workers", 1)
    return test | {group: config[group] for group in ("engine", "probe")}
