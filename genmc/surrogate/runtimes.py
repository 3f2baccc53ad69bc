"""The two ways to run a network: (batch, 4, depth, lateral) properties to (batch, depth, lateral) maps."""

import os

import numpy as np
from numpy.typing import NDArray

from genmc.surrogate.model_file import ModelFile

INPUT_NAME = "properties"


class OnnxRuntime:
    """Runs a file's own graph on the CPU. It starts and runs several times faster than torch."""

    batch_size = 1  # One map's features fit the cache, and a batch's do not.

    def __init__(self, file: ModelFile) -> None:
        # By default it reports each model to Microsoft, from threads that can hang a process as it exits.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime

        options = onnxruntime.SessionOptions()
        # One variable then limits every library's threads; 0 is one for each core.
        options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", "").partition(",")[0] or 0)
        # Otherwise idle threads spin between maps, and take the cores from whatever runs next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # The session reads these in place for as long as it lives.
        self._weights = [
            onnxruntime.OrtValue.ortvalue_from_numpy(file.tensors[name]) for name in file.graph_needs
        ]
        options.add_external_initializers(list(file.graph_needs), self._weights)
        self._session = onnxruntime.InferenceSession(file.graph, options, providers=["CPUExecutionProvider"])

    def __call__(self, properties: NDArray[np.float32]) -> NDArray[np.float32]:
        return self._session.run(None, {INPUT_NAME: properties})[0][:, 0]


class TorchRuntime:
    """Runs any generator on any torch device, in float32."""

    def __init__(self, file: ModelFile, device: str) -> None:
        import torch

        try:
            self._device = torch.empty(0, device=device).device
        except (AssertionError, RuntimeError, TypeError) as error:
            raise ValueError(f"The device {device!r} cannot be used ({error}). Use device='cpu'.") from None
        self._network = file.network().to(self._device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.batch_size = 1 if self._device.type == "cpu" else 16

    def __call__(self, properties: NDArray[np.float32]) -> NDArray[np.float32]:
        import torch

        with torch.inference_mode():
            return self._network(torch.from_numpy(properties).to(self._device))[:, 0].cpu().numpy()
