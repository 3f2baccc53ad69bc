import numpy as np
import pytest

from genmc.reporting.statistics import Agreement

# Student's sleep data (Biometrika 6:1, 1908), whose paired t-test is a textbook example.
DRUG_1 = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
DRUG_2 = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


def test_agreement_matches_the_textbook():
    agreement = Agreement.of([*DRUG_1, np.nan], [*DRUG_2, 1.0])
    assert (agreement.pairs, agreement.mark) == (10, "p = 0.003")
    assert agreement.mean_difference == pytest.approx(-1.58)
    assert agreement.interval == pytest.approx((-2.4599, -0.7001), abs=1e-4)
    assert agreement.limits == pytest.approx((-1.58 - 1.96 * 1.23, -1.58 + 1.96 * 1.23), abs=1e-3)


@pytest.mark.parametrize(
    ("first", "second", "mark"),
    [([1, 2, 3], [2, 1, 3.1], "n.s."), ([100, 100], [100, 100], "n.s."), ([1], [2], ""), ([], [], "")],
)
def test_marks(first, second, mark):
    assert Agreement.of(first, second).mark == mark
