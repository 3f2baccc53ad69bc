import csv

import numpy as np
import pytest

from genmc.io import tables
from genmc.io.measurements import read_energies, read_properties, read_skin_lines, read_spectra
from genmc.io.tables import write_csv
from genmc.optics import Medium
from genmc.optics.recipes import Role


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "données = 1.csv"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("wavelength_nm,energy\n690,62.5\n850,200\n", "utf-8"),
        ("wavelength_nm,energy\r\n850,200\r\n690,62.5", "utf-8-sig"),
        ("Wavelength (nm);Energy (µJ)\r\n690;62,5\r\n850;200\r\n", "cp1252"),
        ("WAVELENGTH [nm]\tPulse energy\r\n690\t62.5\r\n850\t2e2\r\n", "utf-16"),
        ("Meter, 3 May\n\n,,\nwavelength_nm,energy,\n\n690, 62.5 ,\n,,\n# new LED\n850,200,\n", "utf-8"),
        ('sep=,\nnote,energy,lambda/nm\n"a, b","62,5",690\n,200,850\n', "utf-8"),
        ("wavelength_nm energy\r690  62.5\r690  62.5\r850  200\r", "utf-8"),
        ("wavelength_nm;energy\n690;62,500\n850;200,000\n", "utf-8"),
    ],
)
def test_energies_read_alike_however_they_were_saved(saved, text, encoding):
    assert read_energies(saved(text, encoding), [690, 850]).tolist() == [62.5, 200]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header with the columns wavelength_nm, energy"),
        ("690,1\n850,3\n", "no header"),
        ("wavelength_nm,energy\n", "no rows"),
        ("wavelength_nm,energy\n690,1\n", "no energy at 850 nm"),
        ("wavelength_nm,energy\n690,NaN\n850,1\n", "line 2: energy is 'NaN'"),
        ("wavelength_nm,energy\n690,1e999\n850,1\n", "line 2: energy is '1e999'"),
        ("wavelength_nm,energy\n690,1\n850,0\n", "line 3: energy must be above 0"),
        ("wavelength_nm,energy\n690,62,5\n850,200\n", "line 2: there are more cells"),
        ('wavelength_nm,energy\n690,400\n850,"1,280"\n', "could be 1.28 or 1280"),
        ("wavelength_nm;energy\n690;400\n850;1.280\n", "could be 1.28 or 1280"),
        ("wavelength_nm,energy_mJ,energy_uJ\n690,1,1\n850,1,1\n", "more than one column for energy"),
        ("wavelength_nm,energy\n690,1\n850,3\n690,2\n", "line 4: there is already another value at 690"),
        ("wavelength_nm,energy,unit\n690,400,µJ\n850,1.28,mJ\n", "line 3: the unit changes"),
        ("frame,wavelength_nm,energy\n0,690,1\n2,690,1\n0,850,1\n1,850,1\n", "skips a frame"),
    ],
)
def test_doubtful_energies_are_refused_by_cause(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_energies(saved(text), [690, 850])


def test_energies_of_each_pulse_follow_their_frames(saved):
    path = saved("frame,wavelength_nm,energy\n1,690,2\n0,690,1\n2,690,9\n0,850,3\n1,850,4\n")
    assert read_energies(path, [850, 690]).tolist() == [[3, 4], [1, 2]]


def test_a_table_past_the_limit_is_refused(saved, monkeypatch):
    monkeypatch.setattr(tables, "MAX_TABLE_BYTES", 10)
    with pytest.raises(ValueError, match="past the limit"):
        read_energies(saved("wavelength_nm,energy\n690,1\n"), [690])


def test_skin_lines_come_apart_by_frame_and_run_left_to_right(saved):
    first, second = read_skin_lines(saved("frame,X (mm),Depth (mm)\n9,5,2\n9,-5,1\n0,-6,3\n0,6,4.125\n"))
    assert first.tolist() == [[-6, 3], [6, 4.125]]
    assert second.tolist() == [[-5, 1], [5, 2]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y\n-5,1\n5,1\n", "lateral_mm, depth_mm"),
        ("lateral_mm,depth_mm\n-5,4\n5,4\n5,6\n", "line 4: there is already another value at 5"),
    ],
)
def test_skin_lines_without_units_or_with_two_depths_are_refused(saved, text, message):
    with pytest.raises(ValueError, match=message):
        read_skin_lines(saved(text))


def test_spectra_are_chosen_by_heading_and_never_by_position(saved):
    path = saved(",lambda/nm,mua(Ni)//cm,mua(Cu)//cm\n0,850,1.7,6.6\n1,690,8.3,3.4\n")
    copper, nickel = read_spectra(path, ["mua(Cu)//cm", "mua_ni_cm"])
    np.testing.assert_array_equal(copper, [[690, 3.4], [850, 6.6]])
    np.testing.assert_array_equal(nickel, [[690, 8.3], [850, 1.7]])
    with pytest.raises(ValueError, match="two of mua_ni_cm, mua_cu_cm"):
        read_spectra(path, [])


def test_measured_properties_need_every_wavelength_and_the_right_unit(saved):
    header = "Role,wavelength_nm,mua_per_mm,musp_per_mm,n\n"
    path = saved(header + "Soft tissue,690,0.02,1.1,1.45\nsoft_tissue,850,0.01,0.9,\n")
    expected = {690: Medium(0.02, 1.1, n=1.45), 850: Medium(0.01, 0.9, n=1.37)}
    assert read_properties(path, [690, 850]) == {Role.SOFT_TISSUE: expected}
    with pytest.raises(ValueError, match="no values for soft_tissue at 750 nm"):
        read_properties(path, [690, 750])
    gel = read_properties(saved(header + "gel,532,0.0001,0,\ngel,690,0.001,0,\n"), [690])[Role.GEL]
    assert gel[690].n == 1.33
    with pytest.raises(ValueError, match=r"line 2: .*per cm"):
        read_properties(saved(header + "skin,690,0.2,100,\n"), [690])


def test_written_text_stays_text_and_numbers_stay_numbers(tmp_path):
    names = ["=1+1", "+A", "-B", "@C", 'Zoë, "D"']
    write_csv(tmp_path / "out.csv", [{"name": name, "offset": -1.5, "gap": np.nan} for name in names])
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["name"] for row in rows] == ["'=1+1", "'+A", "'-B", "'@C", 'Zoë, "D"']
    assert (rows[0]["offset"], rows[0]["gap"]) == ("-1.5", "")
