import matplotlib as mpl
import numpy as np

from genmc.optics import Medium, Tissue
from genmc.reporting.boxplots import draw_boxes
from genmc.reporting.figures import new_figure
from genmc.reporting.fluence_comparison import compare_fluence
from genmc.reporting.results import Results
from genmc.reporting.tables import Table, number


def test_whiskers_end_at_the_last_value_within_one_and_a_half_iqr():
    _, axes = new_figure(1, 1)
    values = np.array([1, 2, 3, 4, 5, 6, 7, 8, 30, np.nan])
    draw_boxes(axes[0, 0], {"A": values, "B": values + 1, "None": [np.nan]}, truth=4.5, tests=[("A", "B")])
    lower, upper, *_ = (tuple(line.get_ydata()) for line in axes[0, 0].lines)
    assert (lower, upper) == ((3, 1), (7, 8))
    assert [line.get_ydata()[0] for line in axes[0, 0].lines if line.get_label() == "Truth"] == [4.5]
    assert [text.get_text() for text in axes[0, 0].texts] == ["p < 0.001"]


def test_comparison_has_axes_in_mm_and_takes_any_name():
    labels = np.tile(np.arange(20)[:, None] > 4, 40)
    tissue = Tissue(labels, {0: Medium(0, 0), 1: Medium(0.02, 1)}, pixel_mm=0.2)
    reference = np.exp(-np.indices(labels.shape)[0] / 5)
    settings = dict(mpl.rcParams)
    figure = compare_fluence(tissue, reference, {r"_$\bad{$": 0 * reference})
    figure.draw_without_rendering()
    assert tuple(figure.axes[0].images[0].get_extent()) == (-4, 4, 4, 0)
    assert dict(mpl.rcParams) == settings


def test_results_reach_the_folder_and_an_offline_wandb_run(tmp_path):
    results = Results(tmp_path)
    results.add_table("scores", Table("Scores", [{"Model": "a", "PSNR": number(30, ".1f")}, {"Model": "b"}]))
    results.add_figure("maps", new_figure(1, 1)[0])
    results.log_to_wandb({"seed": 0}, mode="offline", project="genmc")
    assert (tmp_path / "maps.pdf").read_bytes().startswith(b"%PDF")
    logged = {path.name.split("_")[0] for path in tmp_path.glob("wandb/offline-run-*/files/media/*/*")}
    assert logged == {"scores", "maps"}
