import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from genmc.anatomy import Change, Layers, Role, pixel_centres
from genmc.optics.recipes import medium
from genmc.optics.spectra import blood
from genmc.oximetry import (
    HAEMOGLOBIN,
    PAPER_LAYERS,
    Images,
    Outlines,
    Processing,
    Scan,
    Stream,
    TissueModel,
    analyse,
    estimate,
    measure,
    reconstruct,
)
from genmc.scanner import WAVELENGTHS_NM, Scanner, random_subject, tube_phantom
from genmc.scanner.specimen import LATERALS_MM
from genmc.surrogate import Surrogate

BLOCKS = Processing(block_frames=2)


@pytest.fixture(scope="module")
def model(subject):
    return TissueModel(subject.skin_type, subject.layers)


@pytest.fixture(scope="module")
def result(measurement, model, fading):
    return estimate(measurement, model, fading, interval_draws=8)


def errors(subject, result, method="FC"):
    pairs = zip(subject.inclusions, subject.match(result.readings), strict=True)
    return np.array([reading.by_method[method] - inclusion.so2 for inclusion, reading in pairs])


def so2(result):
    return [reading.so2 for reading in result.readings]


def with_frames(scan, change):
    recordings = [
        replace(r, frames=change(position, r.frames)) for position, r in enumerate(scan.photoacoustic)
    ]
    return replace(scan, photoacoustic=recordings)


def test_motion_skin_and_vessels_are_recovered(subject, measurement):
    np.testing.assert_allclose(measurement.motion, Scanner().poses(subject, 4), atol=0.08)
    assert np.abs(measurement.skin_mm - subject.surface_mm[32:-32])[14:-14].max() < 0.2
    truth = sorted(subject.inclusions, key=lambda inclusion: inclusion.lateral_mm)
    np.testing.assert_allclose(
        [(v.depth_mm, v.lateral_mm, v.diameter_mm) for v in measurement.vessels],
        [(v.depth_mm, v.lateral_mm, 2 * v.radius_mm) for v in truth],
        atol=0.2,
    )


def test_compensation_recovers_the_truth_within_its_intervals(subject, result):
    assert np.abs(errors(subject, result)).max() < 0.015
    assert np.all(errors(subject, result, "LU") > errors(subject, result, "LU*"))
    assert np.abs(errors(subject, result, "LU*")).max() > 0.03
    for inclusion, reading in zip(subject.inclusions, subject.match(result.readings), strict=True):
        assert 0 <= reading.interval[0] <= inclusion.so2 <= reading.interval[1] <= 1
        assert reading.frames["FC"] == pytest.approx([reading.so2] * 4, abs=0.04)
    assert not result.notes


def test_the_map_shows_only_vessels(subject, result):
    shown = np.isfinite(result.so2_map())
    near = sum(i.holds(*pixel_centres(shown.shape, 0.1), margin_mm=0.5) for i in subject.inclusions) > 0
    assert np.nanmedian(result.so2_map()[near]) == pytest.approx(np.median(so2(result)), abs=0.15)
    assert shown[~near].mean() < 0.05
    assert np.nanmin(result.so2_map()) >= 0
    assert np.nanmax(result.so2_map()) <= 1


def test_a_vessel_left_out_of_the_model_is_coloured_by_itself(subject, measurement, model, result, fading):
    without = estimate(measurement, replace(model, model_vessels=False), fading, interval_draws=0)
    assert np.abs(errors(subject, without)).max() > 2 * np.abs(errors(subject, result)).max()
    unitless = replace(model, spectra=replace(HAEMOGLOBIN, per_mm=False))
    assert "not in 1/mm" in estimate(measurement, unitless, fading, interval_draws=0).notes[0]


