"""Monte Carlo eXtreme (Fang & Boas, Opt. Express 17:20178, 2009) as an engine."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from tqdm import tqdm

from genmc.optics.checks import check_choice, check_count
from genmc.transport.engine import MAX_PHOTONS, Engine, Light, Scene
from genmc.transport.mcx_process import PACKAGES, run_mcx
from genmc.transport.mcx_volume import McxVolume

_PROGRESS_STEPS = 10
_MIN_STEP_PHOTONS, _MAX_STEP_PHOTONS = 500_000, 10**9  # MCX counts some photons in 32 bits.


@dataclass(frozen=True)
class McxEngine(Engine):
    """MCX, with the units and axes of the built-in engine.

    Each batch and absorption setting is a run of its own. MCX deals photons to its threads as they fall
    idle, so a seed repeats a map only to within its noise.

    Attributes:
        backend: "cuda" runs pmcx on an NVIDIA GPU. "opencl" runs pmcxcl, on a GPU or a CPU.
    """

    backend: Literal["cuda", "opencl"] = "cuda"

    def __post_init__(self) -> None:
        check_choice("backend", self.backend, PACKAGES)

    def check_available(self) -> None:
        """Raise ValueError, saying what to do instead, if MCX finds no device."""
        list(run_mcx(self.backend, {}, [], []))

    def run_volume(self, scene: Scene, labels: ArrayLike, photons: float, seed: int = 0) -> Light:
        """Simulate an anatomy that changes along elevation, which no other engine can.

        Args:
            scene: The probe, the domain, and a tissue that gives the field and the medium of each label.
            labels: (depth, lateral, elevation) labels, centred on the imaging plane. Edges continue outward.
            photons: How many to launch, as one batch.
            seed: Another seed gives an independent estimate.
        """
        count = check_count("photons", photons, 1, MAX_PHOTONS)
        return self._simulate(scene, count, [np.random.SeedSequence(seed)], False, labels)

    def _simulate(
        self,
        scene: Scene,
        batch_photons: int,
        batch_seeds: list[np.random.SeedSequence],
        progress: bool,
        labels: ArrayLike | None = None,
    ) -> Light:
        volume = McxVolume(scene, labels)
        properties = [volume.properties(mua_per_mm) for mua_per_mm in scene.mua_per_mm]
        maps = len(batch_seeds), len(properties)
        # MCX reports nothing until it ends, so a long run is watched in steps.
        watched = min(_PROGRESS_STEPS // math.prod(maps), batch_photons // _MIN_STEP_PHOTONS)
        steps = max(watched if progress else 0, math.ceil(batch_photons / _MAX_STEP_PHOTONS))
        changes = [
            # A seed must be a Python int above zero, or MCX seeds from the clock.
            {"nphoton": math.ceil(batch_photons / steps), "seed": int(word >> 2) + 1, "prop": table}
            for batch_seed in batch_seeds
            for table in properties
            for word in batch_seed.generate_state(steps)
        ]
        tallies = run_mcx(self.backend, volume.settings, changes, volume.slice_weights)
        fluence = np.zeros((*maps, *scene.tissue.shape), dtype=np.float32)
        reflected, absorbed = np.zeros((2, *maps))
        pixel_mm, per_step = scene.tissue.pixel_mm, scene.emitters_inside()[1] / steps
        for run, tally in enumerate(
            tqdm(tallies, "MCX", len(changes), delay=1, leave=False, disable=not progress)
        ):
            where = divmod(run // steps, maps[1])
            fluence[where] += per_step / pixel_mm**2 * tally.in_slice[volume.field]
            in_label = per_step * pixel_mm * tally.in_label * properties[where[1]][:, 0]
            reflected[where] += in_label[volume.lid_labels].sum()
            absorbed[where] += in_label.sum()
        return Light(fluence, reflected.mean(axis=0), np.maximum(1 - absorbed.mean(axis=0), 0))
