import os
import subprocess
import sys

import numpy as np
import pytest

from genmc import Medium, Surrogate, Tissue, monte_carlo
from genmc.metrics import Reference
from genmc.surrogate import OutsideCoverageError
from genmc.surrogate.model_file import SHIPPED_MODEL, ModelFile

GEL, EPIDERMIS, DERMIS = (
    Medium(0.001, 0, n=1.33),
    Medium(3.0, 2.0, 0.85, 1.42),
    Medium(0.005, 1.6, 0.85, 1.39),
)
MUSCLE, BLOOD = Medium(0.025, 0.9, 0.93, 1.37), Medium(0.4, 1.7, 0.98, 1.37)
MEDIA = dict(enumerate([GEL, EPIDERMIS, DERMIS, MUSCLE, BLOOD]))


@pytest.fixture(scope="module")
def shipped():
    return Surrogate.load()


def limb(shape=(200, 240), pixel_mm=0.1, standoff_mm=4.0, media=MEDIA):
    """Dark skin over muscle, with a vein to the right of the probe's centre."""
    depth_mm, lateral_mm = (np.indices(shape) + 0.5) * pixel_mm
    lateral_mm -= shape[1] * pixel_mm / 2
    labels = np.digitize(depth_mm - standoff_mm, [0, 0.1, 2])
    labels[np.hypot(depth_mm - standoff_mm - 4, lateral_mm - 3) < 1] = 4
    return Tissue(labels, media, pixel_mm)


@pytest.mark.parametrize(
    "tissue",
    [limb(), limb(standoff_mm=0), limb((401, 333), 0.04, 7.0), limb((110, 420), 0.1, 2.0)],
    ids=["stand-off", "contact", "fine and odd", "wide"],
)
def test_it_agrees_with_monte_carlo(shipped, tissue):
    reference = Reference(monte_carlo(tissue, photons=1e6)[None], tissue.scatters, tissue.pixel_mm)
    predicted = shipped.predict(tissue)
    assert (predicted.shape, predicted.dtype) == (tissue.shape, np.float32)
    assert np.median(np.abs(reference.relative_errors(predicted))) < 0.035


def test_a_thin_epidermis_survives_a_finer_pitch(shipped):
    coarse, fine = shipped.predict(limb()), shipped.predict(limb((1000, 1200), 0.02))
    assert fine[300:600].mean() == pytest.approx(coarse[60:120].mean(), rel=0.01)


def test_a_map_is_the_same_alone_and_among_others(shipped):
    tissues = [limb(), limb((300, 100)), limb(standoff_mm=9)]
    for tissue, together in zip(tissues, shipped.predict(tissues), strict=True):
        np.testing.assert_array_equal(together, shipped.predict(tissue))


def test_label_numbers_change_nothing(shipped):
    tissue = limb()
    renumbered = Tissue(90 - 7 * tissue.labels, {90 - 7 * k: medium for k, medium in MEDIA.items()}, 0.1)
    np.testing.assert_array_equal(shipped.predict(renumbered), shipped.predict(tissue))


def test_a_mirrored_tissue_gives_nearly_the_mirrored_map(shipped):
    tissue = limb()
    mirrored = shipped.predict(Tissue(tissue.labels[:, ::-1], MEDIA, 0.1))[:, ::-1]
    assert np.median(np.abs(mirrored / shipped.predict(tissue) - 1)) < 0.01


def test_gel_absorption_down_to_zero_changes_fluence_smoothly(shipped):
    gels = [Medium(mua, 0, n=1.33) for mua in (0, 1e-7, 1e-5, 1e-3)]
    means = [shipped.predict(limb(media=MEDIA | {0: gel}))[40:].mean() for gel in gels]
    assert means[:3] == pytest.approx([means[0]] * 3, rel=1e-3)
    assert 0.97 < means[3] / means[0] < 1


@pytest.mark.parametrize(
    ("tissue", "message"),
    [
        (limb(media=MEDIA | {2: Medium(0.005, 12.0)}), r"musp_per_mm is 12.*0\.2 to 8.*Monte Carlo"),
        (limb(media=MEDIA | {0: Medium(0, 0, n=1.0)}), r"clear medium's n is 1,"),
        (limb(media=MEDIA | {0: Medium(0.45, 0, n=1.33)}), r"gel's mua_per_mm is 0\.45.*0 to 0\.08"),
        (limb(media=MEDIA | {3: Medium(9.0, 1.0)}), "mean mua_per_mm"),
        (limb((400, 200), standoff_mm=30), "stand-off in mm is 30"),
        (limb(standoff_mm=50), "stand-off in mm is inf"),
    ],
)
def test_tissue_outside_the_training_data_is_refused(shipped, tissue, message):
    with pytest.raises(OutsideCoverageError, match=message):
        shipped.predict(tissue)
    assert np.isfinite(shipped.predict(tissue, extrapolate=True)).all()


def test_too_large_a_field_is_refused(shipped):
    with pytest.raises(ValueError, match=r"60 x 24 mm.*48 mm"):
        shipped.predict(limb((600, 240)))


def test_torch_the_stored_graph_and_the_export_agree(shipped, tmp_path):
    import onnxruntime  # After the surrogate, which turns its telemetry off.

    tissue, file = limb((256, 352)), ModelFile.read(SHIPPED_MODEL)
    expected = shipped.predict(tissue)
    np.testing.assert_allclose(
        Surrogate(ModelFile(file.card, file.tensors)).predict(tissue), expected, rtol=2e-4
    )

    shipped.export_onnx(tmp_path / "model.onnx")
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (exported,) = session.run(["fluence"], {"properties": np.stack([tissue.property_maps()] * 3)})
    np.testing.assert_allclose(exported[2, 0], expected, rtol=2e-4)


def test_it_is_small_and_starts_without_heavy_libraries():
    assert SHIPPED_MODEL.stat().st_size < 10_000_000
    program = "import sys, genmc; genmc.Surrogate.load(); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True, timeout=240).split()
    assert not {"torch", "numba", "hydra", "pytorch_lightning"} & set(loaded)


def test_loading_keeps_no_telemetry(tmp_path):
    # ONNX Runtime stores its reports, and a device identifier, in the user's cache.
    bare = {"HOME": str(tmp_path), "PATH": os.environ["PATH"]}
    program = "import genmc; genmc.Surrogate.load()"
    subprocess.run([sys.executable, "-c", program], env=bare, check=True, timeout=240)
    assert not list(tmp_path.iterdir())
