import numpy as np
import pytest

from genmc.anatomy import Anatomy, Role
from genmc.datasets.optics import RANGES, physiological, ranges
from genmc.datasets.recipe import Recipe
from genmc.optics import PAPER_BOX, Probe

EVERY_ROLE = Anatomy(np.arange(len(Role))[None], dict(enumerate(Role)), 0.1)
LIMITS = np.array([RANGES[role] for role in Role])  # (role, property, low and high)


@pytest.mark.parametrize("name", ["layered", "vessels", "paper", "wide", "tuning", "heldout", "sites"])
def test_every_recipe_draws_settings_that_differ_in_absorption_alone(config_of, name):
    recipe = Recipe(config_of(f"data={name}"))
    for number in range(6):
        drawn, (tables, _, _), _ = recipe.draw(number)
        if Role.TUBE not in drawn.anatomy.roles.values():  # A phantom is the same for every skin type.
            assert len(np.unique(tables[..., 0], axis=0)) == recipe.sizes.settings
        assert np.all(tables[..., 1:] == tables[0, :, 1:])


def test_the_papers_recipe_has_its_volume_and_probe(config_of):
    recipe = Recipe(config_of("data=paper"))
    assert recipe.domain == PAPER_BOX
    assert np.diff(recipe.probe.row_elevations_mm) == pytest.approx([0.7, 1.25, 0.7])


def test_probe_configs_keep_the_librarys_defaults(config_of):
    assert Recipe(config_of()).probe == Probe()
    collimated = Recipe(config_of("probe=fibre", "probe.divergence_rad=0")).probe
    assert collimated == Probe.fibre_bundle(divergence_rad=0)


def test_physiological_optics_lie_inside_the_training_ranges():
    rng = np.random.default_rng(0)
    without_tubes = EVERY_ROLE.painted(EVERY_ROLE.mask(Role.TUBE), Role.GEL)  # Sulfates end at 950 nm.
    for wavelength_nm in [650, 690, 760, 850, 970, 1000] * 30:
        tables = physiological(rng, without_tubes, 2, wavelength_nm).tables
        limits = np.array([RANGES[role] for role in without_tubes.roles.values()])
        assert np.all((tables >= limits[..., 0]) & (tables <= limits[..., 1]))


def test_drawn_ranges_reach_their_limits_and_clear_gel():
    rng = np.random.default_rng(0)
    tables = np.concatenate([ranges(rng, EVERY_ROLE, 4, None).tables for _ in range(600)])
    assert tables[:, 0, 0].min() == 0
    np.testing.assert_allclose(tables[:, 1:, :3].min(axis=0), LIMITS[1:, :3, 0], rtol=0.1)
    np.testing.assert_allclose(tables[:, 1:, :3].max(axis=0), LIMITS[1:, :3, 1], rtol=0.1)


@pytest.mark.parametrize(
    ("name", "families", "fingerprint"),
    [
        ("heldout", {"layered": 20, "vessels": 20}, [1.075839, 37.82581, 36.33703, 54.84604, 224.0098]),
        (
            "sites",
            {"forearm": 16, "wrist": 16, "neck": 16, "finger": 16},
            [1.453973, 55.27885, 57.34028, 87.17397, 24.34511],
        ),
    ],
)
def test_the_test_sets_are_frozen(config_of, name, families, fingerprint):
    """Published scores rest on these sets. If this fails, undo the change; do not update the numbers."""
    recipe = Recipe(config_of(f"data={name}"))
    drawn, optics, scenes = zip(*map(recipe.draw, range(recipe.cases)), strict=True)
    assert dict(zip(*np.unique_counts([d.family for d in drawn]), strict=True)) == families
    maps = sum(scene.tissue.property_maps().mean(axis=(1, 2), dtype=np.float64) for scene in scenes)
    assert [*maps, sum(o.tables[..., 0].sum() for o in optics)] == pytest.approx(fingerprint, rel=1e-5)
