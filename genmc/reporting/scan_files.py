"""From a scan's files to its report, in one call."""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from genmc.io.atomic import new_folder
from genmc.io.images import naming_layout
from genmc.io.masks import read_mask
from genmc.io.plausibility import check_distinct, check_pressures
from genmc.io.requests import MONTE_CARLO, ScanRequest
from genmc.io.settings import flatten, given
from genmc.io.stack import Stack
from genmc.optics import Probe
from genmc.oximetry import ChannelData, Images, Measurement, Result, Scan, TissueModel, estimate, measure
from genmc.oximetry.files import read_scan
from genmc.oximetry.files_light import LightSource
from genmc.oximetry.files_tissue import read_drawn, read_outlines, read_tissue_model
from genmc.oximetry.files_unused import refuse_unused, unused_in_scan
from genmc.oximetry.pipeline import check_draws
from genmc.reporting.scan_report import write_report


def analyse_files(
    request: ScanRequest, output: str | Path | None = None, progress: bool = False, allow_unused: bool = False
) -> Result:
    """Do all that `genmc so2` does. Every file is opened and checked before the frames are read.

    Args:
        request: From `genmc.io.settings.build(ScanRequest, {...})`, whose names are the command's flags.
        output: A new or empty folder for the report, or None to write nothing.
        progress: Show the time left on long work.
        allow_unused: Note the settings that do not apply, as where scans share them, instead of refusing.
    """
    scan, processing = read_scan(request)
    with naming_layout("mask_"):
        drawn = read_drawn(request.mask, request.mask_layout, request.tissue) if request.mask else None
        vessels = read_mask(request.vessels, **given(request.mask_layout)) if request.vessels else None
    unused = unused_in_scan(request, scan, drawn, vessels)
    if not allow_unused:
        refuse_unused(unused)
    outlines = read_outlines(request, drawn, vessels)
    model = read_tissue_model(request, scan.wavelengths_nm, outlines)
    model.check(scan.wavelengths_nm, outlines.anatomy)
    light, options = LightSource(request.light, progress), given(request.unmixing, "interval_draws", "clip")
    check_draws(options.get("interval_draws", 0))
    surrogate = None if request.method == MONTE_CARLO else light.surrogate()
    with nullcontext() if output is None else new_folder(output) as folder:
        check_distinct([each.frames for each in scan.photoacoustic if isinstance(each.frames, Stack)])
        images = [each.frames for each in scan.photoacoustic if isinstance(each, Images)]
        notes = check_pressures([frames for frames in images if isinstance(frames, Stack)])
        measurement = measure(scan, processing, outlines, progress)
        measurement = replace(measurement, notes=(*unused, *notes, *measurement.notes))
        if surrogate:
            result = estimate(measurement, model, surrogate.predict, **options)
            source = f"The fluence is that of a {surrogate.card.generator} surrogate"
            source += ", each map over its own maximum." if surrogate.card.scale == "relative" else "."
        else:
            result = _by_monte_carlo(measurement, model, light, options)
            source = f"The fluence is from Monte Carlo, with {light.photons:,} photons for each map."
        if folder is not None:
            assumptions = [source, _describe_probe(light.probe), *_describe_scan(scan, measurement)]
            write_report(result, folder, assumptions, flatten(request))
    return result


def _by_monte_carlo(
    measurement: Measurement, model: TissueModel, light: LightSource, options: dict[str, Any]
) -> Result:
    """Intervals need dozens of maps, but only their ratios, so the surrogate gives them where it can."""
    try:
        quick = light.surrogate().predict
        estimate(measurement, model, quick, interval_draws=0)
    except ValueError:
        note = "There are no intervals: they need a surrogate that covers this probe and tissue."
        measurement = replace(measurement, notes=(*measurement.notes, note))
        options = options | {"interval_draws": 0}
        return estimate(measurement, model, light.monte_carlo, **options)
    return estimate(measurement, model, light.monte_carlo, interval_fluence=quick, **options)


def _describe_probe(probe: Probe) -> str:
    rows_mm = ", ".join(f"{row_mm:g}" for row_mm in probe.row_elevations_mm)
    return (
        f"The light comes from {len(probe.emitters())} emitters, in rows {rows_mm} mm from the imaging "
        f"plane, at {probe.tilt_deg:g}° to the face."
    )


def _describe_scan(scan: Scan, measurement: Measurement) -> Iterator[str]:
    """State the values in use, since those from a file's header or a CSV are among no flags."""
    pulses = zip(measurement.energies, measurement.wavelengths_nm, strict=True)
    yield f"The mean pulse energy is {', '.join(f'{energy:.4g} at {nm:g} nm' for energy, nm in pulses)}."
    yield f"Frames at each wavelength: {scan.frame_count}; blocks after averaging: {len(measurement.motion)}."
    if isinstance(first := scan.photoacoustic[0], ChannelData):
        yield (
            f"The array's pitch is {first.pitch_mm:g} mm. It samples at {first.sampling_mhz:g} MHz, and the "
            f"light fires at sample {first.time_zero_samples:g}."
        )
