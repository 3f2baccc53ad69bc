"""Anatomy from a folder of masks that users drew."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from genmc.anatomy.model import Anatomy
from genmc.anatomy.skin import Layers, from_mask
from genmc.anatomy.sources import Drawn, OnGrid
from genmc.io.arrays import has_keys
from genmc.io.images import Layout, read_images
from genmc.io.masks import read_mask
from genmc.io.pictures import PICTURE_SUFFIXES
from genmc.io.plausibility import check_anatomy
from genmc.optics.recipes import Role

_HINT = "Settings of the files go in anatomy.layout, and roles in '+anatomy.roles={0: gel, 1: skin}'."


@dataclass(frozen=True)
class MaskFolder(OnGrid):
    """Each mask under a folder in turn, cut or continued to the field and mirrored at random.

    A volume gives a random slice each time. All that comes from one file counts as one anatomy.

    Attributes:
        folder: Searched with its subfolders, but for hidden ones.
        roles: The role of each label, by number, colour ("#rrggbb") or name in the file.
        layout: What the files leave open, as the fields of `genmc.io.images.Layout`.
        skin_layers: As in `Layers`.
        checksum: Of the files, in place of their path, so that edited masks never mix into a dataset.
        file_count: How many different anatomies there are.
    """

    folder: str
    roles: Mapping[Any, str]
    layout: Mapping[str, Any]
    skin_layers: int
    checksum: str = field(init=False)
    file_count: int = field(init=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.layout, Mapping) or not isinstance(self.roles, Mapping):
            raise ValueError(f"anatomy.layout and anatomy.roles must be mappings. {_HINT}")
        if unknown := set(self.layout) - {known.name for known in fields(Layout)}:
            raise ValueError(f"anatomy.layout has no setting {unknown.pop()!r}. See conf/anatomy/masks.yaml.")
        if not self.files:
            raise ValueError(
                f"There are no masks in {self._root}. Give anatomy.folder, with files that "
                f"end in {', '.join(PICTURE_SUFFIXES)}."
            )
        if self.layout.get("key") is not None and not any(map(has_keys, self.files)):
            raise ValueError(
                f"anatomy.layout.key has no effect: no mask in {self._root} has named arrays. Leave it out."
            )
        digest = hashlib.sha256()
        for number, path in enumerate(self.files):
            try:
                self.draw(np.random.default_rng(0), number)  # A bad file stops the run before it starts.
            except ValueError as error:
                raise ValueError(f"{error} {_HINT}") from None
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        object.__setattr__(self, "checksum", digest.hexdigest())
        object.__setattr__(self, "file_count", len(self.files))

    @cached_property
    def files(self) -> list[Path]:
        """The masks, in the order of their paths."""
        found = (path for path in self._root.rglob("*") if path.name.lower().endswith(PICTURE_SUFFIXES))
        # Hidden folders hold copies, which would put one anatomy on both sides of a split.
        return sorted(
            path
            for path in found
            if path.is_file() and not any(part.startswith(".") for part in path.relative_to(self._root).parts)
        )

    @property
    def _root(self) -> Path:
        return Path(str(self.folder)).expanduser().absolute()

    def draw(self, rng: np.random.Generator, number: int) -> Drawn:
        """Read one anatomy."""
        position = number % len(self.files)
        path, layout = self.files[position], dict(self.layout)
        if layout.get("frame") is None:
            layout["frame"] = int(rng.integers(len(read_images(path, **layout).frames)))
        mask = read_mask(path, **layout)
        roles = {label: Role(role) for label, role in mask.assign(self.roles).items()}
        check_anatomy(path, mask.labels, roles)
        anatomy = Anatomy(mask.labels, roles, mask.pixel_mm)
        # An epidermis that we add is painted on the final grid, and one that was drawn is carried over to it.
        anatomy = anatomy.resampled(self.shape, self.pixel_mm)
        if Role.EPIDERMIS not in anatomy.roles.values():
            anatomy = from_mask(anatomy.labels, anatomy.roles, self.pixel_mm, Layers(self.skin_layers))
        if rng.random() < 0.5:
            anatomy = replace(anatomy, labels=anatomy.labels[:, ::-1])
        return Drawn(anatomy, "masks", position)
