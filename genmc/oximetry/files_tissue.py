"""From what a request says of the tissue to drawn outlines and a tissue model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from genmc.anatomy import Anatomy, Layers, Role, from_mask
from genmc.anatomy.model import BULK_ROLES, SKIN_ROLES
from genmc.io.images import Layout
from genmc.io.masks import Mask, read_mask
from genmc.io.measurements import read_properties, read_skin_lines, read_spectra
from genmc.io.pictures import COLOUR_FLAG
from genmc.io.plausibility import check_anatomy, check_regions
from genmc.io.requests import ScanRequest, TissueRequest, UnmixingRequest
from genmc.io.settings import given
from genmc.optics import Medium
from genmc.optics.checks import check_choice
from genmc.oximetry import HAEMOGLOBIN, SULFATES, Images, Outlines, Spectra, TissueModel
from genmc.oximetry.outlines import FILLED_ROLES

_BACKGROUNDS = (*BULK_ROLES, Role.DERMIS, Role.INTRALIPID)


def read_drawn(path: Path, layout: Layout, tissue: TissueRequest) -> Anatomy:
    """Read a mask as it was drawn, and give its labels their roles."""
    mask = read_mask(path, **given(layout))
    hint = f"Write label=role, with roles from {', '.join(Role)}."
    roles = {label: Role(role) for label, role in mask.assign(dict(tissue.roles), hint).items()}
    check_anatomy(path, mask.labels, roles)
    return Anatomy(mask.labels, roles, mask.pixel_mm)


def with_skin(drawn: Anatomy, tissue: TissueRequest, unmixing: UnmixingRequest) -> Anatomy:
    """Return a drawn mask with its skin made optically right."""
    return from_mask(drawn.labels, drawn.roles, drawn.pixel_mm, _layers(tissue, unmixing)[0])


def read_outlines(request: ScanRequest, drawn: Anatomy | None, vessels: Mask | None) -> Outlines:
    """Return any skin lines that a request names, with its `drawn` mask and the regions of its `vessels`."""
    outlines = Outlines(read_skin_lines(request.skin_line)) if request.skin_line else Outlines()
    if drawn:
        outlines = replace(outlines, anatomy=with_skin(drawn, request.tissue, request.unmixing))
    if vessels:
        outlines = replace(outlines, vessels=_regions(vessels, request.vessel_labels))
    return outlines


def read_measured(
    tissue: TissueRequest, wavelengths_nm: Sequence[float], present: Iterable[Role]
) -> dict[Role, dict[float, Medium]]:
    """Read any measured properties, and refuse those of a role that would play no part."""
    measured = read_properties(tissue.properties, wavelengths_nm) if tissue.properties else {}
    roles = set(present)
    roles |= set(SKIN_ROLES) if roles & set(SKIN_ROLES) else set()
    if unused := [role for role in measured if role not in roles]:
        raise ValueError(
            f"{tissue.properties} gives {', '.join(unused)}, but this tissue takes values only for "
            f"{', '.join(sorted(roles))}. Rename or remove those rows."
        )
    return measured


def read_tissue_model(
    request: ScanRequest, wavelengths_nm: Sequence[float], outlines: Outlines
) -> TissueModel:
    """Return what a request assumes or has measured of the tissue."""
    tissue, unmixing = request.tissue, request.unmixing
    layers = _layers(tissue, unmixing)
    present = {Role.GEL, layers[0].beneath, *(SKIN_ROLES if layers[0].skin_layers else ())}
    if outlines.anatomy:
        present = set(outlines.anatomy.roles.values()) - set(FILLED_ROLES)
    return TissueModel(
        skin_type=tissue.skin_type,
        layers=layers,
        spectra=_spectra(unmixing),
        measured=read_measured(tissue, wavelengths_nm, present),
        **given(unmixing, "model_vessels"),
    )


def _layers(tissue: TissueRequest, unmixing: UnmixingRequest) -> list[Layers]:
    layers = Layers(beneath=Role(unmixing.background)) if unmixing.background else Layers()
    check_choice("`background`", layers.beneath.value, _BACKGROUNDS)
    if layers.beneath is Role.INTRALIPID:
        layers = replace(layers, skin_layers=0)
    elif tissue.layered_skin is not None:
        layers = replace(layers, skin_layers=2 if tissue.layered_skin else 1)
    return [replace(layers, skin_mm=skin_mm) for skin_mm in unmixing.skin_mm or [layers.skin_mm]]


def _regions(mask: Mask, labels: Sequence[str]) -> Images:
    named = mask.lookup(dict.fromkeys(labels))
    chosen = np.isin(mask.labels, list(named)) if labels else mask.labels != 0
    if not chosen.any():
        raise ValueError(f"{mask.path} has no vessel in it. Check `vessel_labels`, or leave out `vessels`.")
    regions = np.where(chosen, mask.labels, 0)
    if not 0 < regions[chosen].min() <= regions.max() < COLOUR_FLAG:
        # A region is named by its number, which a colour has not.
        regions[chosen] = 1 + np.unique_inverse(regions[chosen]).inverse_indices
    check_regions(mask.path, regions)
    return Images(regions[None], (mask.pixel_mm, mask.pixel_mm))


def _spectra(unmixing: UnmixingRequest) -> Spectra:
    if not isinstance(unmixing.spectra, Path):
        return SULFATES if unmixing.spectra == "sulfates" else HAEMOGLOBIN
    first, second = read_spectra(unmixing.spectra, unmixing.spectra_columns)
    if unmixing.spectra_unit is None and unmixing.model_vessels is not False:
        raise ValueError(
            f"Give `spectra_unit`, if {unmixing.spectra} holds the absorption of a vessel filled with either "
            "absorber. If it is on another scale, turn off `model_vessels`."
        )
    absorption = np.stack([first[:, 1], second[:, 1]]) / (10 if unmixing.spectra_unit == "per-cm" else 1)
    quantity = f"Share of {unmixing.spectra_columns[0]}"
    return Spectra(first[:, 0], absorption, quantity, per_mm=unmixing.spectra_unit is not None)
