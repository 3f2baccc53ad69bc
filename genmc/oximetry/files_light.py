"""From what a request says of the light to a surrogate and a Monte Carlo that agree on the probe."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from genmc.io.probes import read_probe
from genmc.io.requests import MONTE_CARLO, LightRequest
from genmc.optics import Domain, Probe, Tissue
from genmc.optics.checks import check_count
from genmc.surrogate import Surrogate


class LightSource:
    """One probe and domain, lit by Monte Carlo or by a model that was trained for them."""

    def __init__(self, request: LightRequest, progress: bool = False) -> None:
        self._request, self._progress = request, progress
        self.photons = check_count("`photons`", request.photons, 2, math.inf)
        self._seed = check_count("`seed`", request.seed, 0, 2**32)
        card = self._model.card if request.model else None
        self.domain = card.domain if card else Domain()
        self.probe = read_probe(request.probe) if request.probe else card.probe if card else Probe()

    @cached_property
    def _model(self) -> Surrogate:
        return Surrogate.load(self._request.model)

    def surrogate(self) -> Surrogate:
        """Return the model, or raise ValueError if it was trained for another probe."""
        if self._model.card.probe != self.probe:
            raise ValueError(
                f"The model was trained for another probe than {self._request.probe}. Give a `model` that "
                f"was trained for it, or set `method` to {MONTE_CARLO}."
            )
        return self._model

    def simulate(self, tissue: Tissue, batches: int = 1, photons: int | None = None) -> NDArray[np.float32]:
        """Return (batch, depth, lateral) independent Monte Carlo estimates of a tissue's fluence."""
        from genmc.transport import BuiltinEngine, Scene

        scene = Scene(tissue, self.probe, self.domain)
        return (
            BuiltinEngine()
            .run(scene, photons or self.photons, self._seed, batches, self._progress)
            .batches[:, 0]
        )

    def monte_carlo(self, tissues: Sequence[Tissue]) -> list[NDArray[np.float32]]:
        """Return each tissue's (depth, lateral) fluence."""
        return [self.simulate(tissue)[0] for tissue in tissues]
