from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter


def test_a_mask_or_drawn_regions_give_the_vessel(vein):
    masked = vein(
        skin_line="", mask="limb.png", mask_pixel_mm=0.1, roles="0=gel; 1=skin; 2=Soft tissue; 3=vein"
    )
    drawn = vein(vessels="limb.png", mask_pixel_mm=0.1, vessel_labels="3")
    assert (masked.vessel.name, drawn.vessel.name) == ("Vein", "Region 3")
    assert (masked.so2, drawn.so2) == pytest.approx((0.6, 0.6), abs=0.02)


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda limb: limb, "would fill 69 %"),
        (lambda limb: 255 * (limb != 3), "would fill 100 %"),
        (lambda limb: gaussian_filter(255.0 * (limb == 3), 0.5), "as smoothed edges leave"),
    ],
)
def test_regions_that_are_no_vessels_are_refused(command, refused, limb, draw, message):
    Image.fromarray(draw(limb).astype(np.uint8)).save("regions.png")
    assert message in refused(command(vessels="regions.png", mask_pixel_mm="0.1"))


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (np.flipud, "along its bottom edge, but the probe is at the top. Check --mask-axes"),
        (np.transpose, "along its left edge"),
        (lambda limb: limb * (limb != 2), "nothing but gel around its skin and vessels"),
    ],
)
def test_a_mask_that_is_turned_or_lacks_its_tissue_is_refused(command, refused, limb, draw, message):
    Image.fromarray(draw(limb)).save("mask.png")
    roles = "0=gel 1=skin 2=soft_tissue 3=vein"
    assert message in refused(command(skin_line="", mask="mask.png", mask_pixel_mm="0.1", roles=roles))


def test_measured_properties_replace_the_recipe(analysed):
    Path("measured.csv").write_text(
        "role,wavelength_nm,mua_per_mm,musp_per_mm\ndermis,690,0.01,2\ndermis,850,0.02,1\n"
    )
    media = analysed(properties="measured.csv").tissues[1].media.values()
    assert (0.02, 1) in [(medium.mua_per_mm, medium.musp_per_mm) for medium in media]
    Path("measured.csv").write_text(Path("measured.csv").read_text().replace("dermis", "muscle"))
    with pytest.raises(ValueError, match="gives muscle, but this tissue takes values only for"):
        analysed(properties="measured.csv")


def test_monte_carlo_agrees_with_the_surrogate_and_takes_its_intervals(vein):
    reading = vein(method="monte-carlo", photons=3e5, model_vessels=False, interval_draws=4)
    assert 0 < abs(reading.so2 - vein(model_vessels=False).so2) < 0.05
    assert reading.interval[0] < reading.so2 < reading.interval[1]


def test_monte_carlo_serves_a_probe_that_the_surrogate_does_not(analysed):
    result = analysed(method="monte-carlo", probe="fibre", photons=2e4, model_vessels=False, interval_draws=4)
    assert any("no intervals" in note for note in result.notes)
    assert np.isfinite(result.readings[0].so2)
