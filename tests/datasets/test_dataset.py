import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest

from genmc.datasets import Dataset, Job, open_samples, split
from genmc.datasets.case import pack, unpack
from genmc.optics import Domain, Probe

FORMAT_1 = Path(__file__).parent / "format_1"


def test_format_1_still_opens():
    dataset = Dataset(FORMAT_1)
    assert (len(dataset), dataset.settings, dataset.photons) == (3, 2, 2000)
    assert (dataset.probe, dataset.domain) == (Probe(), Domain())
    case = dataset[1]
    assert case.batches.shape == (2, 2, 16, 20)
    assert (case.family, case.wavelength_nm, case.skin_types, case.pixel_mm) == ("vessels", 690, (1, 2), 0.5)
    assert case.fluence.sum() == pytest.approx(1.41702)
    assert case.tissues[1].property_maps().sum() == pytest.approx(1176.733)


@pytest.mark.parametrize("storage", ["float32", "bfloat16"])
def test_a_case_comes_back_as_it_was_simulated(tiny, storage):
    job = Job(tiny(storage=storage, batches=2))
    simulated, stored = job.recipe.simulate(4), Dataset(job.run())[4]
    for name, value in vars(simulated).items():
        assert np.array_equal(getattr(stored, name), value), name


def test_16_bit_storage_is_unbiased_in_every_decade_and_keeps_zeros():
    noise = np.random.default_rng(0).gamma(4, size=(14, 100_000))
    fluence = (noise * 10.0 ** -np.arange(14)[:, None]).astype(np.float32)
    fluence[:, 0] = 0
    restored = unpack(pack(fluence, "bfloat16"))
    np.testing.assert_allclose(restored, fluence, rtol=0.004)
    np.testing.assert_allclose(restored.mean(1, np.float64), fluence.mean(1, np.float64), rtol=3e-5)


def test_samples_are_the_cases_map_by_map_in_any_process(tiny):
    config = tiny(batches=2)
    dataset = Dataset(Job(config).run())
    samples = pickle.loads(pickle.dumps(open_samples(config["data"])))
    assert len(samples) == len(samples.grids) == len(samples.anatomy_ids) == 18
    assert (samples.grids[14], samples.anatomy_ids[14]) == (((24, 32), 0.4), 4)
    assert np.array_equal(samples[14].maps, dataset[4].tissues[2].property_maps())
    assert np.array_equal(samples[14].fluence, dataset[4].fluence[2])
    assert np.array_equal(np.unique(split(samples.anatomy_ids).test // 3), dataset.split().test)


def test_the_split_is_8_1_1_and_keeps_an_anatomy_on_one_side():
    ids = np.random.default_rng(0).permutation(np.arange(200).repeat(5))
    parts = split(ids)
    assert [len(set(ids[part])) for part in parts] == [160, 20, 20]
    assert sorted(np.concatenate(parts)) == list(range(1000))
    with pytest.raises(ValueError, match="2 anatomies"):
        split([0, 0, 1])


def test_a_test_set_is_all_test_and_closed_to_training(tiny):
    config = tiny(test_only=True)
    assert [len(part) for part in Dataset(Job(config).run()).split()] == [0, 0, 6]
    with pytest.raises(ValueError, match="testing only"):
        open_samples(config["data"])


def test_damage_and_later_formats_are_named(tmp_path):
    with pytest.raises(FileNotFoundError, match="no dataset"):
        Dataset(tmp_path)
    dataset = Dataset(shutil.copytree(FORMAT_1, tmp_path / "copy"))
    dataset.file(0).write_bytes(dataset.file(0).read_bytes()[:3000])
    with pytest.raises(ValueError, match=r"0000000\.h5 could not be read"):
        dataset[0]
    manifest = dataset.path / "dataset.json"
    manifest.write_text(manifest.read_text().replace('"format_version": 1', '"format_version": 99'))
    with pytest.raises(ValueError, match="Upgrade"):
        Dataset(dataset.path)
    manifest.write_text("[]")
    with pytest.raises(ValueError, match="not a GenMC manifest"):
        Dataset(dataset.path)
