import pytest

from genmc.cli.evaluate import evaluate
from genmc.cli.hydra_app import compose


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Return a function that does what `evaluate.py OVERRIDES` does, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*overrides):
        overrides = ["logger.mode=disabled", *overrides]
        return evaluate(compose("evaluate", overrides), overrides, tmp_path / "results")

    return run


@pytest.fixture(autouse=True)
def _figures_are_drawn_but_not_saved(monkeypatch):
    # Saving takes seconds, and is tested with the figures.
    def save(figure, folder, name):
        figure.draw_without_rendering()
        return folder / f"{name}.png"

    monkeypatch.setattr("genmc.reporting.results.save_figure", save)
