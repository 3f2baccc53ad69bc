"""The table in which a sweep of train.py ends."""

from pathlib import Path
from typing import Any

from hydra.experimental.callback import Callback
from omegaconf import DictConfig, OmegaConf


class SweepTable(Callback):
    """Ranks a sweep's runs on validation, whichever launcher and sweeper made them."""

    def on_multirun_end(self, config: DictConfig, **kwargs: Any) -> None:
        from genmc.reporting.results import Results
        from genmc.reporting.tables import Row, Table, number
        from genmc.training.run import RECORD_NAME, Run

        folder = Path(config.hydra.sweep.dir)
        runs = [Run.read(record) for record in sorted(folder.glob(f"*/{RECORD_NAME}"))]
        if not runs:
            return
        typed = {run.folder: OmegaConf.load(run.folder / ".hydra" / "overrides.yaml") for run in runs}
        common = set.intersection(*map(set, typed.values()))
        monitor = runs[0].config["monitor"] if len({run.config["monitor"] for run in runs}) == 1 else "psnr"
        runs.sort(key=lambda run: -run.validation.get(monitor, float("-inf")))
        nan = float("nan")
        rows: list[Row] = [
            {
                "Job": run.folder.name,
                "Settings": " ".join(str(item) for item in typed[run.folder] if item not in common),
                **{title: number(run.validation.get(name, nan), spec) for name, title, spec in _SCORES},
                "Parameters (M)": number(run.parameters / 1e6, ".3g"),
                "Latency (ms)": number(run.latency_ms or nan, ".1f"),
                "Status": run.status,
            }
            for run in runs
        ]
        table = Table(f"Sweep, ranked on validation {monitor}", rows, f"Runs and this table: {folder}")
        print(f"\n{table}")
        results = Results(folder)
        results.add_table("sweep", table)
        results.log_to_wandb({"overrides": list(config.hydra.overrides.task)}, **runs[0].config["logger"])


_SCORES = (
    ("psnr", "PSNR (dB)", ".2f"),
    ("ssim", "SSIM", ".4f"),
    ("rmse", "RMSE", ".4f"),
    ("tissue_psnr", "Tissue PSNR (dB)", ".2f"),
)
