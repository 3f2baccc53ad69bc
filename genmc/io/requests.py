"""What a user can ask of each `genmc` subcommand. Build a request with `settings.build`."""

# ruff: noqa: RUF009 (`setting` and `group` return dataclass fields)

import re
from collections.abc import Sequence
from dataclasses import MISSING, dataclass
from pathlib import Path

from genmc.io.images import Layout
from genmc.io.settings import group, number, number_or_file, one_of, setting, yes_or_no

SURROGATE, MONTE_CARLO, BOTH = "surrogate", "monte-carlo", "both"


def _assignment(text: str) -> tuple[str, str]:
    label, equals, role = text.rpartition("=")
    if not equals or "=" in label:
        raise ValueError(f"{text!r} is not one label=role. Write them apart, such as 0=gel 1=skin.")
    return label, role


def _check_order(paths: Sequence[Path], wavelengths_nm: Sequence[float]) -> None:
    """Refuse files whose names hold the wavelengths in another order. A swap can read plausibly."""
    numbers = [set(map(float, re.findall(r"\d+", str(path)))) for path in paths]
    # A number that every path holds, as in "scan_690_850/", tells none of them apart.
    named = [nm for each in numbers for nm in each.intersection(wavelengths_nm) - set.intersection(*numbers)]
    if named != list(wavelengths_nm) and sorted(named) == sorted(wavelengths_nm) and len(named) == len(paths):
        raise ValueError(
            f"By their names, the files of `pa` are at {' and '.join(f'{nm:g}' for nm in named)} nm. Give "
            "`wavelengths_nm` and `energies` in that order, or rename the files."
        )


@dataclass(frozen=True)
class TissueRequest:
    """What the tissue is made of."""

    skin_type: str | None = setting(str, "Fitzpatrick type, I to VI")
    roles: tuple[tuple[str, str], ...] = setting(
        _assignment,
        "label=role for each label of the mask, such as 0=gel 1=skin 2=muscle '#008000=vein'",
        many=True,
        default=(),
    )
    layered_skin: bool | None = setting(yes_or_no, "keep epidermis and dermis apart, as by default")
    properties: Path | None = setting(
        Path, "CSV of measured values: role, wavelength_nm, mua_per_mm, musp_per_mm, and optionally g and n"
    )

    def __post_init__(self) -> None:
        for label, role in self.roles:
            if (last := dict(self.roles)[label]) != role:
                raise ValueError(f"`roles` makes {label} both {role} and {last}. Keep one.")


@dataclass(frozen=True)
class LightRequest:
    """Where the fluence comes from."""

    model: Path | None = setting(Path, "a trained model, in place of the shipped one")
    probe: str | Path | None = setting(
        one_of("led", "fibre", "paper", or_file=True),
        "led, fibre, paper, or a YAML file; by default the model's",
    )
    photons: float = setting(number, "Monte Carlo photons for each map", default=5_000_000)
    seed: float = setting(number, "Monte Carlo seed", default=0)


@dataclass(frozen=True)
class FluenceRequest:
    """A mask, to be turned into fluence maps."""

    mask: Path = setting(Path, "NRRD, MHA, NIfTI, DICOM, PNG, TIFF, MATLAB, HDF5 or NumPy", default=MISSING)
    wavelengths_nm: tuple[float, ...] = setting(number, "from 650 to 1000", many=True, default=(690.0, 850.0))
    method: str = setting(
        one_of(SURROGATE, MONTE_CARLO, BOTH), "surrogate, monte-carlo, or both to compare", default=SURROGATE
    )
    layout: Layout = group(Layout, "what the mask's file leaves open")
    tissue: TissueRequest = group(TissueRequest, "tissue")
    light: LightRequest = group(LightRequest, "light")


@dataclass(frozen=True)
class ArrayRequest:
    """What a file of channel data may leave open. Whatever is given here overrides the file."""

    pitch_mm: float | None = setting(number, "distance between the array's elements")
    sampling_mhz: float | None = setting(number, "photoacoustic sampling rate")
    time_zero_samples: float | None = setting(number, "sample at which the light pulse fires")
    blank_samples: float | None = setting(number, "first samples to ignore as interference")
    us_sampling_mhz: float | None = setting(number, "ultrasound sampling rate")
    us_time_zero_samples: float | None = setting(number, "sample at which the plane wave leaves")


