"""Trained model in, fluence out."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import overload

import numpy as np
from numpy.typing import NDArray

from genmc.io.atomic import atomic_file
from genmc.networks.scales import decode, encode
from genmc.optics import Tissue
from genmc.optics.medium import PROPERTIES
from genmc.optics.resampling import resample
from genmc.surrogate.grid import PIXEL_MM, network_shape, to_network_grid
from genmc.surrogate.model_file import SHIPPED_MODEL, ModelFile
from genmc.surrogate.runtimes import OnnxRuntime, TorchRuntime

_INDEX = PROPERTIES.index("n")


class Surrogate:
    """A trained network that stands in for Monte Carlo, for the probe and the tissues that it was trained on.

    Attributes:
        card: Its probe, domain, scale and coverage.
    """

    def __init__(self, file: ModelFile, device: str = "cpu") -> None:
        self.card = file.card
        self._file = file
        self._runtime = OnnxRuntime(file) if file.graph and device == "cpu" else TorchRuntime(file, device)

    @classmethod
    def load(cls, path: str | Path | None = None, device: str = "cpu") -> "Surrogate":
        """Load the shipped model, a model file or a run's folder, on a torch device such as "cuda"."""
        return cls(ModelFile.read(SHIPPED_MODEL if path is None else path), device)

    @overload
    def predict(self, tissue: Tissue, *, extrapolate: bool = False) -> NDArray[np.float32]: ...

    @overload
    def predict(
        self, tissue: Iterable[Tissue], *, extrapolate: bool = False
    ) -> list[NDArray[np.float32]]: ...

    def predict(
        self, tissue: Tissue | Iterable[Tissue], *, extrapolate: bool = False
    ) -> NDArray[np.float32] | list[NDArray[np.float32]]:
        """Predict the fluence in one tissue, or in each of several, which may differ in size.

        Args:
            tissue: The imaging plane at one wavelength, at any pixel pitch.
            extrapolate: Answer outside the card's coverage too, where the error is unknown. A field over
                48 mm a side is refused even so.

        Returns:
            (depth, lateral) fluence in 1/mm² for each unit of emitted energy, or a list of such maps. A model
            whose scale is "relative" gives each map over its own maximum.

        Raises:
            OutsideCoverageError: The tissue is unlike the model's training data.
        """
        tissues = list(tissue) if isinstance(tissue, Iterable) else [tissue]
        by_shape = defaultdict(list)
        for position, each in enumerate(tissues):
            if not isinstance(each, Tissue):
                raise ValueError(f"predict takes a Tissue or a list of them, not {type(each).__name__}.")
            if not extrapolate:
                self.card.coverage.check(each)
            by_shape[network_shape(each.shape, each.pixel_mm)].append(position)

        maps: dict[int, NDArray[np.float32]] = {}
        size = self._runtime.batch_size
        for positions in by_shape.values():
            for batch in (positions[start : start + size] for start in range(0, len(positions), size)):
                maps.update(zip(batch, self._predict_alike([tissues[at] for at in batch]), strict=True))
        return maps[0] if isinstance(tissue, Tissue) else [maps[at] for at in range(len(tissues))]

    def export_onnx(self, path: str | Path) -> None:
        """Write the network for other software.

        It takes float32 "properties" of shape (batch, 4, depth, lateral): absorption, reduced scattering,
        g and n at 0.1 mm, with sides of 256, 352 or 480. It returns "fluence" in the card's scale, and does
        not check the coverage.
        """
        from genmc.surrogate.onnx_export import to_onnx

        with atomic_file(Path(path)) as partial:
            partial.write_bytes(to_onnx(self._file).SerializeToString())

    def _predict_alike(self, tissues: list[Tissue]) -> Iterable[NDArray[np.float32]]:
        """Yield the maps of tissues that share a network grid."""
        native = [tissue.property_maps() for tissue in tissues]
        gridded = [
            to_network_grid(maps, tissue.pixel_mm) for maps, tissue in zip(native, tissues, strict=True)
        ]
        outputs = self._runtime(np.stack(gridded) if len(gridded) > 1 else gridded[0][None])
        for tissue, before, after, output in zip(tissues, native, gridded, outputs, strict=True):
            fluence = decode(output, self.card.scale)
            if after is not before:
                # Fluence steps where the index does, and fluence over n² is smooth enough to interpolate.
                smooth = resample(
                    fluence / after[_INDEX] ** 2, PIXEL_MM, tissue.shape, tissue.pixel_mm, smooth=True
                )
                fluence = smooth * before[_INDEX] ** 2
            yield encode(fluence, "relative") if self.card.scale == "relative" else fluence
