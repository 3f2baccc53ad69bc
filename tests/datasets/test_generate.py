import errno
import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from genmc.datasets import Dataset, Job
from genmc.datasets.folder import finished_cases
from genmc.transport import BuiltinEngine, Scene
from genmc.transport.mcx import McxEngine

SCRIPT = str(Path(__file__).parents[2] / "simulate.py")


def test_each_map_is_the_fluence_of_its_stored_tissue(tiny):
    dataset = Dataset(Job(tiny(anatomies=1, photons=40_000)).run())
    case = dataset[0]
    for tissue, stored in zip(case.tissues, case.fluence, strict=True):
        alone = BuiltinEngine().run(Scene(tissue, dataset.probe, dataset.domain), 40_000, seed=5).fluence[0]
        assert stored[tissue.scatters].mean() == pytest.approx(alone[tissue.scatters].mean(), rel=0.06)


def test_shards_workers_and_threads_give_the_same_bytes(tiny, content):
    whole = Job(tiny("whole", "engine.threads=1")).run()
    for shard in (2, 0, 1):
        parts = Job(tiny("parts", "engine.threads=2", workers=shard + 1), shard, shards=3).run()
    assert content(parts) == content(whole)


def test_another_seed_gives_other_anatomy(tiny):
    first, second = (Dataset(Job(tiny(str(seed), seed=seed)).run()) for seed in (0, 1))
    assert not {case.index.tobytes() for case in first} & {case.index.tobytes() for case in second}


def test_a_case_does_not_depend_on_the_other_wavelengths_or_their_order(tiny, content):
    lists = [690], [690, 850], [850, 690]
    one, both, swapped = (Job(tiny(str(nm), wavelengths_nm=nm, anatomies=2)).run() for nm in lists)
    assert content(both) == content(swapped)
    assert Dataset(one).file(1).read_bytes() == Dataset(both).file(2).read_bytes()
    red, infrared = Dataset(both)[2], Dataset(both)[3]
    assert (red.wavelength_nm, infrared.wavelength_nm) == (690, 850)
    assert (red.anatomy_id, red.skin_types) == (infrared.anatomy_id, infrared.skin_types)
    assert np.array_equal(red.index, infrared.index)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_run_that_fills_the_disk_resumes_to_the_same_dataset(tiny, content, monkeypatch, workers):
    write_bytes, written = Path.write_bytes, []

    def until_full(path, data):
        written.append(path)
        if len(written) > 2:
            write_bytes(path, data[:100])
            raise OSError(errno.ENOSPC, "No space left on device")
        return write_bytes(path, data)

    job = Job(tiny(workers=workers))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_bytes", until_full)
        with pytest.raises(OSError, match="No space"):
            job.run()
    with pytest.raises(ValueError, match="2 of its 6 cases"):
        Dataset(job.folder)
    assert len(list(Dataset(job.folder, unfinished=True))) == 2
    assert content(job.run()) == content(Job(tiny("unbroken")).run())


def test_a_killed_run_resumes_to_the_same_dataset(tiny, tiny_overrides, content, tmp_path):
    command = [sys.executable, SCRIPT, *tiny_overrides, "data.anatomies=120", "data.path=set"]
    deadline = time.monotonic() + 240
    with subprocess.Popen(command, cwd=tmp_path) as process:
        while process.poll() is None and time.monotonic() < deadline and not finished_cases(tmp_path / "set"):
            time.sleep(0.005)
        process.kill()
    assert 0 < len(finished_cases(tmp_path / "set")) < 120
    (tmp_path / "set/cases/.partial-0123abcd-0000119.h5").write_bytes(b"half a case")
    assert content(Job(tiny(anatomies=120)).run()) == content(Job(tiny("unbroken", anatomies=120)).run())


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_launchers_give_the_same_dataset_as_one_process(tiny, tiny_overrides, content, tmp_path, launcher):
    sweep = ["-m", f"hydra/launcher={launcher}", "shard=range(2)", "shards=2", "data.path=set"]
    subprocess.run([sys.executable, SCRIPT, *sweep, *tiny_overrides], cwd=tmp_path, check=True, timeout=240)
    assert content(tmp_path / "set") == content(Job(tiny("alone")).run())


@pytest.mark.parametrize(
    "other", ["data.seed=1", "data.anatomies=7", "probe=fibre", "engine.splitting=0", "anatomy.max_vessels=2"]
)
def test_another_config_never_touches_a_dataset(tiny, content, other):
    folder = Job(tiny(), shard=0, shards=2).run()
    before = content(folder)
    with pytest.raises(ValueError, match=f"other settings: {other.split('=')[0]}"):
        Job(tiny("set", other))
    assert content(folder) == before


def test_the_second_of_two_planned_jobs_with_other_settings_is_refused(tiny):
    first, second = Job(tiny(), shard=0, shards=2), Job(tiny(seed=1), shard=1, shards=2)
    first.run()
    with pytest.raises(ValueError, match="other settings"):
        second.run()


def test_another_release_reads_a_dataset_but_does_not_add_to_it(tiny):
    folder = Job(tiny()).run()
    manifest = json.loads((folder / "dataset.json").read_text())
    (folder / "dataset.json").write_text(json.dumps({**manifest, "genmc_version": "0.0.1"}))
    Dataset(Job(tiny()).run()).file(0).unlink()
    with pytest.raises(ValueError, match=r"started by GenMC 0\.0\.1"):
        Job(tiny())


def test_a_folder_of_other_files_is_refused(tiny, tmp_path):
    (tmp_path / "set").mkdir()
    (tmp_path / "set/thesis.tex").touch()
    with pytest.raises(ValueError, match="not a dataset"):
        Job(tiny())


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("data.photons=0", "data.photons"),
        ("data.settings=1e6", "data.settings"),
        ("data.batches=600", "needs a photon"),
        ("data.optics=real", "Choose from physiological"),
        ("data.wavelengths_nm=[532]", "650 to 1000"),
        ("data.wavelengths_nm=[]", "number of data.wavelengths_nm"),
        ("anatomy.pixel_mm=0.002", "4096"),
        ("anatomy.field_mm=25", "two numbers"),
        ("data.domain.depth_mm=5", "domain only 5 mm"),
        ("probe.tilt_deg=-30", "point away"),
        ("+probe.colour=red", "colour"),
        ("+data.photon=1e6", "'photon'. Choose from .*photons"),
        ("data.test_only=no", "true or false"),
        ("data.domain=paper_box", "data.domain.kind"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tiny, tmp_path, override, message):
    with pytest.raises(ValueError, match=message):
        Job(tiny("set", override))
    assert not (tmp_path / "set").exists()


def test_an_engine_without_a_device_leaves_nothing_behind(tiny, tmp_path, monkeypatch):
    def no_device(engine):
        raise ValueError("MCX found no device.")

    monkeypatch.setattr(McxEngine, "check_available", no_device)
    with pytest.raises(ValueError, match="no device"):
        Job(tiny("set", "engine=mcx")).run()
    assert not (tmp_path / "set").exists()
