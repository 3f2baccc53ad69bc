"""`genmc so2`: from a scan's files to sO2 maps, a table of vessels and a report."""

from pathlib import Path

from genmc.io.requests import ScanRequest
from genmc.io.settings import flag, renamed
from genmc.reporting.scan_files import analyse_files
from genmc.reporting.scan_report import REPORT_NAME, vessel_table


def run(request: ScanRequest, output: Path) -> None:
    """Analyse the scan into `output`, and print its vessels."""
    result = analyse_files(request, output, progress=True)
    notes = [renamed(note, flag) for note in result.notes]
    print(vessel_table(result), "", *notes, f"Report: {output / REPORT_NAME}", sep="\n")
