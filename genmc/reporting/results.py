"""The tables and figures of a study, in a folder and in Weights & Biases."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from genmc.reporting.figures import save_figure
from genmc.reporting.tables import Table


@dataclass
class Results:
    """A folder to which each result is written as soon as it exists, so that a later failure loses none."""

    folder: Path
    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Path] = field(default_factory=dict)

    def add_table(self, name: str, table: Table) -> None:
        """Write a table as Markdown, LaTeX and CSV."""
        table.save(self.folder, name)
        self.tables[name] = table

    def add_figure(self, name: str, figure: Figure) -> None:
        """Write a figure as PNG and PDF."""
        self.figures[name] = save_figure(figure, self.folder, name)

    def log_to_wandb(self, config: Mapping[str, Any], **settings: Any) -> None:
        """Log everything as one run. `settings`, such as its mode and project, go to `wandb.init`."""
        if settings["mode"] == "disabled":
            return
        # Otherwise even an offline run reports crashes over the network.
        os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        import wandb

        defaults: dict[str, Any] = {
            "job_type": "evaluate",
            "settings": {"silent": settings["mode"] != "online"},
        }
        try:
            run = wandb.init(dir=self.folder, config=dict(config), **defaults | settings)
        except (wandb.Error, TypeError) as error:
            raise ValueError(
                f"The results are in {self.folder}, but W&B did not start: {error}. Check the logger "
                "settings and `wandb login`, or use logger.mode=offline."
            ) from None
        with run:
            logged: dict[str, Any] = {name: wandb.Image(str(path)) for name, path in self.figures.items()}
            for name, table in self.tables.items():
                if records := table.records():
                    logged[name] = wandb.Table(list(records[0]), [list(row.values()) for row in records])
            run.log(logged)
