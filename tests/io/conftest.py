import h5py
import numpy as np
import pytest


@pytest.fixture
def save_matlab_v73():
    """Write arrays as MATLAB does: HDF5 after a 512-byte header, with each array's axes reversed."""

    def save(path, arrays):
        with h5py.File(path, "w", userblock_size=512) as file:
            for name, array in arrays.items():
                file[name] = np.atleast_2d(array).T
        with path.open("rb+") as file:
            file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\x00\x02IM")

    return save
