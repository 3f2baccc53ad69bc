"""What must hold of our engine in any tissue."""

from dataclasses import replace

import numpy as np
import pytest

import genmc
from genmc.optics import Domain, Medium, Probe, Tissue
from genmc.transport import BuiltinEngine, Scene

PHOTONS, BATCHES = 200_000, 16


def maps(engine, scene, seed=0, photons=PHOTONS):
    return engine.run(scene, photons, seed, BATCHES).batches[:, 0]


def random_tissue(seed):
    """Return blocks of three random media and gel, with steps of refractive index in every direction."""
    rng = np.random.default_rng(seed)
    media = [Medium(*rng.uniform([0.02, 0.3, 0.0, 1.3], [0.3, 2.0, 0.9, 1.5])) for _ in range(3)]
    labels = rng.integers(4, size=(8, 8)).repeat(3, axis=0).repeat(4, axis=1)
    return Tissue(labels, dict(enumerate([Medium(0.01, 0.0, n=1.33), *media])), 0.25)


@pytest.mark.parametrize("seed", range(3))
def test_a_mirrored_tissue_gives_the_mirrored_map(engine, seed, assert_same_light):
    tissue = random_tissue(seed)
    mirrored = Tissue(tissue.labels[:, ::-1], tissue.media, tissue.pixel_mm)
    probe = Probe(8, 1.1, (-2.0, 2.0))
    assert_same_light(maps(engine, Scene(tissue, probe)), maps(engine, Scene(mirrored, probe), 1)[..., ::-1])


def test_a_flat_slab_gives_a_symmetric_map(engine, limb, assert_same_light):
    scene = Scene(Tissue(np.tile(limb.labels[:, -1:], 48), limb.media, limb.pixel_mm))
    assert_same_light(maps(engine, scene), maps(engine, scene, 1)[..., ::-1])


@pytest.mark.parametrize("seed", range(3))
def test_more_absorption_never_adds_light(engine, seed):
    tissue = random_tissue(seed)
    mua_per_mm = tissue.table[:, 0] + np.random.default_rng(seed).uniform(0, 0.1, (3, 4)).cumsum(axis=0)
    light = engine.run(Scene(tissue, mua_settings_per_mm=mua_per_mm), 30_000, seed)
    assert np.all(np.diff(light.fluence, axis=0) <= 0)
    assert np.all(np.diff(light.fluence.sum(axis=(1, 2))) < 0)
    assert np.all(np.diff(light.reflected) < 0)


@pytest.mark.parametrize("seed", range(3))
def test_the_numbers_of_labels_do_not_matter(seed):
    tissue = random_tissue(seed)
    numbers = np.random.default_rng(seed).permutation([-7, 0, 3, 70_000])
    media = dict(zip(numbers.tolist(), tissue.media.values(), strict=True))
    renumbered = Tissue(numbers[tissue.labels], media, tissue.pixel_mm)
    np.testing.assert_array_equal(*(genmc.monte_carlo(each, photons=20_000) for each in (tissue, renumbered)))


def test_pixel_size_does_not_matter(engine, limb, assert_same_light):
    fine = Tissue(limb.labels.repeat(2, axis=0).repeat(2, axis=1), limb.media, limb.pixel_mm / 2)
    assert_same_light(maps(engine, Scene(limb)), maps(engine, Scene(fine), 1))


def test_edge_pixels_continue_outward(engine, limb, assert_same_light):
    padded = Tissue(np.pad(limb.labels, [(0, 40), (40, 40)], "edge"), limb.media, limb.pixel_mm)
    assert_same_light(maps(engine, Scene(limb)), maps(engine, Scene(padded), 1)[:, :-40, 40:-40])


def test_twice_the_photons_give_the_same_fluence(engine, limb, assert_same_light):
    assert_same_light(maps(engine, Scene(limb)), maps(engine, Scene(limb), 1, 2 * PHOTONS))


def test_two_emitters_give_the_mean_of_each_alone(engine, limb, assert_same_light):
    near, far, both = (
        maps(engine, Scene(limb, Probe(1, 0.0, rows)), seed)
        for seed, rows in enumerate([(1.0,), (-4.0,), (1.0, -4.0)])
    )
    assert_same_light((near + far) / 2, both)


