"""Training the runs that a preset lists, in turn or side by side."""

import logging
import multiprocessing
import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from genmc.studies.models import Model
from genmc.training import DivergedError, Run, check, train
from genmc.transport.threads import map_in_threads

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class PlannedRun:
    """A model still to be trained. `config` holds the plain settings of conf/train.yaml."""

    name: str
    variant: str
    config: Mapping[str, Any]

    def __post_init__(self) -> None:
        check(self.config)

    @property
    def folder_name(self) -> str:
        """The name, in a form that can be pasted into an override."""
        return re.sub(r"[^\w.]+", "_", self.name, flags=re.ASCII).strip("_.").lower()


def train_all(planned: Sequence[PlannedRun], folder: Path, jobs: int, device: str) -> list[Model]:
    """Train or resume each run under `folder`, `jobs` at a time, and load the best model of each.

    A run that diverges does not stop the others, and counts with the best model that it had.
    """
    folders = [folder / plan.folder_name for plan in planned]
    if jobs == 1:
        runs = list(map(_train, planned, folders))
    else:
        threads = max(torch.get_num_threads() // jobs, 1)
        # A forked process cannot use CUDA.
        context = multiprocessing.get_context("spawn")
        with ProcessPoolExecutor(jobs, context, torch.set_num_threads, (threads,)) as pool:

            def in_process(position: int) -> Run:
                return pool.submit(_train, planned[position], folders[position]).result()

            # The pool cannot take back what it has queued, so on Ctrl-C it would go on to the next run.
            runs = list(map_in_threads(in_process, range(len(planned)), jobs, ahead=len(planned)))
    for plan, run in zip(planned, runs, strict=True):
        if run.status == "diverged":
            fate = "Its best model is scored" if run.validation else "It has no model, and is left out"
            log.warning("%s diverged %s. %s.", plan.name, run.problem, fate)
    if not any(run.validation for run in runs):
        raise DivergedError("Every run diverged before its first validation. Lower optimizer.lr.")
    return [
        Model.load(run.model_path, device, plan.name, plan.variant)
        for plan, run in zip(planned, runs, strict=True)
        if run.validation
    ]


def _train(plan: PlannedRun, folder: Path) -> Run:
    log.info("Training %s in %s", plan.name, folder)
    with suppress(DivergedError):
        train(plan.config, folder)
    return Run.read(folder)
