import h5py
import numpy as np
import pytest
from scipy.io import savemat

from genmc.datasets import open_samples, restack


@pytest.fixture
def stacks():
    """Six lopsided maps, of three anatomies with two sets of coefficients each."""
    rng = np.random.default_rng(0)
    properties = np.zeros((6, 10, 8, 3))
    for number, maps in enumerate(properties):
        maps[2 + number // 2 :, 1:] = rng.uniform(0.01, 0.1), rng.uniform(1, 2), 0.2
    fluence = rng.random((6, 10, 8, 1))
    return properties, fluence / fluence.max(axis=(1, 2), keepdims=True)


@pytest.fixture
def opened(config_of, tmp_path, monkeypatch):
    monkeypatch.setattr(restack, "_BLOCK_VALUES", 50)  # So that a map spans blocks, as at full size.
    paths = {"unpacked": str(tmp_path / "unpacked")}
    return lambda path, **data: open_samples(
        {**config_of("data=authors")["data"], **paths, "path": path, **data}
    )


def save_v73(path, **arrays):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, array in arrays.items():
            file.create_dataset(name, data=array.T, compression="gzip")


def save_fortran(path, **arrays):
    np.savez(path, **{name: np.asfortranarray(array) for name, array in arrays.items()})


@pytest.mark.parametrize("maps_last", [False, True])
@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("plain.npz", np.savez),
        ("compressed.npz", np.savez_compressed),
        ("fortran.npz", save_fortran),
        ("v73.mat", save_v73),
        ("v5.mat", lambda path, **arrays: savemat(path, arrays)),
    ],
)
def test_every_layout_gives_the_same_maps(opened, stacks, tmp_path, name, save, maps_last):
    properties, fluence = stacks
    axes = "depth, lateral, property, map" if maps_last else "map depth lateral property"
    stored = (np.moveaxis(properties, 0, -1), np.moveaxis(fluence[..., 0], 0, -1)) if maps_last else stacks
    save(tmp_path / name, optics=stored[0], phi=stored[1])
    samples = opened(tmp_path / name, keys={"properties": "optics", "fluence": "phi"}, axes=axes)
    assert (len(samples), samples.scale, samples.grids[0]) == (6, "relative", ((10, 8), 0.1))
    for number in range(6):
        np.testing.assert_allclose(samples[number].maps[:2], properties[number].transpose(2, 0, 1)[:2], 1e-6)
        np.testing.assert_allclose(samples[number].fluence, fluence[number, ..., 0], 1e-6)
    assert np.array_equal(samples.anatomy_ids[::2], samples.anatomy_ids[1::2])
    assert len(set(samples.anatomy_ids)) == 3


def test_coefficients_per_cm_are_refused_until_their_unit_is_given(opened, stacks, tmp_path):
    np.savez(tmp_path / "cm.npz", 10 * stacks[0], stacks[1])
    with pytest.raises(ValueError, match="unit_mm=10"):
        opened(tmp_path / "cm.npz")
    np.testing.assert_allclose(opened(tmp_path / "cm.npz", unit_mm=10)[0].maps[1], stacks[0][0, ..., 1], 1e-6)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda properties, fluence: (properties.T, fluence.T), "Give data.axes"),
        (lambda properties, fluence: (properties, fluence[:5]), "differ in size"),
        (lambda properties, fluence: (properties,), "no array called 'arr_1'"),
        (lambda properties, fluence: (properties, fluence * np.nan), "fluence in map 0"),
        (lambda properties, fluence: (properties * np.nan, fluence), "Absorption per mm in map 0"),
        (lambda properties, fluence: (properties.astype(object), fluence), "could not be read"),
    ],
)
def test_bad_stacks_are_refused_before_training(opened, stacks, tmp_path, spoil, message):
    np.savez(tmp_path / "bad.npz", *spoil(*stacks))
    with pytest.raises(ValueError, match=message):
        opened(tmp_path / "bad.npz")


def test_a_file_of_one_unnamed_stack_is_refused(opened, stacks, tmp_path):
    np.save(tmp_path / "one.npy", stacks[0])
    with pytest.raises(ValueError, match="has no named arrays"):
        opened(tmp_path / "one.npy")
