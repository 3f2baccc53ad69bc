"""A label map whose labels are roles, such as gel, epidermis or vein."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genmc.optics import Medium, Tissue
from genmc.optics.checks import check_number
from genmc.optics.recipes import EPIDERMIS_MM, SKIN_MM, Change, Role, medium, mix
from genmc.optics.resampling import resample
from genmc.optics.tissue import check_labels, check_pixel, index_labels

Changes = Mapping[Any, Change | Medium]
"""Departures from the recipes, or measured media in their place, by `Role` or by label."""

SKIN_ROLES = (Role.SKIN, Role.EPIDERMIS, Role.DERMIS)
BULK_ROLES = (Role.FAT, Role.MUSCLE, Role.SOFT_TISSUE)
VESSEL_ROLES = (Role.ARTERY, Role.VEIN)


@dataclass(frozen=True, eq=False)
class Anatomy:
    """What an imaging plane is made of, at no wavelength in particular.

    Attributes:
        labels: (depth, lateral) whole numbers. Row 0 starts at the transducer face.
        roles: The role of each label, 0 included. Labels that no pixel has are dropped.
        pixel_mm: Side of the square pixels.
        epidermis_shares: For `Role.EPIDERMIS` and `Role.SKIN`, how much of such a pixel is truly epidermis;
            the rest is dermis. So a layer that is drawn too thick, or with a share above 1 a little too
            thin, keeps its absorption times thickness.
    """

    labels: NDArray[np.integer]
    roles: Mapping[int, Role]
    pixel_mm: float
    epidermis_shares: Mapping[Role, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        labels = check_labels(self.labels)
        used, _ = index_labels(labels)
        if missing := [label for label in used if label not in self.roles]:
            raise ValueError(f"Labels {missing} have no role. Give each one of: {', '.join(Role)}.")
        shares = {Role.EPIDERMIS: 1.0, Role.SKIN: EPIDERMIS_MM / SKIN_MM, **self.epidermis_shares}
        checked = {
            "labels": labels,
            "roles": {label: Role(self.roles[label]) for label in used},
            "pixel_mm": check_pixel(self.pixel_mm),
            "epidermis_shares": {
                role: check_number("epidermis_shares", s, 0, 2) for role, s in shares.items()
            },
        }
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    @property
    def shape(self) -> tuple[int, int]:
        """Pixels in (depth, lateral)."""
        return self.labels.shape[0], self.labels.shape[1]

    def mask(self, *roles: Role) -> NDArray[np.bool_]:
        """Return the (depth, lateral) pixels that have any of these roles."""
        return np.isin(self.labels, [label for label, role in self.roles.items() if role in roles])

    def tissue(
        self, wavelength_nm: float, skin_type: int | str | None = None, changes: Changes | None = None
    ) -> Tissue:
        """Return the optical properties at one wavelength. `media` describes the arguments."""
        return Tissue(self.labels, self.media(wavelength_nm, skin_type, changes), self.pixel_mm)

    def media(
        self, wavelength_nm: float, skin_type: int | str | None = None, changes: Changes | None = None
    ) -> dict[int, Medium]:
        """Return the medium of each label.

        Args:
            wavelength_nm: From 650 to 1000.
            skin_type: Fitzpatrick type, 1 to 6 or "I" to "VI". Needed where there is melanin.
            changes: A `Change` or a measured `Medium` for a label or a role. A label's own comes first, and
                that of `Role.SKIN` also serves epidermis and dermis.
        """
        given = {Role(key) if isinstance(key, str) else key: value for key, value in (changes or {}).items()}
        if wrong := [key for key, value in given.items() if not isinstance(value, Change | Medium)]:
            raise ValueError(f"The change for {wrong[0]} must be a Change or a Medium.")

        def pure(role: Role, label: int | None) -> Medium:
            keys = (label, role, Role.SKIN if role in SKIN_ROLES else None)
            change = next((given[key] for key in keys if key in given), None)
            return change if isinstance(change, Medium) else medium(role, wavelength_nm, skin_type, change)

        def drawn(role: Role, label: int) -> Medium:
            if role not in self.epidermis_shares:
                return pure(role, label)
            dermis = pure(Role.DERMIS, label if role is Role.SKIN else None)
            return mix(pure(Role.EPIDERMIS, label), dermis, share=self.epidermis_shares[role])

        return {label: drawn(role, label) for label, role in self.roles.items()}

    def painted(self, region: NDArray[np.bool_], role: Role, label: int | None = None) -> "Anatomy":
        """Return a copy in which a (depth, lateral) region has its own label, by default the next free."""
        label = max(self.roles) + 1 if label is None else label
        return replace(self, labels=np.where(region, label, self.labels), roles={**self.roles, label: role})

    def resampled(self, shape: tuple[int, int], pixel_mm: float) -> "Anatomy":
        """Return the anatomy on another grid with the same face and centre. Edge pixels continue.

        Each pixel takes the label that covers most of it. The epidermis, which may be thinner than a pixel,
        takes every pixel that it touches and is diluted to match.
        """
        used = np.array(list(self.roles))
        cover = np.stack([resample(self.labels == label, self.pixel_mm, shape, pixel_mm) for label in used])
        thin = np.array([role is Role.EPIDERMIS for role in self.roles.values()])
        epidermis = cover[thin].sum(axis=0)
        shares = dict(self.epidermis_shares)
        if (touched := epidermis > 1e-3).any():
            shares[Role.EPIDERMIS] *= min(float(epidermis.sum() / touched.sum()), 1.0)
            cover[~thin] *= ~touched
        return Anatomy(used[cover.argmax(axis=0)], self.roles, pixel_mm, shares)
