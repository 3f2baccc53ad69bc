"""`genmc example`: a simulated scan in AcousticX's files, with its truth."""

import shlex
from pathlib import Path

from genmc.io.atomic import new_folder
from genmc.io.channels import append_raw
from genmc.io.requests import ExampleRequest
from genmc.io.tables import write_csv
from genmc.optics.checks import check_count
from genmc.oximetry import Processing
from genmc.reporting.tables import Row, Table, number
from genmc.scanner import Scanner, illuminate, random_subject
from genmc.scanner.acquisition import MAX_RAW_FRAMES

ULTRASOUND_NAME, ENERGIES_NAME = "example_OBP_B_1.raw", "energies.csv"
STANDOFF_MM = 8.0  # Puts the skin past the samples that AcousticX loses to interference.


def run(request: ExampleRequest, output: Path) -> None:
    """Write the scan into `output`, and print its truth and the command that analyses it."""
    block_frames = Processing().block_frames
    blocks = check_count("`blocks`", request.blocks, 1, MAX_RAW_FRAMES // block_frames)
    seed = check_count("`seed`", request.seed, 0, 2**32)
    subject, scanner = random_subject(seed, request.skin_type, standoff_mm=STANDOFF_MM), Scanner()
    with new_folder(output) as folder:
        light = illuminate(subject, photons=request.photons, progress=True)
        scan = scanner.scan(subject, light, frames=blocks, block_frames=block_frames, seed=seed)
        pa_names = [f"example_OBP_PA_Wave{wave + 1}_1.raw" for wave in range(len(light))]
        for name, recording in zip(
            [*pa_names, ULTRASOUND_NAME], [*scan.photoacoustic, scan.ultrasound], strict=True
        ):
            assert recording is not None
            append_raw(folder / name, recording.frames[:])
        pairs = zip(scan.wavelengths_nm, scanner.energies, strict=True)
        write_csv(folder / ENERGIES_NAME, [{"wavelength_nm": nm, "energy": energy} for nm, energy in pairs])
        rows: list[Row] = [
            {
                "Vessel": str(vessel.role),
                "Lateral (mm)": number(vessel.lateral_mm, ".1f"),
                "Depth (mm)": number(vessel.depth_mm, ".1f"),
                "Diameter (mm)": number(2 * vessel.radius_mm, ".1f"),
                "sO2 (%)": number(100 * vessel.so2, ".1f"),
            }
            for vessel in sorted(subject.inclusions, key=lambda vessel: vessel.lateral_mm)
        ]
        truth = Table("The simulated subject's true vessels", rows)
        write_csv(folder / "truth.csv", truth.records())
    command = [
        *("genmc", "so2", "--pa", *(output / name for name in pa_names), "--us", output / ULTRASOUND_NAME),
        *(
            "--wavelengths-nm",
            *(f"{nm:g}" for nm in scan.wavelengths_nm),
            "--energies",
            output / ENERGIES_NAME,
        ),
        *("--pitch-mm", scanner.transducer.pitch_mm, "--skin-type", request.skin_type),
    ]
    print(truth, "Analyse it with:", shlex.join(map(str, command)), sep="\n\n")
