"""A dataset's settings, checked, and the case that each number stands for."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any

import numpy as np

from genmc.anatomy.mask_folder import MaskFolder
from genmc.anatomy.sources import Drawn, Limbs, PaperLayers, Source, Wide
from genmc.anatomy.unseen import HeldOut, Sites
from genmc.datasets.case import STORAGES, Case, pack
from genmc.datasets.optics import OPTICS, Optics
from genmc.io.probes import PROBES
from genmc.optics import PAPER_BOX, Domain, Medium, Probe, Tissue
from genmc.optics.checks import build, check_choice, check_count, check_flag
from genmc.optics.spectra import check_wavelengths
from genmc.transport import BuiltinEngine, CudaEngine, Engine, Scene
from genmc.transport.engine import MAX_PHOTONS
from genmc.transport.mcx import McxEngine

MAX_ANATOMIES = 1_000_000
MAX_SETTINGS = 256
_OTHER_DATA_KEYS = ("domain", "name", "path", "workers", "unfinished")

SOURCES = {
    "paper": PaperLayers,
    "limbs": Limbs,
    "wide": Wide,
    "masks": MaskFolder,
    "heldout": HeldOut,
    "sites": Sites,
}
DOMAINS: Mapping[str, Callable[..., Domain]] = {"custom": Domain, "paper_box": lambda: PAPER_BOX}
ENGINES = {"builtin": BuiltinEngine, "cuda": CudaEngine, "mcx": McxEngine}


@dataclass(frozen=True)
class Sizes:
    """The keys of a `data` config that shape the maps. conf/data/layered.yaml describes them."""

    seed: int
    test_only: bool
    anatomies: int
    settings: int
    photons: int
    batches: int
    optics: str
    wavelengths_nm: tuple[float, ...] | None
    storage: str

    def __post_init__(self) -> None:
        limits = {
            "seed": (0, 2**63),
            "anatomies": (1, MAX_ANATOMIES),
            "settings": (1, MAX_SETTINGS),
            "photons": (1, MAX_PHOTONS),
            "batches": (1, 1024),
        }
        for name, (low, high) in limits.items():
            object.__setattr__(self, name, check_count(f"data.{name}", getattr(self, name), low, high))
        check_count("data.batches", self.batches, 1, self.photons, "Each batch needs a photon.")
        check_flag("data.test_only", self.test_only)
        check_choice("data.optics", self.optics, OPTICS)
        check_choice("data.storage", self.storage, STORAGES)
        if self.wavelengths_nm is not None:
            wavelengths_nm = tuple(np.unique(check_wavelengths(self.wavelengths_nm)).tolist())
            check_count("The number of data.wavelengths_nm", len(wavelengths_nm), 1, 9)
            if self.optics in ("ranges", "mixed"):
                raise ValueError(
                    f"data.optics={self.optics} has no wavelength. Set data.wavelengths_nm=null."
                )
            object.__setattr__(self, "wavelengths_nm", wavelengths_nm)


class Recipe:
    """Everything that decides a dataset's content.

    Args:
        config: Plain "data", "anatomy", "engine" and "probe" mappings, as the config groups give them.
    """

    def __init__(self, config: Mapping[str, Any]) -> None:
        data = config["data"]
        if "photons" not in data:
            raise ValueError(f"data={data['name']} reads existing files, so there is nothing to simulate.")
        shaping = [field.name for field in fields(Sizes)]
        for key in data:  # A preset's mistyped key is merged in without a word.
            check_choice("A key of data", key, [*shaping, *_OTHER_DATA_KEYS])
        self.sizes = Sizes(**{key: data[key] for key in shaping})
        self.probe: Probe = build("probe", config["probe"], PROBES)
        self.domain: Domain = build("data.domain", data["domain"], DOMAINS)
        self.engine = build_engine(config["engine"])
        self.source: Source = build("anatomy", config["anatomy"], SOURCES)
        self._kinds = {group: config[group]["kind"] for group in ("anatomy", "engine")}
        self._wavelengths_nm = self.sizes.wavelengths_nm or (None,)
        self.cases = self.sizes.anatomies * len(self._wavelengths_nm)

    def describe(self) -> dict[str, Any]:
        """Return the resolved settings, without those that change no map, such as threads and paths."""
        described = {"data": asdict(self.sizes), "probe": asdict(self.probe), "domain": asdict(self.domain)}
        parts: dict[str, Any] = {"anatomy": self.source, "engine": self.engine}
        for group, part in parts.items():
            settings = {key: value for key, value in asdict(part).items() if key not in ("threads", "folder")}
            described[group] = {"kind": self._kinds[group], **settings}
        return described

    def draw(self, number: int) -> tuple[Drawn, Optics, Scene]:
        """Draw a case's anatomy and optics. Its other wavelengths get the same anatomy and people."""
        anatomy_number, position = divmod(number, len(self._wavelengths_nm))
        rng = np.random.default_rng([anatomy_number, self.sizes.seed])
        drawn = self.source.draw(rng, anatomy_number)
        anatomy, sizes = drawn.anatomy, self.sizes
        optics = OPTICS[sizes.optics](rng, anatomy, sizes.settings, self._wavelengths_nm[position])
        media = {label: Medium(*row) for label, row in zip(anatomy.roles, optics.tables[0], strict=True)}
        tissue = Tissue(anatomy.labels, media, anatomy.pixel_mm)
        return drawn, optics, Scene(tissue, self.probe, self.domain, optics.tables[..., 0])

    def simulate(self, number: int, progress: bool = False) -> Case:
        """Return a case. It depends on the settings and its number alone, never on what ran before it."""
        drawn, optics, scene = self.draw(number)
        # By wavelength rather than position, so that adding a wavelength changes no other's photons.
        key = [number // len(self._wavelengths_nm), round(1000 * (optics.wavelength_nm or 0)) + 1]
        seed = int(np.random.SeedSequence(self.sizes.seed, spawn_key=key).generate_state(1, np.uint64)[0])
        light = self.engine.run(scene, self.sizes.photons, seed, self.sizes.batches, progress)
        return Case(
            index=scene.tissue.index,
            stored=pack(light.batches, self.sizes.storage),
            pixel_mm=scene.tissue.pixel_mm,
            roles=dict(enumerate(drawn.anatomy.roles.values())),
            family=drawn.family,
            anatomy_id=drawn.anatomy_id,
            **optics._asdict(),
        )


def build_engine(node: Mapping[str, Any]) -> Engine:
    """Return the engine of an `engine` config."""
    return build("engine", node, ENGINES)
