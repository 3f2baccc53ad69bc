"""The sources of training anatomy that a dataset can name. Their fields are their settings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from genmc.anatomy import families
from genmc.anatomy.model import Anatomy
from genmc.anatomy.shapes import log_uniform
from genmc.anatomy.skin import Layers
from genmc.optics.checks import check_count, check_number
from genmc.optics.recipes import Role
from genmc.optics.tissue import MAX_FIELD_MM, MAX_SIDE_PIXELS, check_pixel

T = TypeVar("T")


class Drawn(NamedTuple):
    """An anatomy, the name of its family, and an id that it shares with any others of the same origin."""

    anatomy: Anatomy
    family: str
    anatomy_id: int


class Source(Protocol):
    """Anatomies by number."""

    def draw(self, rng: np.random.Generator, number: int) -> Drawn:
        """Return one anatomy, which depends on nothing but the arguments and the settings."""


def _check_pair(name: str, pair: Sequence[float], low: float, high: float) -> None:
    """Raise ValueError unless `pair` is two numbers within the limits."""
    if np.shape(pair) != (2,):
        raise ValueError(f"{name} must be two numbers, such as [{low:g}, {high:g}], not {pair!r}.")
    for value in pair:
        check_number(name, value, low, high)


@dataclass(frozen=True)
class OnGrid:
    """A source whose anatomies all have one (depth, lateral) field and one pitch."""

    field_mm: Sequence[float]
    pixel_mm: float

    def __post_init__(self) -> None:
        _check_pair("anatomy.field_mm", self.field_mm, 1, MAX_FIELD_MM)
        check_pixel(self.pixel_mm)
        _check_pair("anatomy.field_mm over anatomy.pixel_mm", self.shape, 8, MAX_SIDE_PIXELS)

    @property
    def shape(self) -> tuple[int, int]:
        """Pixels in (depth, lateral)."""
        return round(self.field_mm[0] / self.pixel_mm), round(self.field_mm[1] / self.pixel_mm)


@dataclass(frozen=True)
class UnderGel(OnGrid):
    """A source whose anatomies touch the probe, or stand off from it by a uniform draw."""

    max_standoff_mm: float
    contact_share: float

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("anatomy.max_standoff_mm", self.max_standoff_mm, 0, MAX_FIELD_MM)
        check_number("anatomy.contact_share", self.contact_share, 0, 1)

    def standoff_mm(self, rng: np.random.Generator) -> float:
        """Draw the depth of the gel."""
        return 0.0 if rng.random() < self.contact_share else rng.uniform(0, self.max_standoff_mm)


@dataclass(frozen=True)
class PaperLayers(UnderGel):
    """The paper's two-layer (in contact) and three-layer models."""

    def draw(self, rng: np.random.Generator, number: int) -> Drawn:
        """Draw one anatomy."""
        standoff_mm = self.standoff_mm(rng)
        anatomy = families.paper_layers(rng, self.shape, self.pixel_mm, standoff_mm)
        return Drawn(anatomy, "three_layer" if standoff_mm else "two_layer", number)


@dataclass(frozen=True)
class Limbs(UnderGel):
    """Epidermis, dermis, fat and muscle, with up to `max_vessels` vessels and at least one if any."""

    max_vessels: int

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("anatomy.max_vessels", self.max_vessels, 0, 1000)

    def draw(self, rng: np.random.Generator, number: int) -> Drawn:
        """Draw one anatomy."""
        standoff_mm = self.standoff_mm(rng) or -log_uniform(rng, 0.3, 10)
        anatomy = families.limb(rng, self.shape, self.pixel_mm, standoff_mm, families.limb_layers(rng))
        if not self.max_vessels:
            return Drawn(anatomy, "layered", number)
        count = int(rng.integers(self.max_vessels)) + 1
        return Drawn(families.with_vessels(rng, anatomy, count), "vessels", number)


# Each value with its probability. Every pitch divides every side, which the network takes as it is.
_SIDES_MM = {25.6: 0.6, 35.2: 0.25, 48.0: 0.15}
_PITCHES_MM = {
    0.1: 0.5,
    0.05: 0.03,
    0.2 / 3: 0.08,
    0.08: 0.08,
    0.4 / 3: 0.08,
    0.16: 0.09,
    0.2: 0.1,
    0.4: 0.04,
}
_FAMILIES = {"paper": 0.1, "limb": 0.64, "round": 0.16, "phantom": 0.1}
_SMALLEST_FIELD_MM = 9.0
_MAX_STANDOFF_MM = 22.0


@dataclass(frozen=True)
class Wide:
    """Every training family, on fields from 9 to 48 mm a side and pitches from 0.05 to 0.4 mm."""

    def draw(self, rng: np.random.Generator, number: int) -> Drawn:
        """Draw one anatomy. Some are a smaller field, padded with their edge pixels as the surrogate does."""
        pixel_mm = _choose(rng, _PITCHES_MM)
        rows, columns = (round(_choose(rng, _SIDES_MM) / pixel_mm) for _ in range(2))
        spare = np.zeros(2, int)
        if rng.random() < 0.25:
            spare = (rng.random(2) * (np.array([rows, columns]) - _SMALLEST_FIELD_MM / pixel_mm)).astype(int)
        below, beside = int(spare[0]), int(spare[1]) // 2
        anatomy, family = self._unpadded(rng, (rows - below, columns - 2 * beside), pixel_mm)
        if below or beside:
            anatomy = replace(anatomy, labels=np.pad(anatomy.labels, ((0, below), (beside, beside)), "edge"))
        return Drawn(anatomy, family, number)

    def _unpadded(
        self, rng: np.random.Generator, shape: tuple[int, int], pixel_mm: float
    ) -> tuple[Anatomy, str]:
        family = _choose(rng, _FAMILIES)
        standoff_mm = _MAX_STANDOFF_MM * rng.random() ** 1.5
        if rng.random() < 0.22:
            standoff_mm = -log_uniform(rng, 0.1, 3 if family == "round" else 15)
        if family == "paper":
            return families.paper_layers(rng, shape, pixel_mm, max(standoff_mm, 0)), family
        if family == "phantom":
            outline = families.limb if rng.random() < 0.85 else families.round_limb
            block = outline(rng, shape, pixel_mm, standoff_mm, Layers(0, beneath=Role.INTRALIPID))
            return families.with_tubes(rng, block, int(rng.integers(9))), family
        outline = families.limb if family == "limb" else families.round_limb
        anatomy = outline(rng, shape, pixel_mm, standoff_mm, families.any_layers(rng))
        if rng.random() < 0.2:
            anatomy = families.as_if_hand_drawn(rng, anatomy)
        if rng.random() < 0.35:
            return anatomy, family
        return families.with_vessels(rng, anatomy, int(log_uniform(rng, 1, 25))), f"{family}_vessels"


def _choose(rng: np.random.Generator, odds: dict[T, float]) -> T:
    return list(odds)[rng.choice(len(odds), p=list(odds.values()))]
