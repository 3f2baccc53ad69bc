"""What every Monte Carlo engine takes and returns."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from genmc.optics import Domain, Probe, Tissue
from genmc.optics.checks import check_count
from genmc.optics.medium import MAX_MUA_PER_MM

MAX_PHOTONS = 1e13
MAX_RESULT_VALUES = 2**29  # 2 GB of maps


@dataclass(frozen=True, eq=False)
class Scene:
    """A tissue under a probe.

    Attributes:
        tissue: The imaging plane at one wavelength.
        probe: The light source.
        domain: Any walls, and the slice that is reported.
        mua_settings_per_mm: (setting, medium) absorption coefficients that replace the tissue's own, with
            media in the order of `tissue.media`. Each setting gets a map. None is the tissue as it is.
    """

    tissue: Tissue
    probe: Probe = field(default_factory=Probe)
    domain: Domain = field(default_factory=Domain)
    mua_settings_per_mm: NDArray[np.float64] | None = None

    def __post_init__(self) -> None:
        for name, kind in (("tissue", Tissue), ("probe", Probe), ("domain", Domain)):
            if not isinstance(getattr(self, name), kind):
                raise ValueError(
                    f"{name} must be a {kind.__name__}, not {type(getattr(self, name)).__name__}."
                )
        mua, media = self.mua_per_mm, len(self.tissue.media)
        if mua.ndim != 2 or len(mua) == 0 or mua.shape[1] != media:
            raise ValueError(f"mua_settings_per_mm must have shape (settings, {media}), not {mua.shape}.")
        if not np.all((mua >= 0) & (mua <= MAX_MUA_PER_MM)):
            raise ValueError(f"mua_settings_per_mm must be finite and within 0 to {MAX_MUA_PER_MM:g} per mm.")
        walls_mm = (self.domain.depth_mm, self.domain.lateral_mm)
        for axis, wall_mm, field_mm in zip(("deep", "wide"), walls_mm, self.tissue.field_mm, strict=True):
            if wall_mm is not None and field_mm > wall_mm + 1e-6:
                raise ValueError(f"The tissue is {field_mm:g} mm {axis}, but the domain only {wall_mm:g} mm.")
        self.emitters_inside()

    @property
    def mua_per_mm(self) -> NDArray[np.float64]:
        """(setting, medium) absorption of each map to make."""
        if self.mua_settings_per_mm is None:
            return self.tissue.table[None, :, 0]
        return np.asarray(self.mua_settings_per_mm, dtype=np.float64)

    def emitters_inside(self) -> tuple[NDArray[np.float64], float]:
        """Return the rows of `Probe.emitters` within the walls, and their share of the emitted energy.

        The light of the others is lost, as any light beyond an absorbing wall is.
        """
        emitters = self.probe.emitters()
        half_widths_mm = np.array([self.domain.lateral_mm or np.inf, self.domain.elevation_mm or np.inf]) / 2
        clearance_mm = half_widths_mm - np.abs(emitters[:, :2])
        half_size_mm = np.array(self.probe.emitter_size_mm) / 2
        inside = np.all(clearance_mm > -half_size_mm, axis=1)
        if not inside.any():
            raise ValueError("Every emitter of the probe lies outside the domain's walls. Widen the domain.")
        if np.any(clearance_mm[inside] < half_size_mm - 1e-9):
            raise ValueError("An emitter of the probe lies across a wall of the domain. Widen the domain.")
        return emitters[inside], float(inside.mean())


@dataclass(frozen=True, eq=False)
class Light:
    """Where the light went, for each unit of emitted energy.

    Attributes:
        batches: (batch, setting, depth, lateral) independent estimates of fluence in 1/mm².
        reflected: (setting,) energy lost through the transducer face.
        transmitted: (setting,) energy lost through any other wall, or to infinity.
    """

    batches: NDArray[np.float32]
    reflected: NDArray[np.float64]
    transmitted: NDArray[np.float64]

    @property
    def fluence(self) -> NDArray[np.float32]:
        """(setting, depth, lateral) mean over the batches, in 1/mm²."""
        return self.batches.mean(axis=0, dtype=np.float64).astype(np.float32)

    @property
    def standard_error(self) -> NDArray[np.float32]:
        """(setting, depth, lateral) standard error of `fluence`, from the spread of the batches."""
        if len(self.batches) < 2:
            raise ValueError("A standard error needs a run of at least 2 batches; 16 give a steady one.")
        return self.batches.std(axis=0, ddof=1) / np.float32(np.sqrt(len(self.batches)))


class Engine(ABC):
    """A Monte Carlo solver. Subclasses are frozen dataclasses of their settings."""

    def run(
        self, scene: Scene, photons: float, seed: int = 0, batches: int = 1, progress: bool = False
    ) -> Light:
        """Simulate `photons` in all, shared equally between independent `batches`.

        With `progress`, a run that takes over a second shows the time left.
        """
        photons = check_count("photons", photons, 1, MAX_PHOTONS)
        batches = check_count("batches", batches, 1, photons)
        seed = check_count("seed", seed, 0, 2**64)
        values = batches * len(scene.mua_per_mm) * scene.tissue.labels.size
        if values > MAX_RESULT_VALUES:
            raise ValueError(
                f"The maps would hold {values:.2g} values, past the limit of {MAX_RESULT_VALUES:.2g}. "
                "Use fewer batches, absorption settings or pixels."
            )
        return self._simulate(
            scene, -(-photons // batches), np.random.SeedSequence(seed).spawn(batches), progress
        )

    def check_available(self) -> None:  # noqa: B027
        """Raise ValueError, saying what to do instead, if this machine cannot run the engine."""

    @abstractmethod
    def _simulate(
        self, scene: Scene, batch_photons: int, batch_seeds: list[np.random.SeedSequence], progress: bool
    ) -> Light:
        """Simulate one batch for each seed."""
