"""Settings that a request gives, but that would play no part in its result.

Photons, seed and skin type are let through, so that one script can serve every method and specimen.
"""

from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from genmc.anatomy import Anatomy, Role
from genmc.anatomy.model import BULK_ROLES, SKIN_ROLES
from genmc.io.arrays import KEYED_SUFFIXES, has_keys
from genmc.io.images import Layout
from genmc.io.masks import Mask
from genmc.io.requests import AcousticsRequest, FluenceRequest, ScanRequest
from genmc.io.settings import flatten
from genmc.oximetry.scan import ChannelData, Scan


class _Rule(NamedTuple):
    names: Iterable[str]
    applies_to: str
    applies: object


def unused_in_scan(
    request: ScanRequest, scan: Scan, drawn: Anatomy | None, vessels: Mask | None
) -> list[str]:
    """Return a sentence for each setting that does not apply to this scan, `drawn` mask and `vessels`."""
    pa_channels = any(isinstance(each, ChannelData) for each in scan.photoacoustic)
    us_channels = isinstance(scan.ultrasound, ChannelData)
    roles = set(drawn.roles.values()) if drawn else set()
    background = Role(request.unmixing.background) if request.unmixing.background else None
    skin_is_added = background is not Role.INTRALIPID and not roles & set(SKIN_ROLES)
    living = _is_living(roles) if drawn else skin_is_added
    rules = [
        _Rule(["roles"], "a `mask`", drawn),
        _Rule(["vessel_labels"], "`vessels`", request.vessels),
        _Rule(_names(Layout, "mask_"), "a `mask` or `vessels`", drawn or request.vessels),
        _Rule(_names(Layout, "us_"), "`us`", request.us),
        _key_rule("pa_key", *request.pa),
        _key_rule("us_key", request.us),
        _key_rule("mask_key", request.mask, request.vessels),
        _Rule(
            ["spectra_columns", "spectra_unit"],
            "a file of `spectra`",
            isinstance(request.unmixing.spectra, Path),
        ),
        _Rule(["sampling_mhz", "time_zero_samples", "blank_samples"], "channel data in `pa`", pa_channels),
        _Rule(["us_sampling_mhz", "us_time_zero_samples"], "channel data in `us`", us_channels),
        _Rule(
            ["pitch_mm", *_names(AcousticsRequest)], "channel data, not images", pa_channels or us_channels
        ),
        _Rule(["background"], "a skin line, not a `mask`", not drawn or background in roles),
        _skin_rule(living, roles),
        _Rule(["skin_mm"], "living tissue whose skin is not drawn in a `mask`", living and skin_is_added),
    ]
    return _unused(request, rules) + (_absent_labels(request.vessel_labels, vessels) if vessels else [])


def unused_in_mask(request: FluenceRequest, drawn: Anatomy) -> list[str]:
    """Return a sentence for each setting that does not apply to this mask."""
    roles = set(drawn.roles.values())
    return _unused(request, [_key_rule("key", request.mask), _skin_rule(_is_living(roles), roles)])


def refuse_unused(sentences: list[str]) -> None:
    """Raise ValueError if there are any, since the user would believe that those settings had acted."""
    if sentences:
        raise ValueError(f"{' '.join(sentences)} Leave out what does not apply, or add what it needs.")


def _absent_labels(labels: Iterable[str], vessels: Mask) -> list[str]:
    return [
        f"{label!r} in `vessel_labels` has no effect: {vessels.path} has no such label."
        + (" Put spaces between labels." if "," in label else "")
        for label in labels
        if not vessels.lookup({label: None})
    ]


def _key_rule(name: str, *paths: Path | None) -> _Rule:
    """Files that share a key may differ in format, so one with named arrays is enough."""
    files = [path for path in paths if path]
    applies_to = f"files of named arrays ({', '.join(KEYED_SUFFIXES)}), not {' or '.join(map(str, files))}"
    return _Rule([name], applies_to, not files or any(map(has_keys, files)))


def _skin_rule(living: bool, drawn_roles: set[Role]) -> _Rule:
    splits = living and Role.EPIDERMIS not in drawn_roles
    return _Rule(["layered_skin"], "living tissue whose epidermis is not drawn", splits)


def _is_living(roles: set[Role]) -> bool:
    return bool(roles & {*SKIN_ROLES, *BULK_ROLES})


def _names(kind: type, prefix: str = "") -> list[str]:
    return [prefix + each.name for each in fields(kind)]


def _unused(request: Any, rules: Iterable[_Rule]) -> list[str]:
    given = flatten(request)
    return [
        f"`{name}` has no effect: it only applies to {rule.applies_to}."
        for rule in rules
        if not rule.applies
        for name in rule.names
        if name in given
    ]
