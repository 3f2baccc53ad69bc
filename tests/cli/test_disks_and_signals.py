"""The commands in processes of their own, which the system refuses to write for or interrupts."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

resource = pytest.importorskip("resource")

SIMULATE = [Path(__file__).parents[2] / "simulate.py", "data.anatomies=2", "data.photons=1e3"]
FLUENCE = [
    *("-c", "from genmc.cli.main import main; main()", "fluence", "limb.png", "-o", "out"),
    *("--pixel-mm", "0.1", "--skin-type", "III", "--roles", "0=gel", "1=skin", "2=muscle", "3=vein"),
]
FILE_LIMIT_BYTES = 100_000


@pytest.fixture(autouse=True)
def _mask(genmc, limb):
    Image.fromarray(limb).save("limb.png")


def start(arguments, prepare):
    return subprocess.Popen(
        [sys.executable, *arguments], stderr=subprocess.PIPE, text=True, preexec_fn=prepare
    )


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (FILE_LIMIT_BYTES, FILE_LIMIT_BYTES))


@pytest.mark.parametrize("arguments", [FLUENCE, SIMULATE], ids=["fluence", "simulate"])
def test_a_write_that_is_cut_short_gives_a_remedy_and_leaves_no_part(arguments):
    process = start(arguments, limit_file_size)
    printed = process.communicate()[1]
    assert process.returncode == 1
    assert "Traceback" not in printed
    assert printed.splitlines()[-1].startswith("Error: File too large. Raise the limit")
    assert not [path for pattern in ("out", ".partial-*", "*.h5") for path in Path().rglob(pattern)]


def test_ctrl_c_leaves_nothing():
    # A test run in the background inherits a SIGINT that is ignored.
    process = start(
        [*FLUENCE, "--method", "monte-carlo", "--photons", "1e9"],
        lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not list(Path().glob("out/.partial-*")):
        time.sleep(0.05)
    process.send_signal(signal.SIGINT)
    printed = process.communicate()[1]
    assert (process.returncode, printed.split()[-1]) == (130, "Interrupted.")
    assert "Traceback" not in printed
    assert not Path("out").exists()
