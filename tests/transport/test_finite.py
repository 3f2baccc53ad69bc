import numpy as np

from genmc import Medium, Tissue, monte_carlo


def test_a_dark_clear_layer_that_leaves_the_image_gives_finite_fluence():
    # Steps beside the image once tallied at a point far behind their start, where absorption overflowed.
    labels = np.ones((40, 8), int)
    labels[4:12] = 0
    tissue = Tissue(labels, {0: Medium(40.0, 0, n=1.33), 1: Medium(0.001, 0.1, 0.0, 1.33)}, 0.5)
    assert np.isfinite(monte_carlo(tissue, photons=200_000)).all()
