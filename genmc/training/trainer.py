"""Lightning's Trainer and its W&B logger, set up from a plain config."""

import logging
import os
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from pytorch_lightning import Callback, Trainer
from pytorch_lightning.loggers import WandbLogger
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.strategies import DDPStrategy
from pytorch_lightning.utilities.exceptions import MisconfigurationException

from genmc.training.callbacks import SafeCheckpoints
from genmc.training.hardware import has_bfloat16
from genmc.training.run import Run


def build_trainer(
    config: Mapping[str, Any], callbacks: Sequence[Callback] = (), logger: WandbLogger | None = None
) -> Trainer:
    """Return the Trainer for `config["trainer"]`, or raise ValueError."""
    settings = dict(config["trainer"])
    del settings["max_time"]  # `Schedule` keeps the time.
    if settings["precision"] == "auto":
        settings["precision"] = "bf16-mixed" if has_bfloat16(settings["accelerator"]) else "32-true"
    if settings["devices"] != 1:
        # Spawned, since Lightning's default reruns the command line, which may be a sweep or a whole study.
        # Each of an adversarial step's two backward passes leaves the other network unused.
        adversarial = config["discriminator"]["name"] != "none"
        settings["strategy"] = DDPStrategy(start_method="spawn", find_unused_parameters=adversarial)
    try:
        with quiet_lightning():
            return Trainer(
                **settings,
                callbacks=list(callbacks),
                logger=logger or False,
                # One machine, also inside a Slurm job, whose requeueing is the launcher's business.
                plugins=[SafeCheckpoints(), LightningEnvironment()],
                enable_checkpointing=False,
                enable_model_summary=False,
                enable_progress_bar=False,
                num_sanity_val_steps=0,
                use_distributed_sampler=False,
            )
    except (MisconfigurationException, TypeError) as error:
        raise ValueError(f"Bad trainer settings: {error}") from None


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Hide Lightning's notices, and its advice about choices that are deliberate here."""
    logger = logging.getLogger("pytorch_lightning")
    level = logger.level
    logger.setLevel(logging.WARNING)
    try:
        with warnings.catch_warnings():
            for advice in ("does not have many workers", "smaller than the logging interval", "LeafSpec"):
                warnings.filterwarnings("ignore", f".*{advice}")
            yield
    finally:
        logger.setLevel(level)


@contextmanager
def wandb_logger(run: Run) -> Iterator[WandbLogger | None]:
    """Yield the run's logger, or None if it is disabled. Closing it keeps a sweep's jobs apart."""
    if run.config["logger"]["mode"] == "disabled":
        yield None
        return
    # Otherwise even an offline run reports crashes over the network.
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    if run.config["trainer"]["devices"] != 1:
        os.environ["WANDB_DIR"] = str(run.folder)  # Or spawned processes put images in the working directory.
    import wandb

    settings = {"name": f"{run.config['generator']['name']} {run.folder.name}", **run.config["logger"]}
    settings |= {"resume": "allow"} if settings["mode"] == "online" else {"settings": {"silent": True}}
    try:
        tracked = wandb.init(dir=run.folder, id=run.wandb_id, config=run.config, job_type="train", **settings)
    except (wandb.Error, TypeError) as error:
        raise ValueError(
            f"W&B did not start: {error}. Check the logger settings and `wandb login`."
        ) from None
    try:
        run.wandb_id = tracked.id
        tracked.define_metric("*", step_metric="trainer/global_step")
        yield WandbLogger(experiment=tracked)
    finally:
        tracked.summary.update({f"best/{name}": score for name, score in run.validation.items()})
        tracked.summary.update({"parameters": run.parameters, "latency_ms": run.latency_ms})
        tracked.finish(exit_code=int(run.status != "finished"))
