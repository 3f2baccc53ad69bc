"""The model file: safetensors, with a card in its header. It holds no code and no import path.

Nothing here loads torch until it is handed or asked for a network, since the shipped model starts without it.
"""

from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from genmc.io.atomic import atomic_file
from genmc.networks import build_generator
from genmc.surrogate.card import ModelCard

if TYPE_CHECKING:
    from torch import Tensor, nn

FORMAT_VERSION = 1
SHIPPED_MODEL = Path(__file__).with_name("genmc_fast.safetensors")
SHIPPED = "shipped"
"""What a config calls that model, in place of a path."""
MODEL_NAME = "model.safetensors"
"""A model's name inside a training run's folder."""

_GRAPH = "onnx graph"  # No tensor of a network can have this name.


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A trained network at rest.

    Attributes:
        tensors: Its parameters and buffers by name.
        graph: Its ONNX graph, if it has been given one.
        graph_needs: The `tensors` that the graph refers to rather than repeats.
    """

    card: ModelCard
    tensors: dict[str, NDArray[Any]]
    graph: bytes | None = None
    graph_needs: tuple[str, ...] = ()

    @classmethod
    def read(cls, path: str | Path) -> "ModelFile":
        """Read a model file, or that of a run's folder, or raise ValueError."""
        path = Path(path).expanduser()
        path = path / MODEL_NAME if path.is_dir() else path
        if not path.is_file():
            raise ValueError(f"There is no model at {path}. Give a {MODEL_NAME} or a training run's folder.")
        try:
            with safetensors.safe_open(path, "numpy") as file:
                header = file.metadata() or {}
                version = int(header["genmc_format"])
                if version <= FORMAT_VERSION:
                    tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
                    graph = tensors.pop(_GRAPH).tobytes() if _GRAPH in tensors else None
                    return cls(
                        ModelCard.from_json(header["card"]),
                        tensors,
                        graph,
                        tuple(header["graph_needs"].split()),
                    )
        except (safetensors.SafetensorError, KeyError, TypeError, ValueError) as error:
            raise ValueError(
                f"{path} is not a GenMC model, or is damaged ({error}). Give a training run's {MODEL_NAME}."
            ) from None
        raise ValueError(
            f"{path} has model format {version}, and this release reads {FORMAT_VERSION}. Upgrade GenMC."
        )

    def write(self, path: str | Path) -> None:
        """Write the file whole or not at all."""
        graph = {_GRAPH: np.frombuffer(self.graph, np.uint8)} if self.graph else {}
        header = {
            "genmc_format": str(FORMAT_VERSION),
            "card": self.card.to_json(),
            "graph_needs": " ".join(self.graph_needs),
        }
        with atomic_file(Path(path)) as partial:
            partial.write_bytes(safetensors.numpy.save(self.tensors | graph, header))

    def network(self) -> "nn.Module":
        """Return the torch module, on the CPU and in evaluation mode."""
        import torch

        with torch.device("meta"):  # Nothing is allocated or computed that the file is about to replace.
            network = build_generator(self.card.generator, self.card.settings)
        shapes = {name: tuple(tensor.shape) for name, tensor in _named_tensors(network).items()}
        if shapes != {name: values.shape for name, values in self.tensors.items()}:
            raise ValueError(
                f"The model's weights do not fit the {self.card.generator} that its card describes."
            )
        network.to_empty(device="cpu")
        with torch.no_grad():
            for name, tensor in _named_tensors(network).items():
                tensor.copy_(torch.from_numpy(self.tensors[name]))
        return network.eval()


def save_model(path: str | Path, network: "nn.Module", card: ModelCard) -> None:
    """Write a network and its card."""
    tensors = {
        name: tensor.detach().cpu().contiguous().numpy() for name, tensor in _named_tensors(network).items()
    }
    ModelFile(card, tensors).write(path)


def load_network(path: str | Path) -> tuple["nn.Module", ModelCard]:
    """Return the network and card of a model file, or raise ValueError."""
    file = ModelFile.read(path)
    return file.network(), file.card


def _named_tensors(network: "nn.Module") -> dict[str, "Tensor"]:
    return dict(chain(network.named_parameters(), network.named_buffers()))
