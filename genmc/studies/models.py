"""The trained models that a study compares."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from genmc.optics import Tissue
from genmc.surrogate import Surrogate
from genmc.surrogate.model_file import MODEL_NAME, SHIPPED, SHIPPED_MODEL
from genmc.training.run import RECORD_NAME, Run


@dataclass(frozen=True)
class Model:
    """A surrogate under the name that tables and figures give it.

    Attributes:
        variant: The name that it shares with runs that differ only in their seed.
        path: Its file, as an absolute path.
        run: Its training, where that is known.
    """

    name: str
    variant: str
    path: Path
    surrogate: Surrogate
    run: Run | None

    @classmethod
    def load(cls, path: Path, device: str, name: str | None = None, variant: str | None = None) -> "Model":
        """Load a model file. Without a name, a run's takes its generator's, and any other its file's."""
        surrogate, of_run = Surrogate.load(path, device=device), path.name == MODEL_NAME
        run = Run.read(path) if of_run and path.with_name(RECORD_NAME).is_file() else None
        name = name or (surrogate.card.generator if of_run else path.stem)
        return cls(name, variant or name, path.absolute(), surrogate, run)

    @property
    def is_absolute(self) -> bool:
        """False if its maps are over their own maxima, as in the paper."""
        return self.surrogate.card.scale != "relative"

    def predict(self, tissue: Tissue) -> NDArray[np.float32]:
        """Return a map even of tissue that `Surrogate.predict` refuses, so that all models face one test."""
        return self.surrogate.predict(tissue, extrapolate=True)

    def covers(self, tissue: Tissue) -> bool:
        """Return whether a user would get a map of this tissue."""
        try:
            self.surrogate.card.coverage.check(tissue)
        except ValueError:
            return False
        return True


def load_models(sources: Sequence[str], device: str) -> list[Model]:
    """Load "shipped", model files, runs' folders or checkpoints, and every run under a sweep's folder.

    A run is named after its generator, with as much of its path as tells it from the others.
    """
    paths = list({path.resolve(): path for source in sources for path in _find(source)}.values())
    models = [Model.load(path, device, SHIPPED if path == SHIPPED_MODEL else None) for path in paths]
    counts = Counter(model.name for model in models)
    places = [path.parent if path.name == MODEL_NAME else path for path in paths]
    short = len({place.name for place in places}) == len(places)
    for position, (model, place) in enumerate(zip(models, places, strict=True)):
        if counts[model.name] > 1:
            name = f"{model.name} ({place.name if short else place})"
            models[position] = replace(model, name=name, variant=name)
    return models


def _find(source: str) -> list[Path]:
    path = SHIPPED_MODEL if source == SHIPPED else Path(source).expanduser()
    if path.is_file():
        return [path.with_name(MODEL_NAME) if path.suffix == ".ckpt" else path]
    if files := sorted(path.rglob(MODEL_NAME)):
        return files
    raise ValueError(
        f"There is no trained model at {path}. In models, list model files, the folders of runs or sweeps, "
        f'or "{SHIPPED}".'
    )
