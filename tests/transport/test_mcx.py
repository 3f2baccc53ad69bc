"""The adapter: its settings, its failures with a stand-in for MCX, and real MCX where there is a device."""

from dataclasses import replace

import numpy as np
import pytest

from genmc.optics import PAPER_BOX, Domain, Medium, Probe, Tissue
from genmc.transport import BuiltinEngine, Scene
from genmc.transport.mcx import McxEngine
from genmc.transport.mcx_volume import McxVolume, padding_mm

BOX = Domain(depth_mm=10.0, lateral_mm=16.0, elevation_mm=12.0)


def uniform(shape, pixel_mm, mua_per_mm=0.015):
    return Tissue(np.zeros(shape), {0: Medium(mua_per_mm, 1.0)}, pixel_mm)


def within_mcx_walls(scene):
    """Return the scene with walls wherever MCX's volume ends."""
    lateral, elevation, depth = McxVolume(scene).settings["vol"].shape
    lid = scene.domain.face_reflectance == 0
    walls = {"depth_mm": depth - lid, "lateral_mm": lateral, "elevation_mm": elevation}
    walls_mm = {name: voxels * scene.tissue.pixel_mm for name, voxels in walls.items()}
    return replace(scene, domain=replace(scene.domain, **walls_mm))


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Return a function that puts a module named pmcx on the child's path."""
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    return (tmp_path / "pmcx.py").write_text


def test_the_papers_volume():
    volume = McxVolume(Scene(uniform((256, 256), 0.1), domain=PAPER_BOX))
    settings = volume.settings
    assert settings["vol"].shape == (256, 114, 1 + 270)
    assert settings["vol"].min() == 1  # MCX ends photons in label 0.
    assert volume.slice_weights[55:59] == [0, 0.5, 0.5, 0]
    assert (settings["srctype"], settings["srcparam1"][-1, 0]) == ("zgaussian", pytest.approx(0.6))
    # The end emitters of each row lie beyond the walls, and MCX would give their light to others.
    assert len(settings["srcpos"]) == 4 * 36
    np.testing.assert_allclose(np.linalg.norm(settings["srcdir"], axis=1), 1, rtol=1e-6)
    np.testing.assert_allclose(volume.properties(np.array([0.02]))[1], [0.02, 10.0, 0.9, 1.4], rtol=1e-6)


@pytest.mark.parametrize("mua_per_mm", [0.003, 0.05])
def test_the_padding_stands_for_no_walls(mua_per_mm, assert_same_light):
    scene = Scene(Tissue(np.zeros((16, 16)), {0: Medium(mua_per_mm, 1.0, g=0.0)}, 1.0))
    walled, unbounded = (
        BuiltinEngine().run(each, 4e5, seed, 16).batches[:, 0]
        for seed, each in enumerate([within_mcx_walls(scene), scene])
    )
    assert_same_light(walled, unbounded)


def test_weaker_absorption_needs_more_padding():
    weak, strong = (padding_mm(Scene(uniform((20, 20), 1.0, mua))) for mua in (0.002, 0.02))
    assert np.all(np.greater(weak, strong))


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (Scene(uniform((8, 8), 0.5), domain=Domain(face_reflectance=0.5)), "face_reflectance to 0 or 1"),
        (Scene(uniform((8, 8), 0.5), domain=Domain(lateral_mm=10.2)), "lateral_mm=10.2"),
        (Scene(uniform((200, 200), 0.02)), "larger pixels"),
    ],
)
def test_what_mcx_cannot_do_is_refused(scene, message):
    with pytest.raises(ValueError, match=f"{message}.*engine=builtin"):
        McxEngine().run(scene, 100)


def test_a_volume_must_fit_its_tissue(limb):
    with pytest.raises(ValueError, match="shape"):
        McxEngine().run_volume(Scene(limb), limb.labels, 100)
    with pytest.raises(ValueError, match="only those of the tissue"):
        McxEngine().run_volume(Scene(limb), limb.labels[..., None] + 1, 100)


@pytest.mark.parametrize(
    "source",
    [
        "def gpuinfo(): return []",
        "def gpuinfo(): raise RuntimeError('Caught an unknown exception!')",
        "print('the binary extension is missing')",
        "raise ModuleNotFoundError('pmcx')",
    ],
)
def test_no_device_gives_one_message(limb, stand_in, source, capfd):
    stand_in(source)
    with pytest.raises(ValueError, match=r"NVIDIA GPU.*engine=builtin"):
        McxEngine().check_available()
    with pytest.raises(ValueError, match="NVIDIA GPU"):
        McxEngine().run(Scene(limb), 100)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return {}", "no fluence"),
        ("import numpy; return {'flux': numpy.full((2, 2, 2, 1), numpy.nan)}", "no fluence"),
        ("raise RuntimeError('out of memory')", "out of memory"),
        ("import os; os.abort()", "status -6"),
        ("raise SystemExit", "status 0"),
    ],
)
def test_a_failure_gives_one_message(limb, stand_in, body, message, capfd):
    stand_in(f"def gpuinfo(): return [1]\ndef run(settings): {body}")
    with pytest.raises(ChildProcessError, match=f"{message}.*engine=builtin"):
        McxEngine().run(Scene(limb, domain=BOX), 100)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("probe", "domain"),
    [(Probe(), replace(BOX, face_reflectance=1.0)), (Probe.fibre_bundle((8.0, 1.0), 4.0), Domain())],
    ids=["leds-box-mirror", "bundle-unbounded"],
)
def test_mcx_and_the_built_in_engine_agree(mcx, limb, probe, domain, assert_same_light):
    scene = Scene(limb, probe, domain)
    theirs, ours = mcx.run(scene, 8e4, batches=16), BuiltinEngine().run(scene, 1e6, batches=16)
    assert_same_light(theirs.batches[:, 0], ours.batches[:, 0])
    # Light far out in the gel no longer matters to the map, but some of it would still reach the face.
    walled = BuiltinEngine().run(within_mcx_walls(scene), 1e6)
    assert theirs.reflected == pytest.approx(walled.reflected, abs=0.006)
    assert theirs.transmitted == pytest.approx(walled.transmitted, abs=0.006)


def test_a_run_that_is_watched_in_steps_keeps_its_scale(mcx):
    tissue = Tissue([[0]], {0: Medium(0.0, 0.0)}, 2.0)
    light = mcx.run(
        Scene(tissue, Probe(1, 0.0, (0.0,), 90.0, "cone", 0.0), Domain(slice_mm=2.0)), 1.6e6, progress=True
    )
    assert light.fluence.item() == pytest.approx(1 / 4, rel=2e-3)


def test_a_volume_may_change_along_elevation(mcx):
    # A strip that absorbs one optical depth covers 1 mm of a 4 mm beam, and the whole slice.
    tissue = Tissue([[0] * 4, [1] * 4, [0] * 4], {0: Medium(0, 0), 1: Medium(1, 0)}, 1.0)
    labels = tissue.labels[..., None] * [0, 1, 0]
    beam = Probe(1, 0.0, (0.0,), 90.0, "cone", 0.0, (4.0, 4.0))
    light = mcx.run_volume(Scene(tissue, beam), labels, 200_000)
    assert light.transmitted[0] == pytest.approx(0.75 + 0.25 / np.e, abs=0.003)
    assert light.fluence[0, [0, 2]].mean(axis=1) == pytest.approx([1 / 16, 1 / 16 / np.e], rel=0.02)
