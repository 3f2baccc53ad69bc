"""From the recordings that a `ScanRequest` names to a `Scan`, whose frames stay in their files."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from genmc.io.arrays import has_keys
from genmc.io.channels import holds_channels, read_channels
from genmc.io.images import Layout, naming_layout, read_images
from genmc.io.measurements import read_energies
from genmc.io.plausibility import MAGNITUDES
from genmc.io.requests import ScanRequest
from genmc.io.settings import given, renaming
from genmc.optics.checks import check_number
from genmc.oximetry.frames import Processing
from genmc.oximetry.reconstruction import Acoustics
from genmc.oximetry.scan import ChannelData, Images, Recording, Scan, check_wavelengths

_PITCH_HINT = "It is 0.315 on the usual AcousticX probe, and 0.22 or 0.3 on others."
_SOUND_SPEED = "sound_speed_m_per_s"
_TIMING = ("sampling_mhz", "time_zero_samples", "blank_samples")


@dataclass(frozen=True)
class _File:
    """One recording for each wavelength in a file, and what else the file states."""

    recordings: Sequence[Recording]
    stated: Mapping[str, Any] = field(default_factory=dict)


def read_scan(request: ScanRequest) -> tuple[Scan, Processing]:
    """Open a request's recordings, and return them with the settings that turn them into images."""
    if not request.pa:
        raise ValueError("Give `pa`: the photoacoustic files, one for each wavelength or one for all.")
    if len({path.resolve() for path in request.pa}) < len(request.pa):
        raise ValueError("`pa` names one file twice. Give each wavelength's own file.")
    if request.us in request.pa and (
        request.us_layout.key == request.pa_layout.key or not has_keys(request.us)
    ):
        raise ValueError(f"{request.us} is both `pa` and `us`. Give the ultrasound's own file or `us_key`.")
    with naming_layout("pa_"):
        geometry = given(request.array, "pitch_mm", *_TIMING) | given(request.acoustics, _SOUND_SPEED)
        files = [_open(path, request.pa_layout, geometry, ultrasound=False) for path in request.pa]
    recordings = [recording for file in files for recording in file.recordings]
    wavelengths_nm = _wavelengths_nm(request, files, len(recordings))
    energies = _energies(request, files, wavelengths_nm)
    if energies.ndim == 2:
        energies = energies[:, int(request.pa_layout.frame or 0) :]
    scan = Scan(wavelengths_nm, recordings, energies)
    check_number("The mean of `energies`", float(energies.mean()), *MAGNITUDES, "Use another unit.")
    _check_sizes(recordings)
    if request.us is not None:
        scan = replace(scan, ultrasound=_ultrasound(request.us, request, recordings[0]))
    stated = {name: value for name, value in files[0].stated.items() if name == _SOUND_SPEED}
    return scan, Processing(Acoustics(**stated | given(request.acoustics)), **given(request.processing))


def _open(path: Path, layout: Layout, geometry: Mapping[str, float], ultrasound: bool) -> _File:
    if not holds_channels(path, layout.axes, layout.key):
        images = read_images(path, linear=not ultrasound, **given(layout))
        return _File(
            [Images(s, images.pixel_mm, (images.top_mm, 0.0)) for s in images.frames.by_wavelength()]
        )
    # Refused in a cohort too: it may be the only sign of images, saved as .raw or given the wrong axes.
    if unused := sorted(given(layout).keys() - {"axes", "key"}):
        raise ValueError(f"`{unused[0]}` is for images, but {path} holds channel data. Leave it out.")
    channels = read_channels(path, layout.axes, layout.key, ultrasound)
    channels = replace(channels, stated={**channels.stated, **geometry})
    channels.require("pitch_mm", _PITCH_HINT if path.suffix.lower() == ".raw" else "")
    channels.require("sampling_mhz")
    if _SOUND_SPEED in channels.implausible and not ultrasound:
        channels.require(_SOUND_SPEED)
    settings = {f.name: channels.stated[f.name] for f in fields(ChannelData) if f.name in channels.stated}
    return _File(
        [ChannelData(stack, **settings) for stack in channels.frames.by_wavelength()], channels.stated
    )


def _check_sizes(recordings: Sequence[Recording]) -> None:
    """Refuse images of one pitch and different sizes, since centring each would shift them apart."""
    images = [each for each in recordings if isinstance(each, Images)]
    for first, second in pairwise(images):
        sizes = first.frames.shape[1:], second.frames.shape[1:]
        if first.pixel_mm == second.pixel_mm and sizes[0] != sizes[1]:
            raise ValueError(
                f"The images of `pa` have {sizes[0]} and {sizes[1]} pixels. Save every wavelength with the "
                "same axes and size, or give `pa_crop`."
            )


def _ultrasound(path: Path, request: ScanRequest, photoacoustic: Recording) -> Recording:
    timing = given(request.array, "us_sampling_mhz", "us_time_zero_samples")
    geometry = {name.removeprefix("us_"): value for name, value in timing.items()}
    # One array records both.
    geometry |= given(photoacoustic if isinstance(photoacoustic, ChannelData) else request.array, "pitch_mm")
    with naming_layout("us_"), renaming(lambda name: f"`us_{name}`" if name in _TIMING else None):
        first, *others = _open(path, request.us_layout, geometry, ultrasound=True).recordings
    if others:
        raise ValueError(f"{path} has a wavelength axis, which ultrasound has not. Check `us` and `us_axes`.")
    return first


def _wavelengths_nm(request: ScanRequest, files: Sequence[_File], count: int) -> tuple[float, ...]:
    stated = [nm for file in files for nm in file.stated.get("wavelengths_nm", ())]
    stated = stated if len(stated) == count else []
    if count < 2:
        raise ValueError(
            f"{request.pa[0]} holds one wavelength, and sO2 needs two or more. Give `pa` a file for each, or "
            "name a wavelength axis in `pa_axes`."
        )
    wavelengths_nm = request.wavelengths_nm or stated
    if len(wavelengths_nm) != count:
        raise ValueError(
            f"Give `wavelengths_nm`: one for each of the {count} photoacoustic recordings, in their order. "
            "The files do not state plausible ones, and which comes first varies between scanners."
        )
    # Typed energies go with typed wavelengths, or else with the rising order that anyone would assume.
    typed_nm = request.wavelengths_nm or (sorted(stated) if len(set(request.energies or ())) > 1 else stated)
    if stated and np.any(np.argsort(stated) != np.argsort(typed_nm)):
        raise ValueError(
            f"The files hold {', then '.join(f'{nm:g}' for nm in stated)} nm. Give `wavelengths_nm` and any "
            "`energies` in that order."
        )
    return check_wavelengths(wavelengths_nm)


def _energies(request: ScanRequest, files: Sequence[_File], wavelengths_nm: Sequence[float]) -> NDArray[Any]:
    paths = [each for each in request.energies or () if isinstance(each, Path)]
    if request.energies is None and all("energies" in file.stated for file in files):
        frames = min(file.stated["energies"].shape[1] for file in files)
        return np.concatenate([file.stated["energies"][:, :frames] for file in files])
    if paths and request.energies == (paths[0],):
        return read_energies(paths[0], wavelengths_nm)
    if paths or len(request.energies or ()) != len(wavelengths_nm):
        listed_nm = ", ".join(f"{nm:g}" for nm in wavelengths_nm)
        raise ValueError(
            f"Give `energies`: the pulse energy at each of {listed_nm} nm in any one unit, or one CSV of "
            "them. sO2 depends on their ratio. If the frames are normalised already, give 1 for each."
        )
    return np.array(request.energies)
