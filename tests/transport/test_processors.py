"""The photon code as other processors run it. Numba reads its settings once, so each test starts Python."""

import os
import pickle
import subprocess
import sys
from functools import partial

import pytest

from genmc.optics import Domain, Medium, Probe, Tissue
from genmc.transport import BuiltinEngine, CudaEngine, Scene

# A GPU's local memory starts as garbage. All ones is the worst kind: NaN in every float.
DIRTY_LOCAL_MEMORY = """
import numpy as np
from numba.cuda.simulator.kernelapi import FakeCUDALocal

def dirty(self, shape, dtype):
    array = np.empty(shape, dtype)
    array.view(np.uint8).fill(255)
    return array

FakeCUDALocal.array = dirty
"""


def in_new_process(call, setup="", **variables):
    script = f"{setup}import pickle, sys; pickle.dump(pickle.load(sys.stdin.buffer)(), sys.stdout.buffer)"
    # Uncompiled, the random generator's arithmetic warns each time that it wraps round.
    command = [sys.executable, "-W", "ignore:overflow", "-c", script]
    return pickle.loads(
        subprocess.check_output(command, input=pickle.dumps(call), env=os.environ | variables, timeout=240)
    )


def test_a_cpu_without_vector_extensions_gives_the_same_light(limb, assert_same_light):
    call = partial(BuiltinEngine().run, Scene(limb), 2e5, batches=16)
    generic = in_new_process(call, NUMBA_CPU_NAME="generic")
    assert_same_light(generic.batches[:, 0], call(seed=1).batches[:, 0])


def test_the_gpu_loop_gives_the_same_light_in_numbas_simulator(assert_same_light):
    media = {0: Medium(0.0, 0.0, n=1.33), 1: Medium(0.1, 2.0, g=0.3)}
    tissue = Tissue([[0] * 4, [1] * 4, [1] * 4, [1] * 4], media, 1.0)
    scene = Scene(tissue, Probe(2, 1.0, (0.0,)), Domain(4.0, 4.0, 4.0, 4.0), [[0.0, 0.1], [0.2, 0.3]])
    call = partial(CudaEngine(splitting=1.0).run, scene, 3200, batches=16)
    simulated = in_new_process(call, DIRTY_LOCAL_MEMORY, NUMBA_ENABLE_CUDASIM="1", NUMBA_DISABLE_JIT="1")
    compiled = BuiltinEngine().run(scene, 2e5, batches=16)
    for setting in range(2):
        assert_same_light(simulated.batches[:, setting], compiled.batches[:, setting], blocks=(4, 1))
    assert simulated.reflected == pytest.approx(compiled.reflected, abs=0.03)
