import numpy as np
import pytest
import torch

from genmc.metrics import Reference, median_and_95th, paper_scores, pooled_psnr, so2_errors, tissue_psnr


def decaying(shape=(64, 64), pixel_mm=0.1, per_mm=0.3):
    depth_mm = (np.arange(shape[0]) + 0.5) * pixel_mm
    return np.tile(np.exp(-per_mm * depth_mm)[:, None], shape[1]).astype(np.float32)


def clean_reference(fluence, pixel_mm=0.1, gel_rows=0):
    in_tissue = np.ones(fluence.shape, bool)
    in_tissue[:gel_rows] = False
    return Reference(np.stack([fluence, fluence]), in_tissue, pixel_mm)


def test_paper_scores_ignore_scale_and_match_their_formulas():
    reference = torch.tensor(decaying())[None, None]
    prediction = reference / reference.max()
    prediction[..., 32:, :] += 0.02
    scores = paper_scores(7 * prediction, reference)
    assert scores["rmse"].item() == pytest.approx(0.02 / np.sqrt(2), rel=1e-4)
    assert scores["psnr"].item() == pytest.approx(-20 * np.log10(0.02 / np.sqrt(2)), rel=1e-4)
    assert scores["ssim"] < paper_scores(7 * reference, reference)["ssim"].item() == pytest.approx(1)


def test_scores_do_not_depend_on_batch_size():
    generator = torch.Generator().manual_seed(0)
    reference = torch.rand(4, 1, 32, 32, generator=generator) * torch.arange(1, 5).view(4, 1, 1, 1)
    prediction = reference + torch.rand(4, 1, 32, 32, generator=generator) * reference**3
    for name, together in paper_scores(prediction, reference).items():
        alone = [paper_scores(p[None], r[None])[name] for p, r in zip(prediction, reference, strict=True)]
        torch.testing.assert_close(together, torch.cat(alone))


def test_mixed_precision_leaves_ssim_alone():
    reference = torch.tensor(decaying())[None, None]
    with torch.autocast("cpu"):
        mixed = paper_scores(reference**1.1, reference)["ssim"]
    assert mixed == paper_scores(reference**1.1, reference)["ssim"]


def test_a_collapsed_network_scores_poorly_but_finitely():
    reference = torch.tensor(decaying())[None, None]
    scores = paper_scores(torch.zeros_like(reference), reference)
    assert all(score.isfinite() for score in scores.values())
    assert scores["psnr"] < 10


def test_tissue_psnr_sees_only_tissue_and_its_peak():
    reference = torch.full((1, 1, 16, 16), 2.0)
    reference[..., :4, :] = 50
    prediction = torch.where(reference == 2, 2.02, 0.0)
    assert tissue_psnr(prediction, reference, reference == 2).item() == pytest.approx(40, abs=1e-3)


def test_half_runs_remove_the_reference_noise():
    rng = np.random.default_rng(0)
    truth, everywhere = np.ones((128, 128)), np.ones((128, 128), bool)
    truth[0, 0] = 10  # A peak that the noise hardly moves.
    references = [Reference(truth + rng.normal(0, 0.1, (2, 128, 128)), everywhere, 0.1) for _ in range(16)]
    errors = [reference.noise_free_error(truth + 0.02, everywhere) for reference in references]
    assert pooled_psnr(errors) == pytest.approx(20 * np.log10(10 / 0.02), abs=0.3)
    assert np.isnan(pooled_psnr([-1e-9]))


@pytest.mark.parametrize("pixel_mm", [0.1, 0.2, 0.07])
def test_blocks_lie_wholly_in_tissue_at_any_pitch(pixel_mm):
    side = int(np.ceil(6.4 / pixel_mm - 1e-9))
    fluence = decaying((side, side), pixel_mm)
    errors = clean_reference(fluence, pixel_mm, gel_rows=round(1 / pixel_mm)).relative_errors(1.03 * fluence)
    np.testing.assert_allclose(errors, np.full(6 * 8, 0.03), atol=1e-5)


def test_dark_blocks_are_not_scored():
    reference = clean_reference(decaying(per_mm=np.log(1000) / 3.2))
    assert reference.scored.any(axis=1).tolist() == [True] * 4 + [False] * 4


def test_only_noisy_blocks_are_merged():
    fluence = np.ones((64, 64), np.float32)
    checks = np.kron(np.indices((8, 8)).sum(axis=0) % 2 * 2 - 1, np.ones((8, 8)))
    noise = np.where(np.arange(64)[:, None] >= 40, 0.05, 0) * checks
    reference = Reference(np.stack([fluence + noise, fluence - noise]), fluence > 0, 0.1)
    errors = reference.relative_errors(fluence + 0.1 * checks).reshape(8, 8)
    assert reference.noisy.mean() == 0.5
    np.testing.assert_allclose(np.abs(errors[:4]), 0.1, atol=1e-6)
    np.testing.assert_allclose(errors[4:], 0, atol=1e-6)


def test_so2_error_follows_the_ratio_between_wavelengths():
    fluence = decaying()
    references = [clean_reference(fluence), clean_reference(0.5 * fluence)]
    np.testing.assert_allclose(so2_errors([3 * fluence, 1.5 * fluence], references), 0, atol=1e-4)
    # From Prahl's extinctions: an 80 % vein's 690 to 850 nm ratio, over a 75 % vein's.
    ratio = (0.8 * 276 + 0.2 * 2051.96) / (0.8 * 1058 + 0.2 * 691.32)
    ratio /= (0.75 * 276 + 0.25 * 2051.96) / (0.75 * 1058 + 0.25 * 691.32)
    errors = so2_errors([fluence / ratio, 0.5 * fluence], references)
    assert median_and_95th(errors) == pytest.approx((5, 5), abs=0.05)
