"""Making a dataset, or the part of it that is still missing."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tqdm import tqdm

from genmc.datasets.case import write_case
from genmc.datasets.folder import case_path, missing_cases, remove_leftovers, start
from genmc.datasets.recipe import MAX_ANATOMIES, Recipe
from genmc.optics.checks import check_count
from genmc.transport.threads import map_in_threads


class Job:
    """A dataset to make. Creating a job checks everything and writes nothing.

    Args:
        config: Plain "data", "anatomy", "engine" and "probe" mappings, as the config groups give them.
        shard: Which share of the cases to make, from 0.
        shards: How many jobs share the work, at once or in turn. It has no effect on the result.

    Raises:
        ValueError: A setting is bad, the engine cannot run here, or `data.path` holds something else.
    """

    def __init__(self, config: Mapping[str, Any], shard: int = 0, shards: int = 1) -> None:
        shards = check_count("shards", shards, 1, MAX_ANATOMIES)
        shard = check_count("shard", shard, 0, shards - 1, "Set shards to the number of shards.")
        self.recipe, data = Recipe(config), config["data"]
        self.folder = Path(str(data["path"])).expanduser()
        self._workers = check_count("data.workers", data["workers"], 1, 256)
        self._title = f"Simulating {data['name']}" + (f" (shard {shard})" if shards > 1 else "")
        self._own = range(shard, self.recipe.cases, shards)
        if missing := self._missing():
            # Settings that cannot work must not leave a folder that then refuses the corrected ones.
            self.recipe.draw(missing[0])
            self.recipe.engine.check_available()

    def run(self, progress: bool = True) -> Path:
        """Make the cases that are missing, showing the time left, and return the folder for `Dataset`."""
        if not self._missing():
            return self.folder
        start(self.folder, self.recipe.describe(), self.recipe.cases)
        missing = self._missing()  # Again, since a job with other settings may have started first.
        remove_leftovers(self.folder, missing)
        alone = self._workers == 1

        def make(number: int) -> None:
            write_case(case_path(self.folder, number), self.recipe.simulate(number, progress and alone))

        for _ in tqdm(
            map(make, missing) if alone else map_in_threads(make, missing, self._workers, ahead=8),
            self._title,
            total=len(self._own),
            initial=len(self._own) - len(missing),
            unit=" cases",
            smoothing=0.02,
            mininterval=1,
            disable=not progress,
        ):
            pass
        return self.folder

    def _missing(self) -> list[int]:
        missing = missing_cases(self.folder, self.recipe.describe(), self.recipe.cases)
        return [number for number in missing if number in self._own]
