"""Time and peak memory of a new process.

A child's peak starts at its parent's, so whatever calls this must load no large library.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    """What a process took, and what it printed."""

    seconds: float
    peak_mb: float
    printed: str


def measure(arguments: list[str], folder: str | Path) -> Cost:
    """Run Python with `arguments` in `folder`, or end with its output if it fails."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        printed = output.read()
    if status:
        raise SystemExit(f"{printed}\n{arguments} failed.")
    return Cost(seconds, usage.ru_maxrss / 1024, printed)
