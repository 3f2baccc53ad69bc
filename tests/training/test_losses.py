import pytest
import torch

from genmc.cli.hydra_app import compose
from genmc.training.losses import build_loss


def loss_named(name, **changes):
    return build_loss(compose("train", [f"loss={name}"])["loss"] | changes)


def gradient_on_log(loss, prediction, label, in_tissue=None):
    logarithm = prediction.log().requires_grad_()
    in_tissue = torch.ones_like(label, dtype=torch.bool) if in_tissue is None else in_tissue
    loss(logarithm.exp(), label, in_tissue).backward()
    return logarithm.grad * label.numel()


def as_map(*values):
    return torch.tensor(values).view(1, 1, 1, -1)


def test_the_optimum_on_noisy_labels_is_their_mean_where_l1_is_too_low():
    torch.manual_seed(0)
    truth = as_map(1.0, 1e-1, 1e-2, 1e-3, 1e-4).repeat(1, 1, 40_000, 1)
    labels = truth * torch.poisson(torch.full_like(truth, 0.5)) / 0.5  # Most pixels saw no photon.

    def pull(name, factor):
        return gradient_on_log(loss_named(name), factor * truth, labels).mean(dim=2)

    assert (pull("unbiased", 0.97) < 0).all()
    assert (pull("unbiased", 1.03) > 0).all()
    assert (pull("l1", 0.5) > 0).all()


def test_the_gradient_on_log_prediction_is_a_weight_times_one_less_the_ratio():
    loss = loss_named("unbiased", floor=1e-3, peak_weight=4.0, clear_weight=0.25)
    prediction, in_tissue = as_map(2.0, 1.0, 2e-3, 2e-5, 4.0), as_map(True, True, True, True, False)
    weights = as_map(1 + 4, 1 + 4 / 4, 1 / 2, 1e-4, 0.25 * (1 + 4 * 4))
    gradient = gradient_on_log(loss, prediction, 3 * prediction, in_tissue)
    torch.testing.assert_close(gradient, weights * (1 - 3), rtol=1e-3, atol=0)


def test_an_outlier_is_clamped_but_still_pulls():
    loss = loss_named("unbiased", peak_weight=0.0, max_ratio=30.0)
    gradient = gradient_on_log(loss, as_map(1.0, 0.1), as_map(1.0, 100.0))
    assert gradient[0, 0, 0, 1] == pytest.approx(1 - 30, rel=1e-3)


@pytest.mark.parametrize("scatters", [True, False])
def test_a_dark_prediction_or_a_map_without_tissue_has_a_finite_gradient(scatters):
    prediction = as_map(0.0, 0.0).requires_grad_()
    loss_named("unbiased")(prediction, as_map(0.01, 0.0), as_map(scatters, scatters)).backward()
    assert prediction.grad.isfinite().all()
    assert prediction.grad[0, 0, 0, 0] < 0