def test_measured_properties_replace_the_skin_type_and_narrow_the_intervals(
    measurement, model, result, fading
):
    skin = {
        role: {nm: medium(role, nm, 5) for nm in WAVELENGTHS_NM} for role in (Role.EPIDERMIS, Role.DERMIS)
    }
    known = replace(model, skin_type=None, measured={**skin, Role.SOFT_TISSUE: Change()})
    measured = estimate(measurement, known, fading, interval_draws=8)
    assert so2(measured) == pytest.approx(so2(result))
    assert np.all(measured.margins < result.margins)


def test_intervals_say_when_the_source_refuses_drawn_tissues(measurement, model, result, fading):
    def narrow(limit):
        def source(tissues):
            if tissues[0].table[:, 1].max() > limit * result.tissues[0].table[:, 1].max():
                raise ValueError("It scatters too much.")
            return fading(tissues)

        return estimate(measurement, model, source, interval_draws=16)

    assert "too narrow" in narrow(1.4).notes[0]
    assert np.isfinite(narrow(1.4).margins).all()
    assert "no intervals" in narrow(1.0).notes[0]
    assert np.isnan(narrow(1.0).margins).all()


def test_another_source_lights_the_same_final_model(result, fading):
    dimmer = result.with_fluence(lambda tissues: fading(tissues) * [[[0.9]], [[1.0]]])
    assert [tissue.media for tissue in dimmer.tissues] == [tissue.media for tissue in result.tissues]
    assert np.all(np.less(so2(dimmer), so2(result)))


def test_wavelength_order_and_energy_change_nothing(scan, model, result, fading):
    halved = with_frames(scan, lambda position, frames: frames / (2 - position))
    energies = np.repeat(np.divide(scan.energies, (2, 1))[::-1, None], 8, axis=1)
    swapped = Scan(scan.wavelengths_nm[::-1], halved.photoacoustic[::-1], energies, scan.ultrasound)
    assert so2(analyse(swapped, model, fading, BLOCKS, interval_draws=0)) == pytest.approx(
        so2(result), abs=1e-4
    )


def test_a_reading_far_out_of_range_is_clipped_and_questioned(scan, model, fading):
    result = analyse(replace(scan, energies=(3.0, 1.0)), model, fading, BLOCKS, interval_draws=4)
    assert max(so2(result)) == 1
    assert all(reading.interval[0] < 1 for reading in result.readings)
    assert "Check `energies`" in result.notes[0]


def test_unequal_frame_counts_use_the_common_ones_and_say_so(scan):
    measurement = measure(with_frames(scan, lambda position, frames: frames[: 8 - position]), BLOCKS)
    assert len(measurement.motion) == 3
    assert "8 and 7 frames" in measurement.notes[0]


def test_weak_vessels_have_no_reading(measurement, model, fading):
    strict = replace(
        measurement, processing=replace(measurement.processing, min_snr_db=measurement.snr_db.max())
    )
    result = estimate(strict, model, fading, interval_draws=0)
    assert np.isfinite(so2(result)).sum() == 1
    assert result.notes[0].count("Vessel") == 2
    assert "no reading" in result.notes[0]


def test_the_papers_three_lines_and_skins_average_their_fluence(subject, scan, fading):
    lines = [np.stack([LATERALS_MM, subject.surface_mm + shift], axis=1) for shift in (-0.1, 0, 0.1)]
    measurement = measure(replace(scan, ultrasound=None), BLOCKS, Outlines(lines))
    np.testing.assert_allclose(measurement.motion, Scanner().poses(subject, 4), atol=0.15)

    def fluence(lines_mm, layers):
        model = TissueModel(5, layers, model_vessels=False)
        return estimate(replace(measurement, skin_lines_mm=lines_mm), model, fading, interval_draws=0).fluence

    each = [fluence(line[None], x) for line, x in zip(measurement.skin_lines_mm, PAPER_LAYERS, strict=True)]
    np.testing.assert_allclose(fluence(measurement.skin_lines_mm, PAPER_LAYERS), np.mean(each, 0), rtol=1e-5)
    with pytest.raises(ValueError, match="paired"):
        fluence(measurement.skin_lines_mm, PAPER_LAYERS[:2])