@dataclass(frozen=True)
class AcousticsRequest:
    """Fields of `oximetry.Acoustics`."""

    sound_speed_m_per_s: float | None = setting(number, "in tissue")
    standoff_speed_m_per_s: float | None = setting(number, "in the water or gel above it")
    standoff_mm: float | None = setting(number, "thickness of that layer; by default down to the skin line")
    band_mhz: tuple[float, ...] | None = setting(number, "lowest and highest frequency kept", many=True)


@dataclass(frozen=True)
class ProcessingRequest:
    """Fields of `oximetry.Processing`."""

    block_frames: float | None = setting(number, "consecutive frames to average")
    correct_motion: bool | None = setting(yes_or_no, "undo rigid motion between blocks, as by default")
    field_mm: tuple[float, ...] | None = setting(number, "most depth and width to analyse", many=True)
    min_snr_db: float | None = setting(number, "signal-to-noise ratio below which a vessel gets no reading")


@dataclass(frozen=True)
class UnmixingRequest:
    """What is unmixed, and how it is reported."""

    spectra: str | Path | None = setting(
        one_of("haemoglobin", "sulfates", or_file=True), "haemoglobin, sulfates, or a CSV with wavelength_nm"
    )
    spectra_columns: tuple[str, ...] = setting(
        str, "that CSV's two columns; the result is the share of the first", many=True, default=()
    )
    spectra_unit: str | None = setting(one_of("per-mm", "per-cm"), "their unit: per-mm or per-cm")
    background: str | None = setting(str, "role of what lies around the vessels; intralipid for a phantom")
    skin_mm: tuple[float, ...] | None = setting(
        number, "skin thickness; several, as the paper's 1.5 2 2.5, give a mean fluence", many=True
    )
    model_vessels: bool | None = setting(yes_or_no, "put the vessels into the tissue model, as by default")
    interval_draws: float | None = setting(number, "tissues drawn for the 90 % intervals; 0 for none")
    clip: bool | None = setting(yes_or_no, "keep sO2 within 0 to 100 %, as by default")


@dataclass(frozen=True)
class ScanRequest:
    """The files of one acquisition, to be turned into sO2."""

    pa: tuple[Path, ...] = setting(
        Path,
        "photoacoustic channel data or images: a file for each wavelength, or one for all",
        many=True,
        default=(),
    )
    wavelengths_nm: tuple[float, ...] | None = setting(number, "in the order of those files", many=True)
    energies: tuple[float | Path, ...] | None = setting(
        number_or_file, "pulse energies in that order, or a CSV of wavelength_nm and energy", many=True
    )
    us: Path | None = setting(Path, "plane-wave ultrasound channel data, or a B-mode")
    skin_line: Path | None = setting(Path, "CSV of lateral_mm and depth_mm; by default found in the B-mode")
    mask: Path | None = setting(Path, "drawn tissue labels, in place of a skin line")
    vessels: Path | None = setting(Path, "drawn vessel regions; by default they are found")
    vessel_labels: tuple[str, ...] = setting(
        str, "the labels of that file that are vessels; by default all but 0", many=True, default=()
    )
    method: str = setting(one_of(SURROGATE, MONTE_CARLO), "surrogate or monte-carlo", default=SURROGATE)
    tissue: TissueRequest = group(TissueRequest, "tissue")
    unmixing: UnmixingRequest = group(UnmixingRequest, "unmixing")
    light: LightRequest = group(LightRequest, "light")
    array: ArrayRequest = group(ArrayRequest, "channel data")
    acoustics: AcousticsRequest = group(AcousticsRequest, "reconstruction")
    processing: ProcessingRequest = group(ProcessingRequest, "frames")
    pa_layout: Layout = group(Layout, "what the photoacoustic files leave open", "pa_")
    us_layout: Layout = group(Layout, "what the ultrasound file leaves open", "us_")
    mask_layout: Layout = group(Layout, "what the mask and vessel files leave open", "mask_")

    def __post_init__(self) -> None:
        if self.mask and len(self.unmixing.skin_mm or ()) > 1:
            raise ValueError("A `mask` takes one `skin_mm`. Several go with a skin line.")
        _check_order(self.pa, self.wavelengths_nm or ())


@dataclass(frozen=True)
class ExampleRequest:
    """A simulated subject, to be scanned."""

    skin_type: str = setting(str, "Fitzpatrick type, I to VI", default="IV")
    blocks: float = setting(number, "blocks of frames, each in another pose", default=8)
    photons: float = setting(number, "Monte Carlo photons for each wavelength", default=2_000_000)
    seed: float = setting(number, "chooses the subject", default=0)


@dataclass(frozen=True)
class ExportRequest:
    """A model, to be exported."""

    model: Path | None = setting(Path, "a trained model, in place of the shipped one")
