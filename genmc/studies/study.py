"""What a study is, and what it is given."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from genmc.optics import Probe, Tissue
from genmc.reporting.results import Results
from genmc.scanner import exact_fluence
from genmc.studies.models import Model
from genmc.studies.references import References
from genmc.studies.scoring import SCALE_NOTE, Method, Score, score
from genmc.transport import Engine
from genmc.transport.threads import Item, Result, map_in_threads


@dataclass
class Materials:
    """What the studies of one evaluation share.

    Attributes:
        models: The first is the one that a study of a single model takes.
        engine: Makes any Monte Carlo maps beyond the dataset's.
        light_cache: The folder that keeps those maps for the next run.
        jobs: How many simulated subjects to examine at once.
        test_set: None unless a study needs it.
    """

    models: Sequence[Model]
    engine: Engine
    light_cache: Path
    jobs: int = 1
    test_set: References | None = None

    @property
    def references(self) -> References:
        """The test set, for a study that declares its need of one."""
        assert self.test_set is not None
        return self.test_set

    @property
    def probe(self) -> Probe:
        """The first model's, which simulated scans are lit by."""
        return self.models[0].surrogate.card.probe

    def exact_fluence(self, tissues: Sequence[Tissue], photons: float) -> NDArray[np.float32]:
        """Return (tissue, depth, lateral) Monte Carlo fluence under `probe`, through the light cache."""
        return exact_fluence(tissues, photons, engine=self.engine, probe=self.probe, cache=self.light_cache)

    def examine_each(
        self, work: Callable[[Item], Result], subjects: Sequence[Item], title: str
    ) -> list[Result]:
        """Return what `work` gives for each subject, `jobs` at a time, showing the time left."""
        return list(tqdm(map_in_threads(work, subjects, self.jobs, ahead=2), title, len(subjects)))

    @cached_property
    def scores(self) -> dict[str, list[Score]]:
        """Each model's score on each test map, by the model's name."""
        return score(self.references, {m.name: Method(m.predict, m.is_absolute) for m in self.models})

    @cached_property
    def caveats(self) -> str:
        """Sentences on each model that is being scored on something other than what it was trained for."""
        references, sentences = self.references, []
        outside = dict.fromkeys((model.variant for model in self.models), 0)
        # Runs that differ only in their seed have one training set.
        variants = {model.variant: model for model in self.models}
        for tissue in (example.tissue for examples in references for example in examples):
            for name, model in variants.items():
                outside[name] += not model.covers(tissue)
        for count in sorted(set(outside.values()) - {0}):
            names = ", ".join(name for name in outside if outside[name] == count)
            sentences.append(
                f"{names}: {count} maps lie outside the training ranges, and are scored even so."
            )
        for name, model in variants.items():
            card = model.surrogate.card
            if (card.probe, card.domain) != (references.probe, references.domain):
                sentences.append(f"{name} was trained for another probe or volume than these maps have.")
            if model.run and references.may_be_known_to(model.run.config):
                sentences.append(f"{name} may have trained on these anatomies: use another data.seed.")
        if not (references.is_absolute and all(model.is_absolute for model in self.models)):
            sentences.append(SCALE_NOTE)
        return " ".join(sentences)


class Study(ABC):
    """One or more tables and figures. Subclasses are frozen dataclasses of settings, checked when built."""

    needs_test_set: ClassVar[bool] = True
    needs_engine: ClassVar[bool] = False

    @abstractmethod
    def run(self, materials: Materials, results: Results) -> None:
        """Add the study's tables and figures to `results`."""
