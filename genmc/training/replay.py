"""CUDA graphs, for steps that spend longer launching kernels than running them."""

from collections import Counter
from collections.abc import Callable

import torch
from torch import Tensor

_EAGER_CALLS = 2  # cuDNN chooses its kernels in the first, which a graph cannot record.


class Replayed:
    """A function of tensors that is recorded once for each shape of its inputs, then replayed.

    It must do the same work each time, and keep any state in tensors that it changes in place. On a CPU it is
    simply called.
    """

    def __init__(self, function: Callable[..., Tensor]) -> None:
        self._function = function
        self._calls: Counter[object] = Counter()
        self._graphs: dict[object, tuple[torch.cuda.CUDAGraph, list[Tensor], Tensor]] = {}

    def __call__(self, *inputs: Tensor) -> Tensor:
        shapes = tuple(tensor.shape for tensor in inputs)
        self._calls[shapes] += 1
        if not inputs[0].is_cuda or self._calls[shapes] <= _EAGER_CALLS:
            return self._function(*inputs)
        if shapes not in self._graphs:
            # The graphs share their scratch memory, as only one runs at a time.
            pool = next((graph.pool() for graph, _, _ in self._graphs.values()), None)
            graph, own_inputs = torch.cuda.CUDAGraph(), [tensor.clone() for tensor in inputs]
            with torch.cuda.graph(graph, pool=pool):
                self._graphs[shapes] = graph, own_inputs, self._function(*own_inputs)
        graph, own_inputs, output = self._graphs[shapes]
        for own, tensor in zip(own_inputs, inputs, strict=True):
            own.copy_(tensor)
        graph.replay()
        return output.clone()