def test_a_drawn_mask_gives_the_tissue_and_the_vessels(subject, scan, fading):
    result = analyse(
        scan, TissueModel(5), fading, BLOCKS, Outlines(anatomy=subject.anatomy), interval_draws=0
    )
    assert [reading.vessel.name for reading in result.readings] == ["Artery", "Vein (1)", "Vein (2)"]
    assert np.abs(errors(subject, result)).max() < 0.015


def test_drawn_vessels_end_with_their_mask_and_any_outside_the_field_are_said(subject, scan):
    shallow = replace(subject.anatomy, labels=subject.anatomy.labels[:145])
    measurement = measure(scan, replace(BLOCKS, field_mm=(30, 16)), Outlines(anatomy=shallow))
    assert max(vessel.diameter_mm for vessel in measurement.vessels) < 2.5
    assert "`field_mm`" in measurement.notes[0]


def test_a_skin_line_may_be_far_wider_than_the_field():
    np.testing.assert_allclose(Outlines([[(-10, 3), (10, 3)]]).skin_on((80, 80)), 3)


def test_a_region_drawn_on_the_skin_has_no_reading(subject, scan, model, fading):
    skin = Images(subject.anatomy.mask(Role.EPIDERMIS, Role.DERMIS)[None, :, 200:216], (0.1, 0.1))
    result = analyse(scan, model, fading, BLOCKS, Outlines(vessels=skin), interval_draws=0)
    assert np.isnan(so2(result)).all()
    assert "skin's own" in result.notes[0]


def test_images_on_different_grids_align_by_coordinates(subject, scan, measurement, model, fading):
    acoustics = measurement.processing.acoustics
    frames = [
        np.abs(reconstruct(replace(r, frames=r.frames[:1]), acoustics=acoustics)) for r in scan.photoacoustic
    ]
    photoacoustic = [Images(each[:, 20:250, 41:], (0.1, 0.1), origin_mm=(2.0, 2.05)) for each in frames]
    ultrasound = Images(255 * measurement.bmode[None, :, ::2].repeat(2, axis=1), (0.05, 0.2))
    regions = Images(np.maximum(subject.anatomy.labels[None] - len(Role) + 1, 0), (0.1, 0.1))
    images = Scan(WAVELENGTHS_NM, photoacoustic, scan.energies, ultrasound)
    result = analyse(images, model, fading, outlines=Outlines(vessels=regions), interval_draws=0)
    assert np.abs(errors(subject, result)).max() < 0.03
    with pytest.raises(ValueError, match="outside the analysed field"):
        measure(replace(images, ultrasound=replace(ultrasound, origin_mm=(60, 0))))


def test_a_vessel_along_the_image_is_a_thinned_sheet(fading):
    lumen = np.zeros((1, 150, 150))
    lumen[:, 80:95] = 1
    recordings = [Images(mua * lumen, (0.1, 0.1)) for mua in blood(WAVELENGTHS_NM, 0.7)]
    outlines = Outlines([[(-5, 2), (5, 2)]], vessels=Images(lumen, (0.1, 0.1)))
    result = analyse(Scan(WAVELENGTHS_NM, recordings, [1, 1]), TissueModel(2), fading, outlines=outlines)
    assert 0.02 < result.tissues[1].property_maps()[0, 85, 70] < blood(850, 0) / 2
    assert "runs along" in result.notes[-1]


def test_tubes_in_a_phantom_read_their_q(fading):
    phantom = tube_phantom(0.25)
    scan = Scanner(noise=1).scan(phantom, fading([phantom.tissue(nm) for nm in WAVELENGTHS_NM]), frames=2)
    result = analyse(scan, phantom.model, fading, Processing(phantom.acoustics, 1), interval_draws=0)
    assert [r.so2 for r in result.readings if r.reported] == pytest.approx([0.25] * 4, abs=0.02)


