import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import genmc
from genmc.optics.spectra import blood, sulfates
from genmc.oximetry import SULFATES, Spectra


def test_tabulated_venous_blood_reads_75_percent():
    assert genmc.unmix([0.386, 0.517], [690, 850]) == pytest.approx(0.75, abs=0.001)


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.floats(0, 1), st.lists(st.integers(650, 1000), max_size=3, unique=True), st.integers(0, 99))
def test_mixing_then_unmixing_returns_the_saturation(so2, extra_nm, seed):
    rng = np.random.default_rng(seed)
    nm = rng.permutation(list({690, 850, *extra_nm}))
    fluence, energies = rng.uniform(1e-6, 1, (len(nm), 3, 4)), rng.uniform(1, 4, len(nm))
    pa = (blood(nm, so2) * energies)[:, None, None] * fluence
    np.testing.assert_allclose(genmc.unmix(pa, nm, fluence, energies), np.full((3, 4), so2), atol=1e-9)


def test_other_absorbers():
    assert genmc.unmix(sulfates([690, 850], 0.25), [690, 850], spectra=SULFATES) == pytest.approx(0.25)
    dyes = Spectra([900, 700], [[3, 1], [0, 2]])
    assert genmc.unmix([0.1 + 1.8, 0.2 + 0.9], [700, 800], spectra=dyes) == pytest.approx(0.1)


def test_pixels_without_signal_or_light_are_undefined_and_the_rest_clipped():
    pa, fluence = np.array([[0, 1, np.nan, 0.1], [0, 1, 1, 1]]), np.array([[1, 0, 1, 1], [1, 1, 1, 1]])
    np.testing.assert_array_equal(genmc.unmix(pa, [690, 850], fluence), [np.nan, np.nan, np.nan, 1])
    assert genmc.unmix(pa, [690, 850], fluence, clip=False)[3] > 1


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"wavelengths_nm": [690]}, "2 to"),
        ({"wavelengths_nm": [690, 690]}, "repeat"),
        ({"wavelengths_nm": [0.69, 0.85]}, "in nm"),
        ({"wavelengths_nm": [690, 1064]}, "650 to 1000"),
        ({"wavelengths_nm": [690, 690.01]}, "look alike"),
        ({"pa": np.ones((4, 4, 2))}, "first axis"),
        ({"pa": np.ones((2, 4, 4), complex)}, "abs"),
        ({"fluence": np.ones((4, 4))}, "one grid"),
        ({"energies": [1, 0]}, "above 0"),
        ({"energies": np.ones((2, 4))}, "one energy"),
    ],
)
def test_bad_input_is_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        genmc.unmix(**{"pa": np.ones((2, 4, 4)), "wavelengths_nm": [690, 850]} | arguments)


def test_unmixing_loads_neither_torch_nor_numba():
    code = "import sys, genmc; genmc.unmix; sys.exit(bool({'torch', 'numba'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True, timeout=240)
