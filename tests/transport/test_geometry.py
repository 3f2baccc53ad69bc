"""The boxes of one medium, and a photon's way from one to the next."""

from itertools import product

import numpy as np
import pytest

from genmc.optics import Domain, Medium, Probe, Tissue
from genmc.transport import Scene
from genmc.transport.boxes import uniform_boxes
from genmc.transport.events import _enter_box, meet_face
from genmc.transport.flight import fly, lanes_dtype
from genmc.transport.world import build_world


def speckled(seed, shape):
    return (np.random.default_rng(seed).random(shape) < 0.6 ** (seed + 2)).astype(np.uint8)


@pytest.mark.parametrize("seed", range(10))
def test_each_box_holds_its_pixel_and_one_medium(seed):
    index = speckled(seed, (31, 45))
    boxes = uniform_boxes(index)
    for row, column in np.ndindex(index.shape):
        top, bottom, left, right = boxes[row, column]
        assert top <= row < bottom
        assert left <= column < right
        assert np.all(index[top:bottom, left:right] == index[row, column])


@pytest.mark.parametrize("seed", range(4))
def test_a_photon_that_meets_pixel_corners_exactly_still_leaves(seed):
    side = 12
    tissue = Tissue(speckled(seed, (side, side)), dict.fromkeys([0, 1], Medium(0.0, 0.0)), 1.0)
    world = build_world(Scene(tissue, Probe(1, 0.0, (0.0,)), Domain(side, side)), 0.0, 0.1)
    lanes, depths, tally = np.zeros(1, lanes_dtype(1))[0], np.zeros((1, 1), np.float32), np.zeros((2, 1))

    def flies_on():
        lanes["step"] = 1e6
        fly(lanes, 0, world.y_wall, world.half_slice)
        return meet_face(lanes, 0, depths, world, tally)

    for row, column, ux, uz in product(range(side), range(side), (-0.5, 0.5), (-0.5, 0.5)):
        start = {"x": column + 0.5, "y": 0, "z": row + 0.5, "ux": ux, "uy": 0.5**0.5, "uz": uz, "chance": 0.5}
        for name, value in (start | {"medium": tissue.index[row, column]}).items():
            lanes[name] = value
        _enter_box(lanes, 0, row * side + column, world)
        assert not all(flies_on() for _ in range(2 * side)), start