def test_blur_beside_a_dark_tube_does_not_bias_its_reading():
    phantom, source = tube_phantom(0.95), Surrogate.load().predict
    scan = Scanner(noise=0).scan(
        phantom, np.stack(source([phantom.tissue(nm) for nm in WAVELENGTHS_NM])), frames=1
    )
    result = analyse(scan, phantom.model, source, Processing(phantom.acoustics, 1), interval_draws=0)
    assert abs(errors(phantom, result).mean()) < 0.012


def test_the_grating_lobes_of_a_very_clear_scan_are_not_vessels():
    subject = random_subject(5, "VI")
    light = np.stack(Surrogate.load().predict(subject.tissues()))
    measurement = measure(Scanner(noise=0.7).scan(subject, light, frames=1, seed=29))
    assert len(measurement.vessels) == len(subject.inclusions)
    assert "taken for its artefacts" in measurement.notes[-1]


def test_the_tail_of_dark_skin_is_not_mapped_as_blood():
    subject = random_subject(5, "VI")
    scan = Scanner().scan(subject, np.stack(Surrogate.load().predict(subject.tissues())), frames=1)
    result = analyse(scan, subject.model, interval_draws=0)
    rows, columns = np.nonzero(np.isfinite(result.so2_map()))
    under_mm = (rows + 0.5) * 0.1 - result.measurement.skin_mm[columns]
    assert len(under_mm) > 50
    assert np.sum(under_mm < 1.4) < 10


def test_a_stream_settles_on_the_truth(subject, scan, model, fading):
    stream = Stream(model, fading)
    for start in (0, 2, 0, 0):
        newest = with_frames(scan, lambda _, frames, start=start: frames[start : start + 2])
        result = stream.update(
            replace(
                newest, ultrasound=replace(scan.ultrasound, frames=scan.ultrasound.frames[start : start + 2])
            )
        )
    assert np.abs(errors(subject, result)).max() < 0.025


def test_memory_does_not_grow_with_the_scan(scan):
    still = replace(scan.ultrasound, frames=scan.ultrasound.frames[:1])

    def peak(count):
        long = with_frames(scan, lambda _, frames: np.broadcast_to(frames[0], (count, *frames.shape[1:])))
        tracemalloc.start()
        measure(replace(long, ultrasound=still), Processing(block_frames=1, correct_motion=False))
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(24) < 1.2 * peak(8)


@pytest.mark.parametrize(
    ("run", "cause"),
    [
        (lambda scan: replace(scan, energies=None), "`energies`"),
        (lambda scan: replace(scan, energies=np.ones((2, 3))), "8 frames"),
        (lambda scan: measure(replace(scan, ultrasound=None)), "`skin_line`"),
        (lambda scan: measure(scan, outlines=Outlines([[(0, 5), (380, 5)]])), "in mm"),
        (lambda scan: measure(scan, outlines=Outlines([[(-1, 0.5), (1, 0.5)]])), "a quarter"),
        (lambda scan: measure(scan, outlines=Outlines([[(-9, 80), (9, 80)]])), "below the transducer"),
        (lambda scan: measure(with_frames(scan, lambda _, frames: frames * np.nan)), "NaN"),
        (
            lambda scan: measure(with_frames(scan, lambda position, frames: frames * position)),
            "690 nm are blank",
        ),
        (lambda _: TissueModel(2, measured={"vein": Change(so2=0.7)}), "what is sought"),
        (lambda scan: analyse(scan, TissueModel(None, Layers())), "skin type"),
        (lambda scan: analyse(scan, TissueModel(2, measured={"fat": {690: medium("fat", 690)}})), "850 nm"),
        (lambda scan: analyse(scan, TissueModel(2), lambda tissues: [np.ones((4, 4))] * 2), "shape"),
    ],
)
def test_bad_input_is_named(scan, run, cause):
    with pytest.raises(ValueError, match=cause):
        run(scan)
