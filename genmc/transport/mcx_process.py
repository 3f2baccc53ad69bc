"""MCX in a process of its own, since an error in it can crash Python or reset the CUDA device under torch.

This file is also the child's script, so it imports nothing of GenMC.
"""

import ctypes
import os
import pickle
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple

PACKAGES = {"cuda": "pmcx", "opencl": "pmcxcl"}
_NEEDS = {
    "cuda": "an NVIDIA GPU and its driver",
    "opencl": "an OpenCL runtime, and GenMC installed with its opencl extra (see docs/physics.md)",
}
_WAY_OUT = "The built-in engine (engine=builtin) computes the same maps on any CPU."
_NO_DEVICE_STATUS = 3


class Tally(NamedTuple):
    """What one MCX run returns: the weighted path of a mean photon, in voxel lengths.

    Attributes:
        in_slice: (depth, lateral) path in each voxel, as a weighted sum along elevation.
        in_label: (label,) path in all voxels of each label.
        kernel_ms: MCX's own measure of its kernel's time.
    """

    in_slice: Any
    in_label: Any
    kernel_ms: float


def run_mcx(
    backend: str, settings: Mapping[str, Any], changes: Sequence[Mapping[str, Any]], weights: Sequence[float]
) -> Iterator[Tally]:
    """Yield the tally of one run for each of `changes` to `settings`, with `weights` along elevation.

    Raises:
        ValueError: MCX has no device here. This is checked even if `changes` is empty.
        ChildProcessError: MCX failed.
    """
    package, awaited = PACKAGES[backend], len(changes)
    with tempfile.TemporaryFile() as log:
        pipe = subprocess.PIPE
        child = subprocess.Popen(
            [sys.executable, "-P", __file__, package], stdin=pipe, stdout=pipe, stderr=log
        )
        assert child.stdin
        assert child.stdout
        try:
            # A child that has died breaks both pipes, and its status then says why.
            with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError), child.stdout:
                with child.stdin:
                    pickle.dump((settings, changes, weights), child.stdin, pickle.HIGHEST_PROTOCOL)
                while awaited:
                    yield Tally(*pickle.load(child.stdout))
                    awaited -= 1
            status = child.wait()
        finally:
            child.kill()
            child.wait()
        log.seek(0)
        last_words = log.read().decode(errors="replace").strip().rpartition("\n")[2]
    if status == _NO_DEVICE_STATUS:
        raise ValueError(f"MCX cannot run here: {package} needs {_NEEDS[backend]}. {_WAY_OUT}")
    if status or awaited:
        raise ChildProcessError(
            f"MCX failed: {package} ended with status {status} after {last_words!r}. "
            f"If memory ran out, use larger pixels or a domain with walls. {_WAY_OUT}"
        )


def _load_runtime_libstdcxx() -> None:
    """Let an OpenCL runtime's own C++ library load first: PoCL crashes on the copy linked into pmcxcl."""
    for entry in Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors")).glob("*.icd"):
        library = Path(entry.read_text().strip()).with_name("libstdc++.so.6")
        if library.is_absolute() and library.exists():
            ctypes.CDLL(str(library), ctypes.RTLD_GLOBAL)


def _serve(package: str) -> None:
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # MCX prints to both streams.
    _load_runtime_libstdcxx()
    import numpy as np  # Only now, or it would load the system's C++ library first.

    devices = []
    with suppress(ImportError, AttributeError, RuntimeError):
        mcx = import_module(package)
        devices = mcx.gpuinfo()
    if not devices:
        sys.exit(_NO_DEVICE_STATUS)
    settings, changes, weights = pickle.load(sys.stdin.buffer)
    for change in changes:
        # MCX's own normalisation counts energy in float32, which stalls at 1.7e7 photons on a CPU's thread.
        run = settings | change | {"isnormalized": 0}
        output = mcx.run(run)
        if "flux" not in output or not 0 < output["flux"].sum() < np.inf:
            sys.exit("no fluence came back")
        path, labels, photons = output["flux"][..., 0].T, run["vol"].T, run["nphoton"]
        in_slice = sum(weight * path[:, plane] for plane, weight in enumerate(weights) if weight)
        in_label = sum(
            np.bincount(labels[row].ravel(), path[row].ravel(), len(run["prop"])) for row in range(len(path))
        )
        pickle.dump((in_slice / photons, in_label / photons, output["stat"]["runtime"]), results)
        results.flush()
        del output, path  # The next run needs the memory.


if __name__ == "__main__":
    _serve(sys.argv[1])
