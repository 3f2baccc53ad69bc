"""Requests that no engine could serve are refused by name."""

import numpy as np
import pytest

from genmc.optics import Domain, Medium, Probe
from genmc.transport import BuiltinEngine, Scene, monte_carlo


@pytest.mark.parametrize(
    ("request_light", "message"),
    [
        (lambda _: Medium(0.1, 100.0), "per mm"),
        (lambda _: Medium(np.nan, 1.0), "mua_per_mm must be a finite number"),
        (lambda _: Probe(tilt_deg=-55.0), "point away"),
        (lambda limb: Scene(limb, domain=Domain(elevation_mm=6.0)), "outside the domain's walls"),
        (lambda limb: Scene(limb, Probe.fibre_bundle(), Domain(lateral_mm=20.0)), "across a wall"),
        (lambda limb: Scene(limb, domain=Domain(depth_mm=5.0)), "8 mm deep"),
        (lambda limb: Scene(limb, mua_settings_per_mm=np.ones((2, 3))), r"shape \(settings, 4\)"),
        (lambda limb: Scene(limb, mua_settings_per_mm=np.full((1, 4), np.nan)), "finite"),
        (lambda limb: monte_carlo(limb.labels), "must be a Tissue"),
        (lambda limb: monte_carlo(limb, photons=0), "photons"),
        (lambda limb: monte_carlo(limb, seed=-1), "seed"),
        (lambda limb: BuiltinEngine().run(Scene(limb), 1e9, batches=10**6), "past the limit"),
        (lambda limb: BuiltinEngine().run(Scene(limb), 10).standard_error, "at least 2 batches"),
        (lambda _: BuiltinEngine(splitting=2), "splitting"),
    ],
)
def test_refusals(limb, request_light, message):
    with pytest.raises(ValueError, match=message):
        request_light(limb)
