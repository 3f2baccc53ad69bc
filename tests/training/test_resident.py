import pytest
import torch

from genmc.datasets import Dataset
from genmc.surrogate import load_network
from genmc.training import check, train
from genmc.training.loading import Pairs
from genmc.training.resident import Resident


def test_resident_batches_equal_those_from_disk_to_16_bits(dataset, small_grid):
    pairs = Pairs(Dataset(dataset).samples, [2, 3, 8, 9, 10, 11])
    indices = [5, 0, 3]
    for kept, read in zip(Resident(pairs, torch.device("cpu"))[indices], pairs[indices], strict=True):
        torch.testing.assert_close(kept, read, rtol=4e-3, atol=1e-7)


def test_the_replayable_step_trains_the_same_weights(configure, tmp_path):
    settings = ["generator=unet", "trainer.max_epochs=2", "trainer.precision=32-true"]
    runs = [train(configure(*settings, f"cuda_graph={on}"), tmp_path / on) for on in ("true", "false")]
    replayed, plain = (load_network(run.model_path)[0].state_dict() for run in runs)
    torch.testing.assert_close(replayed, plain)


def test_a_discriminator_cannot_be_replayed(configure):
    with pytest.raises(ValueError, match="discriminator=none"):
        check(configure("cuda_graph=true"))
