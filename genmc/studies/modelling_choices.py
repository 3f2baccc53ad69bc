"""What each assumption about tissue, volume, scale and probe does to a vein's sO2, simulated."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from genmc.anatomy import Layers
from genmc.io.probes import read_probe
from genmc.networks.scales import encode
from genmc.optics import PAPER_BOX, Domain, Probe, Tissue
from genmc.optics.recipes import SKIN_TYPES
from genmc.oximetry import PIXEL_MM, Images, Measurement, Outlines, Result, TissueModel
from genmc.oximetry.lighting import ModelledScan
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Numbers, Table
from genmc.scanner import WAVELENGTHS_NM, Specimen, flat_subject
from genmc.scanner.specimen import FIRST_INCLUSION_LABEL, LATERALS_MM
from genmc.studies.scans import ScanStudy
from genmc.studies.scoring import group
from genmc.studies.study import Materials
from genmc.transport import Engine, Scene


@dataclass(frozen=True)
class Choice:
    """What the analysis assumes, and `true_domain` for the light that was really there."""

    layers: Layers = field(default_factory=Layers)
    skin_type_error: int = 0
    domain: Domain = field(default_factory=Domain)
    scale: str = "absolute"
    probe: Probe | None = None
    seed: int = 1
    true_domain: Domain = field(default_factory=Domain)


class Request(NamedTuple):
    """One Monte Carlo map to make."""

    tissue: Tissue
    probe: Probe
    domain: Domain
    seed: int


@dataclass(frozen=True)
class ModellingChoices(ScanStudy):
    """Veins under flat skin of each type, compensated by Monte Carlo under one changed assumption at a time.

    Attributes:
        depths_mm: Of the veins under the skin.
        face_reflectance: Of the probe face in the row that has one reflect.
    """

    depths_mm: Sequence[float]
    face_reflectance: float

    def __post_init__(self) -> None:
        super().__post_init__()
        # Built only to refuse bad settings before any long work.
        flat_subject(1, self.depths_mm)
        self._choices()
        if self.field_mm[0] > PAPER_BOX.depth_mm or self.field_mm[1] > PAPER_BOX.lateral_mm:  # type: ignore[operator]
            raise ValueError("field_mm must fit into the paper's volume, as [25.6,25.6] does.")

    def _choices(self) -> dict[str, Choice]:
        return {
            "Defaults, less the truth": Choice(),
            "Skin as one layer": Choice(Layers(skin_layers=1)),
            "The paper's walls": Choice(domain=replace(PAPER_BOX, slice_mm=Domain.slice_mm)),
            "Each map over its maximum": Choice(scale="relative"),
            "Bars 1.25 mm apart": Choice(probe=read_probe("paper")),
            "Skin one type too light": Choice(skin_type_error=-1),
            "Skin one type too dark": Choice(skin_type_error=1),
            "Skin 0.5 mm too thin": Choice(Layers(skin_mm=Layers.skin_mm - 0.5)),
            "Skin 0.5 mm too thick": Choice(Layers(skin_mm=Layers.skin_mm + 0.5)),
            f"The face really reflects {100 * self.face_reflectance:g} %": Choice(
                true_domain=Domain(face_reflectance=self.face_reflectance)
            ),
            "Another Monte Carlo seed": Choice(seed=2),
        }

    def run(self, materials: Materials, results: Results) -> None:
        """Add the table `modelling_choices`."""
        probe, choices = materials.probe, self._choices()
        subjects = {kind: flat_subject(kind, self.depths_mm) for kind in range(1, len(SKIN_TYPES) + 1)}
        true_domains = {choice.true_domain for choice in choices.values()}
        measurements = self._measure(subjects, true_domains, probe, materials.engine)
        # The model's veins hold their true sO2, so that all the maps can be made at once.
        truth = np.array([vein.so2 for vein in subjects[1].inclusions])
        analyses = {
            (name, kind): ModelledScan(
                measurements[choice.true_domain, kind], TissueModel(assumed, choice.layers)
            )
            for name, choice in choices.items()
            for kind in subjects
            if (assumed := kind + choice.skin_type_error) in subjects
        }
        requests = [
            Request(tissue, choices[name].probe or probe, choices[name].domain, choices[name].seed)
            for (name, _), modelled in analyses.items()
            for tissue in modelled.tissues(truth)[0]
        ]
        maps = iter(shared_fluence(requests, materials.engine, self.reference_photons))

        rows: dict[str, dict[str, Cell]] = {name: {"Choice": name} for name in choices}
        defaults: dict[int, NDArray[np.float64]] = {}
        for (name, kind), modelled in analyses.items():
            so2 = _read(modelled, [encode(next(maps), choices[name].scale) for _ in WAVELENGTHS_NM], truth)
            points = 100 * (so2 - defaults.get(kind, truth))
            defaults.setdefault(kind, so2)  # The first choice is the defaults.
            parts = {
                f"at {depth:g} mm": float(value) for depth, value in zip(self.depths_mm, points, strict=True)
            }
            rows[name][f"Type {SKIN_TYPES[kind - 1]}"] = Numbers(parts, "+.1f")
        depths = " / ".join(f"{depth_mm:g}" for depth_mm in self.depths_mm)
        title = f"Change in a simulated vein's sO2, in points, at {depths} mm under the skin"
        note = "Each row after the first is less the reading with the defaults."
        results.add_table("modelling_choices", Table(title, list(rows.values()), note))

    def _measure(
        self, subjects: dict[int, Specimen], domains: set[Domain], probe: Probe, engine: Engine
    ) -> dict[tuple[Domain, int], Measurement]:
        """Scan each subject in each true domain. The outlines are given, so that all have one geometry."""
        keys = [(domain, kind) for domain in domains for kind in subjects]
        requests = [
            Request(tissue, probe, domain, 0) for domain, kind in keys for tissue in subjects[kind].tissues()
        ]
        maps = np.stack(shared_fluence(requests, engine, self.photons))
        labels, surface_mm = subjects[1].anatomy.labels, subjects[1].surface_mm
        veins = Images((labels * (labels >= FIRST_INCLUSION_LABEL))[None], (PIXEL_MM, PIXEL_MM))
        outlines = Outlines([np.stack([LATERALS_MM, surface_mm], axis=1)], vessels=veins)
        return {
            key: self.scan(subjects[key[1]], light, outlines=outlines)
            for key, light in zip(keys, np.split(maps, len(keys)), strict=True)
        }


def _read(modelled: ModelledScan, light: Sequence[NDArray], filling: NDArray) -> NDArray[np.float64]:
    """Return the unclipped sO2 of each outlined vein, compensated with a map for each wavelength."""
    lighting, no_intervals = modelled.shine(lambda _: light, filling), np.full(len(filling), np.nan)
    result = Result(modelled.measurement, modelled.model, lighting, no_intervals, clip=False)
    return np.array([reading.so2 for reading in result.readings])


def shared_fluence(requests: Sequence[Request], engine: Engine, photons: float) -> list[NDArray[np.float32]]:
    """Return each request's map. Those that differ only in absorption share one run's photons."""

    def paths(position: int) -> tuple[object, ...]:
        tissue, *rest = requests[position]
        return tissue.shape, tissue.pixel_mm, tissue.index.tobytes(), tissue.table[:, 1:].tobytes(), *rest

    maps: dict[int, NDArray[np.float32]] = {}
    for positions in tqdm(group(range(len(requests)), paths).values(), "Monte Carlo", delay=1, leave=False):
        tissue, probe, domain, seed = requests[positions[0]]
        mua_per_mm = np.array([requests[position].tissue.table[:, 0] for position in positions])
        light = engine.run(Scene(tissue, probe, domain, mua_per_mm), photons, seed)
        maps.update(zip(positions, light.fluence, strict=True))
    return [maps[position] for position in range(len(requests))]
