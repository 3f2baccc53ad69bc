"""Paired comparison of two methods."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

SIGNIFICANCE = 0.05
_NORMAL_95 = 1.96


@dataclass(frozen=True)
class Agreement:
    """How one method's readings differ from another's. With fewer than two pairs, the spreads are NaN.

    Attributes:
        pairs: Units that both methods read.
        mean_difference: First method less second.
        interval: 95 % confidence interval of that mean.
        limits: Bland and Altman's limits of agreement, within which 95 % of differences lie.
        p_value: Of the two-sided paired t-test.
    """

    pairs: int
    mean_difference: float
    interval: tuple[float, float]
    limits: tuple[float, float]
    p_value: float

    @classmethod
    def of(cls, first: ArrayLike, second: ArrayLike) -> "Agreement":
        """Compare one reading by each method for each unit, leaving out pairs with a NaN."""
        differences = np.subtract(first, second, dtype=float).ravel()
        differences = differences[np.isfinite(differences)]
        mean = float(differences.mean()) if differences.size else np.nan
        if differences.size < 2:
            return cls(differences.size, mean, (np.nan, np.nan), (np.nan, np.nan), np.nan)
        spread = float(differences.std(ddof=1))
        if spread == 0:  # As when both methods clip at 100 %; t is then undefined.
            return cls(differences.size, mean, (mean, mean), (mean, mean), float(mean == 0))
        test = stats.ttest_1samp(differences, 0.0)
        low, high = test.confidence_interval(1 - SIGNIFICANCE)
        limits = (mean - _NORMAL_95 * spread, mean + _NORMAL_95 * spread)
        return cls(differences.size, mean, (float(low), float(high)), limits, float(test.pvalue))

    @property
    def mark(self) -> str:
        """The paper's annotation: "n.s." or the p value. It is empty where there was no test."""
        if np.isnan(self.p_value):
            return ""
        if self.p_value >= SIGNIFICANCE:
            return "n.s."
        return "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.3f}"
