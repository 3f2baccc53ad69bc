"""The commands in processes of their own, which the system refuses to write for or interrupts."""

import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from PIL import Image

pytest.importorskip("resource")

ARGUMENTS = {
    "simulate": ["data.anatomies=2", "data.photons=1e3"],
    "main": [
        *("fluence", "limb.png", "-o", "out", "--pixel-mm", "0.1", "--skin-type", "III"),
        *("--roles", "0=gel", "1=skin", "2=muscle", "3=vein"),
    ],
}
LIMIT_FILE_SIZE = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))"
# A test run in the background may inherit a SIGINT that is ignored or blocked.
HEAR_CTRL_C = (
    "from signal import *; signal(SIGINT, default_int_handler); pthread_sigmask(SIG_UNBLOCK, [SIGINT])"
)


@pytest.fixture
def start(genmc, limb):
    """Start a command after a line of set-up. `preexec_fn` can deadlock in a process with threads."""
    Image.fromarray(limb).save("limb.png")
    started = []

    def run(set_up, module, *more):
        program = f"{set_up}; from genmc.cli.{module} import main; main()"
        command = [sys.executable, "-B", "-c", program, *ARGUMENTS[module], *more]
        started.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield run
    for process in started:
        process.kill()


@pytest.mark.parametrize("module", ARGUMENTS)
def test_a_write_that_is_cut_short_gives_a_remedy_and_leaves_no_part(start, module):
    process = start(LIMIT_FILE_SIZE, module)
    printed = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "Traceback" not in printed
    assert printed.splitlines()[-1].startswith("Error: File too large. Raise the limit")
    assert not [path for pattern in ("out", ".partial-*", "*.h5") for path in Path().rglob(pattern)]


def test_ctrl_c_leaves_nothing(start):
    process = start(HEAR_CTRL_C, "main", "--method", "monte-carlo", "--photons", "1e8")
    # Wait for the progress bar: Python drops an interrupt that lands in some parts of an import.
    watchdog = threading.Timer(120, process.kill)  # Reading a pipe takes no timeout.
    watchdog.start()
    began = any("photons/s" in line for line in process.stderr)
    watchdog.cancel()
    assert began
    assert list(Path().glob("out/.partial-*"))
    process.send_signal(signal.SIGINT)
    printed = process.communicate(timeout=120)[1]
    assert (process.returncode, printed.split()[-1]) == (130, "Interrupted.")
    assert "Traceback" not in printed
    assert not Path("out").exists()
