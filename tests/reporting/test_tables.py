import csv

import numpy as np
import pytest

from genmc.reporting.tables import Numbers, Table, mean_and_sd, number


def test_mean_and_sd_is_rounded_for_reading_and_whole_in_csv(tmp_path):
    table = Table("Scores", [{"Model": "a", "PSNR": mean_and_sd([30, 31, np.nan], ".1f")}, {"Model": "007"}])
    table.save(tmp_path, "scores")
    assert "30.5 ± 0.7" in (tmp_path / "scores.md").read_text(encoding="utf-8")
    assert "007" in str(table)
    with (tmp_path / "scores.csv").open(encoding="utf-8-sig") as file:
        first, second = csv.DictReader(file)
    assert float(first["PSNR SD"]) == pytest.approx(np.sqrt(0.5))
    assert second["PSNR mean"] == ""


def test_names_stay_text(tmp_path):
    rows = [{"Model": name, "Bias": number(-1, ".0f")} for name in ("=1+1", "a|b\n<b>", r"[x] \input{y}_%")]
    Table("50 %\nof *runs*", rows).save(tmp_path, "names")
    markdown, latex, sheet = (
        (tmp_path / f"names.{kind}").read_text("utf-8") for kind in ("md", "tex", "csv")
    )
    assert r"a\|b \<b\>" in markdown
    assert r"\*runs\*" in markdown
    assert r"{[}x] \textbackslash{}input\{y\}\_\%" in latex
    assert latex.startswith("% 50 % of *runs*\n")
    assert "'=1+1,-1" in sheet


def test_missing_numbers_are_dashes():
    assert str(number(np.nan, ".1f")) == str(mean_and_sd([], ".1f")) == "-"
    assert str(mean_and_sd([2.0], ".1f")) == "2.0"


def test_a_missing_value_does_not_shift_those_after_it():
    by_depth = Numbers({"3 mm": float("nan"), "6 mm": 1.0, "10 mm": float("nan")}, ".1f")
    assert str(by_depth) == "- / 1.0"
