import numpy as np
import pytest
import torch
from torch import nn

from genmc.cli.hydra_app import compose
from genmc.networks import build_generator
from genmc.networks.layers import InstanceNorm
from genmc.networks.patchgan import PatchGan
from genmc.networks.pix2pix import Down, Up
from genmc.networks.scales import SCALES, decode, encode

PAPER_MILLIONS = {"genmc": 29.9, "unet": 17.3, "pix2pix": 54.4}


def build(name, **changes):
    torch.manual_seed(0)
    settings = compose("train", [f"generator={name}"])["generator"] | changes
    return build_generator(settings.pop("name"), settings)


def tissues(count, shape=(64, 64)):
    """Return property maps whose absorption differs by decades from one to the next."""
    properties = torch.rand(count, 4, *shape, generator=torch.Generator().manual_seed(1))
    properties[:, 0] *= torch.logspace(-3, 0, count)[:, None, None]
    return properties


@pytest.mark.parametrize(("name", "millions"), PAPER_MILLIONS.items())
def test_default_generators_have_the_papers_sizes(name, millions):
    with torch.device("meta"):
        generator = build(name)
    assert sum(weights.numel() for weights in generator.parameters()) / 1e6 == pytest.approx(
        millions, abs=0.1
    )


@pytest.mark.parametrize("name", PAPER_MILLIONS)
def test_generators_keep_any_shape_and_train_every_weight(name):
    generator = build(name, width=2)
    output = generator(tissues(1, (261, 35)))
    output.square().sum().backward()
    assert output.shape == (1, 1, 261, 35)
    assert output.min() >= 0
    assert all(weights.grad.abs().sum() > 0 for weights in generator.parameters())


@pytest.mark.parametrize("name", PAPER_MILLIONS)
def test_a_sample_gives_one_prediction_alone_in_a_batch_and_in_either_mode(name):
    generator, properties = build(name, width=4), tissues(4, (288, 32))
    with torch.no_grad():
        in_training = torch.cat([generator(sample[None]) for sample in properties])
        together = generator.eval()(properties)
        alone = generator(properties[:1])
    torch.testing.assert_close(together, in_training, atol=1e-4, rtol=0)
    torch.testing.assert_close(together[:1], alone, atol=1e-4, rtol=0)


def test_instance_norm_is_batch_norm_in_training_at_batch_one():
    x = tissues(3)
    expected = torch.cat([nn.BatchNorm2d(4)(sample[None]) for sample in x])
    torch.testing.assert_close(InstanceNorm(4).eval()(x), expected, atol=1e-4, rtol=0)


@pytest.mark.parametrize("layer", [Down(4, 6, bias=True), Up(4, 6)])
def test_the_matrix_product_of_inner_layers_equals_the_convolution(layer):
    x = tissues(2, (4, 6))
    torch.testing.assert_close(layer.train()(x), layer.eval()(x))


def test_spade_and_coordinates_switch_off_one_by_one():
    def weights(**changes):
        return dict(build("genmc", width=2, **changes).named_parameters())

    first = "down.0.convolutions.0.weight"
    assert weights()[first].shape[1] == weights(coordinates=False)[first].shape[1] + 2
    assert any("modulation" in name for name in weights(coordinates=False))
    assert not any("modulation" in name for name in weights(spade=False))


@pytest.mark.parametrize(("depth", "patch", "verdicts"), [(1, 16, 128), (3, 70, 32), (4, 142, 16)])
def test_patchgan_depth_sets_the_patch_and_the_number_of_verdicts(depth, patch, verdicts):
    discriminator = PatchGan(2, depth)
    # Normalisation statistics reach across the image; the patch is what the convolutions see.
    discriminator.layers = nn.Sequential(
        *(m for m in discriminator.layers if not isinstance(m, InstanceNorm))
    )
    maps = torch.rand(1, 1, 256, 256, requires_grad=True)
    logits = discriminator(tissues(1, (256, 256)), maps)
    logits[0, 0, verdicts // 2, verdicts // 2].backward()
    assert logits.shape == (1, 1, verdicts, verdicts)
    assert (maps.grad[0, 0] != 0).any(dim=1).sum() == patch


@pytest.mark.parametrize(
    ("name", "settings", "message"),
    [
        ("os.system", {}, "Choose from .*unet"),
        ("unet", {"width": 4, "norm": "instance", "depth": 3}, "depth.*takes width, norm"),
        ("unet", {"width": 0, "norm": "instance"}, "width is 0"),
        ("unet", {"width": 4, "norm": "layer"}, "Choose from instance, batch"),
    ],
)
def test_bad_generators_are_refused_by_name(name, settings, message):
    with pytest.raises(ValueError, match=message):
        build_generator(name, settings)


@pytest.mark.parametrize("scale", SCALES)
def test_scales_round_trip_alike_in_numpy_and_torch(scale):
    fluence = np.geomspace(1e-9, 0.05, 24, dtype=np.float32).reshape(2, 1, 3, 4)
    fluence[0, 0, 0, 0] = 0
    expected = fluence / fluence.max((2, 3), keepdims=True) if scale == "relative" else fluence
    np.testing.assert_allclose(decode(encode(fluence, scale), scale), expected, rtol=1e-4)
    np.testing.assert_allclose(encode(torch.from_numpy(fluence), scale).numpy(), encode(fluence, scale), 1e-5)
