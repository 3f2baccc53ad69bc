import pickle
from itertools import chain

import numpy as np
import pytest
import torch

from genmc.datasets import Dataset, Grid, Sample
from genmc.training.loading import Pairs, ShapeBatches, TrainingData
from genmc.training.modules import build_module
from genmc.training.optimizers import Schedule

SHAPES = ["a"] * 7 + ["b"] * 5 + ["c"]


class Ramps(list):
    """Samples whose absorption and fluence both equal depth plus lateral position, in mm."""

    def __init__(self, *grids):
        self.grids = grids
        for (rows, columns), pixel_mm in grids:
            ramp = pixel_mm * np.add.outer(np.arange(rows) + 0.5, np.arange(columns) - (columns - 1) / 2)
            self.append(Sample(np.float32([ramp] * 4), np.float32(ramp), pixel_mm))


class Absorption(torch.nn.Module):
    def forward(self, properties):
        return properties[:, :1]


def test_batches_share_a_shape_and_cover_each_sample_once_an_epoch():
    batches = ShapeBatches(SHAPES, size=3, seed=0)
    first = list(batches)
    assert len(first) == len(batches) == 6
    assert sorted(chain(*first)) == list(range(len(SHAPES)))
    assert all(len({SHAPES[index] for index in batch}) == 1 for batch in first)
    batches.set_epoch(1)
    assert list(batches) != first


def test_processes_get_equally_many_batches_and_together_every_sample():
    shares = [list(ShapeBatches(SHAPES, 3, 0, rank, processes=4)) for rank in range(4)]
    assert [len(share) for share in shares] == [2] * 4
    assert set(chain(*chain(*shares))) == set(range(len(SHAPES)))


@pytest.mark.parametrize("grid", [Grid((64, 64), 0.1), Grid((50, 43), 0.1), Grid((99, 70), 0.05)])
def test_the_label_lines_up_with_the_prediction_and_is_never_padded(grid, configure):
    batch = Pairs(Ramps(grid), [0])[[0]]
    module = build_module(Absorption(), configure("discriminator=none", "scale=absolute"))
    _, prediction, label = module.predict(batch)
    assert [side % 32 for side in batch[0].shape[2:]] == [0, 0]
    assert (0.1 * np.array(label.shape[2:]) <= grid.pixel_mm * np.array(grid.shape) + 1e-9).all()
    torch.testing.assert_close(prediction, label, atol=1e-4, rtol=0)


def test_training_and_validation_share_no_anatomy_with_each_other_or_the_test_part(dataset, configure):
    samples = Dataset(dataset).samples
    data = TrainingData(samples, configure())
    training, validation = (
        set(samples.anatomy_ids[pairs.positions]) for pairs in (data.training, data.validation)
    )
    assert (len(training), len(validation), len(training | validation)) == (8, 1, 9)


def test_a_worker_is_sent_no_maps(dataset, configure):
    pairs = TrainingData(Dataset(dataset).samples, configure()).training
    batch = pairs[[0]]
    sent = pickle.dumps(pairs)
    assert len(sent) < batch[1].nbytes
    torch.testing.assert_close(pickle.loads(sent)[[0]], batch, rtol=0, atol=0)


def test_the_rate_warms_up_and_then_decays_linearly():
    schedule = Schedule(warmup=0.2, final_factor=0.1, max_time=None)
    assert [schedule.factor(share) for share in (0.1, 0.2, 0.6, 1)] == pytest.approx([0.5, 1, 0.55, 0.1])
    assert Schedule(0, 1, None).factor(0.5) == 1
