"""How far each model was trained, and how its validation score rose."""

from dataclasses import dataclass

import numpy as np

from genmc.reporting.figures import COLOURS, journal_style, new_figure, plain
from genmc.reporting.results import Results
from genmc.reporting.tables import Cell, Table, number
from genmc.studies.scoring import group
from genmc.studies.study import Materials, Study


@dataclass(frozen=True)
class Learning(Study):
    """The steps that each run really took, and its learning curve."""

    needs_test_set = False

    @journal_style()
    def run(self, materials: Materials, results: Results) -> None:
        """Add the table and the figure `training`, if any model's run is known."""
        rows: list[dict[str, Cell]] = []
        figure, ((axes,),) = new_figure(1, 1, (4.2, 2.8))
        legend = {}
        for position, models in enumerate(group(materials.models, lambda model: model.variant).values()):
            for model in models:
                if (run := model.run) is None:
                    continue
                steps, psnr = ([point[name] for point in run.curve] for name in ("step", "psnr"))
                (legend[plain(model.variant)],) = axes.plot(
                    steps, psnr, ".-", color=COLOURS[position % len(COLOURS)]
                )
                rows.append(
                    {
                        "Model": model.name,
                        "Parameters (M)": number(run.parameters / 1e6, ".2f"),
                        "Steps": run.steps,
                        "Batch": run.config["batch_size"],
                        "Minutes": number(run.seconds / 60, ".1f"),
                        "Validation PSNR (dB)": number(run.validation.get("psnr", np.nan), ".2f"),
                        "Status": run.status,
                    }
                )
        if rows:
            axes.set(xlabel="Training steps", ylabel="Validation PSNR (dB)", xlim=(0, None))
            figure.legend(legend.values(), legend, loc="outside right upper")
            results.add_figure("training", figure)
            results.add_table(
                "training", Table("Training", rows, "Validation labels have the training noise.")
            )
