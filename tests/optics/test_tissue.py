import pickle

import numpy as np
import pytest

from genmc import Medium, Probe, Tissue

GEL, SKIN = Medium(0.0, 0.0, n=1.33), Medium(0.09, 3.0, 0.85, 1.4)


def test_property_maps_follow_the_labels_whatever_their_numbers():
    labels = np.array([[700, 700, -3], [-3, 700, -3]])
    tissue = Tissue(labels, {700: GEL, -3: SKIN, 5: SKIN}, 0.1)
    assert list(tissue.media) == [-3, 700]
    np.testing.assert_allclose(tissue.property_maps()[1], np.where(labels == 700, 0, 3.0))
    np.testing.assert_array_equal(tissue.scatters, labels == -3)


def test_a_tissue_keeps_its_own_labels_and_survives_pickling():
    labels = np.zeros((2, 2), np.int32)
    tissue = Tissue(labels, {0: GEL}, 0.1)
    labels[0, 0] = 1
    assert not pickle.loads(pickle.dumps(tissue)).labels.any()


def test_the_anisotropy_of_a_clear_medium_changes_nothing():
    assert Medium(0.001, 0, g=0) == Medium(0.001, 0, g=1)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Medium(0.1, 100), "per cm"),
        (lambda: Medium(float("nan"), 1), "mua_per_mm"),
        (lambda: Medium(-0.1, 1), "mua_per_mm"),
        (lambda: Medium(0.1, 1, g=1), "g is 1"),
        (lambda: Medium("0.1", 1), "number"),
        (lambda: Tissue(np.zeros((4, 4)), {1: SKIN}, 0.1), "0 included"),
        (lambda: Tissue(np.full((4, 4), 0.5), {0: SKIN}, 0.1), "whole numbers"),
        (lambda: Tissue(np.full((4, 4), np.nan), {0: SKIN}, 0.1), "nan"),
        (lambda: Tissue(np.zeros((4, 4, 1)), {0: SKIN}, 0.1), "2D"),
        (lambda: Tissue(np.zeros((0, 4)), {0: SKIN}, 0.1), "2D"),
        (lambda: Tissue(np.zeros((4, 4)), {0: SKIN}, 1e-4), "in mm"),
        (lambda: Tissue(np.broadcast_to(0, (10**5, 10**5)), {0: SKIN}, 0.1), "4096"),
        (lambda: Tissue(np.arange(400).reshape(20, 20), {}, 0.1), "400 labels"),
        (lambda: Probe(tilt_deg=-55), "point away"),
        (lambda: Probe(divergence_rad=60), "radians"),
    ],
)
def test_bad_values_are_refused_by_name(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()
