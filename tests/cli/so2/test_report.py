import csv
import errno
import re
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

from genmc.optics.spectra import deoxyhaemoglobin, oxyhaemoglobin
from genmc.reporting import scan_report


def rows(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_the_command_writes_a_page_that_stands_alone_and_files_that_agree(command, vein, genmc):
    printed = genmc(command(interval_draws="4") + " -o 'Zoë = 1'")
    (row,) = rows("Zoë = 1/vessels.csv")
    assert float(row["sO2 (%)"]) == pytest.approx(60, abs=2)
    assert float(row["90 % interval low"]) < float(row["sO2 (%)"]) < float(row["90 % interval high"])
    assert (float(row["Depth (mm)"]), float(row["Lateral (mm)"])) == pytest.approx((9, -3), abs=0.3)
    assert len(rows("Zoë = 1/frames.csv")) == 2

    page = Path("Zoë = 1/report.html").read_text(encoding="utf-8")
    assert all(f"{float(row['sO2 (%)']):.1f}" in text for text in (page, printed))
    assert "The mean pulse energy is 1 at 690 nm, 1 at 850 nm." in page
    assert re.findall(r'(?:src|href)="(.{10})', page) == ["data:image"] * 3
    with np.load("Zoë = 1/maps.npz") as maps:
        assert np.nanmedian(maps["so2"]) == pytest.approx(0.6, abs=0.03)
        np.testing.assert_array_equal(loadmat("Zoë = 1/maps.mat")["fluence"], maps["fluence"])
    assert vein(skin_line="Zoë = 1/skin_line.csv").so2 == pytest.approx(float(row["sO2 (%)"]) / 100, abs=1e-5)


def test_own_spectra_read_as_ours_and_their_names_stay_text(command, vein, genmc):
    name = "<img>$x^$"
    values = "".join(f"{10 * deoxyhaemoglobin(nm)},{nm},{10 * oxyhaemoglobin(nm)}\n" for nm in (690, 850))
    Path("<b>.csv").write_text(f"Hb,lambda/nm,{name}\n{values}")
    genmc(command(spectra="<b>.csv", spectra_columns=f"{name} hb", spectra_unit="per-cm", output="own"))
    assert float(rows("own/vessels.csv")[0][f"Share of {name} (%)"]) == pytest.approx(
        100 * vein().so2, abs=1e-3
    )
    page = Path("own/report.html").read_text(encoding="utf-8")
    assert "&lt;b&gt;.csv" in page
    assert not re.search("<b>|<img>", page)


def test_a_scan_without_vessels_still_gets_a_report(command, genmc):
    np.save("noise.npy", np.random.default_rng(0).normal(size=(2, 160, 200)))
    printed = genmc(command(pa="noise.npy", pa_axes="wavelength,depth,lateral", output="none"))
    assert not any(row["sO2 (%)"] for row in rows("none/vessels.csv"))
    assert "none/report.html" in printed


def test_earlier_results_are_never_overwritten(command, refused):
    Path("out").mkdir()
    Path("out/vessels.csv").write_text("earlier")
    assert "Choose a new output folder" in refused(command(output="out"))
    assert Path("out/vessels.csv").read_text() == "earlier"


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "Free some space"),
        (OSError(errno.EROFS, "Read-only file system"), "Write to another folder"),
        (KeyboardInterrupt(), "Interrupted"),
    ],
)
def test_a_failure_while_writing_leaves_nothing(command, refused, monkeypatch, fault, message):
    def fail(*_):
        raise fault

    monkeypatch.setattr(scan_report, "write_arrays", fail)
    assert message in refused(command(output="out"))
