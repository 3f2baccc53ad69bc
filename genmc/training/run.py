"""The record that a training run keeps in its folder."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from genmc.io.atomic import atomic_file
from genmc.surrogate.model_file import MODEL_NAME

RECORD_NAME = "run.json"
CHECKPOINT_NAME = "last.ckpt"


class DivergedError(ValueError):
    """Training stopped because its numbers had become useless."""


@dataclass
class Run:
    """A training run, as its run.json describes it.

    Attributes:
        folder: Holds run.json, the best model and the last checkpoint.
        config: The settings of conf/train.yaml.
        data_digest: Tells the run's training data from any other, wherever its folder has moved.
        parameters: Of the generator.
        status: "unfinished" while the run trains, and after a kill.
        problem: Why it diverged.
        steps: Batches trained.
        seconds: Spent on training and validation.
        curve: The "step", "epoch" and mean scores of each validation.
        validation: The mean scores of the best model. A relative target has no "tissue_psnr".
        latency_ms: The best model's float32 forward pass on one 256 x 256 map, on the training device.
        wandb_id: The W&B run, which a resumed run continues.
    """

    folder: Path
    config: dict[str, Any]
    data_digest: str
    parameters: int
    status: Literal["unfinished", "finished", "diverged"] = "unfinished"
    problem: str = ""
    steps: int = 0
    seconds: float = 0.0
    curve: list[dict[str, float]] = field(default_factory=list)
    validation: dict[str, float] = field(default_factory=dict)
    latency_ms: float | None = None
    wandb_id: str | None = None

    @property
    def model_path(self) -> Path:
        """The generator at its best validation, for `Surrogate.load`."""
        return self.folder / MODEL_NAME

    @property
    def checkpoint_path(self) -> Path:
        """All that is needed to go on after the last whole epoch."""
        return self.folder / CHECKPOINT_NAME

    @property
    def score(self) -> float:
        """The best value of the monitored score, in dB, or minus infinity before any validation."""
        return self.validation.get(self.config["monitor"], float("-inf"))

    @classmethod
    def read(cls, path: str | Path) -> "Run":
        """Return the run in a folder, given that folder or any file of it, or raise ValueError."""
        folder = Path(path).parent if Path(path).is_file() else Path(path)
        record = folder / RECORD_NAME
        if not record.is_file():
            raise ValueError(f"{folder} is not a training run: it has no {RECORD_NAME}. Check the path.")
        try:
            return cls(folder, **json.loads(record.read_bytes()))
        except (TypeError, ValueError) as error:
            raise ValueError(f"{record} is damaged ({error}). Train into a new folder.") from None

    def write(self) -> None:
        """Replace run.json."""
        record = {name: value for name, value in asdict(self).items() if name != "folder"}
        with atomic_file(self.folder / RECORD_NAME) as partial:
            partial.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")