def test_absorption_settings_equal_separate_runs(engine, limb, assert_same_light):
    mua_per_mm = limb.table[:, 0] * [[1, 1, 1, 1], [5, 3, 0.3, 0.5], [0, 0.2, 2, 4]]
    together = engine.run(Scene(limb, mua_settings_per_mm=mua_per_mm), PHOTONS, 0, BATCHES).batches
    for setting, row in enumerate(mua_per_mm):
        media = {label: replace(medium, mua_per_mm=row[label]) for label, medium in limb.media.items()}
        alone = maps(engine, Scene(Tissue(limb.labels, media, limb.pixel_mm)), 1 + setting)
        assert_same_light(together[:, setting], alone)


@pytest.mark.parametrize(("splitting", "roulette_weight"), [(1.0, 0.01), (0.0, 0.5), (1.0, 0.5)])
def test_splitting_and_roulette_add_no_bias(engine, limb, splitting, roulette_weight, assert_same_light):
    scene = Scene(Tissue(np.pad(limb.labels, [(0, 24), (0, 0)], "edge"), limb.media, limb.pixel_mm))
    plain = replace(engine, splitting=0.0, roulette_weight=1e-3)
    tuned = replace(engine, splitting=splitting, roulette_weight=roulette_weight)
    assert_same_light(maps(plain, scene), maps(tuned, scene, 1), blocks=(7, 1))


def test_splitting_lessens_the_noise_at_depth(engine):
    tissue = Tissue(np.zeros((32, 16)), {0: Medium(0.03, 1.0, g=0.5)}, 0.5)
    plain, split = (
        replace(engine, splitting=splitting).run(Scene(tissue), PHOTONS, 0, BATCHES).standard_error[0, -4:]
        for splitting in (0.0, 1.0)
    )
    assert split.mean() < 0.6 * plain.mean()


def test_a_partly_reflecting_face_mirrors_its_share(engine):
    # A normal beam bounces between the face and an interface, and what crosses that never returns.
    tissue = Tissue([[0], [1]], {0: Medium(0.0, 0.0, n=1.0), 1: Medium(0.0, 0.0, n=2.0)}, 1.0)
    pencil = Probe(1, 0.0, (0.0,), tilt_deg=90.0, divergence_rad=0.0)
    light = engine.run(Scene(tissue, pencil, Domain(face_reflectance=0.3)), 1e6)
    assert light.reflected[0] == pytest.approx(0.7 / 9 / (1 - 0.3 / 9), abs=4 * np.sqrt(0.08 / 1e6))


def test_standard_errors_predict_the_scatter_between_seeds(engine, limb):
    first, second = (engine.run(Scene(limb), 2 * PHOTONS, seed, 32) for seed in (0, 1))
    scores = (first.fluence - second.fluence) / np.hypot(first.standard_error, second.standard_error)
    assert scores.std() == pytest.approx(1, abs=0.1)
    assert np.mean(np.abs(scores) < 2) == pytest.approx(0.95, abs=0.025)


def test_a_seed_gives_the_same_map_at_any_thread_count(limb):
    one, three = (BuiltinEngine(threads=count).run(Scene(limb), 1e5, 5, batches=2) for count in (1, 3))
    np.testing.assert_array_equal(one.batches, three.batches)
    np.testing.assert_array_equal(one.reflected, three.reflected)
    assert not np.array_equal(one.batches, BuiltinEngine().run(Scene(limb), 1e5, 6, batches=2).batches)


@pytest.mark.parametrize("medium", [Medium(0, 0), Medium(0, 1.0), Medium(50, 15, g=0.995), Medium(0, 1e-9)])
def test_extreme_media_end_with_finite_light(engine, medium):
    light = engine.run(Scene(Tissue(np.zeros((8, 8)), {0: medium}, 0.5), Probe(2, 1.0, (0.0,))), 2000)
    assert np.isfinite(light.fluence).all()
    assert light.fluence.min() >= 0 < light.fluence.max()
