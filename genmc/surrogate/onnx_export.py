"""Networks as ONNX: a file for other software, or a graph inside the model file for a quick start."""

import logging
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper

from genmc.optics.medium import USUAL_G
from genmc.surrogate.grid import SIDES_PIXELS
from genmc.surrogate.model_file import ModelFile
from genmc.surrogate.runtimes import INPUT_NAME

_OPSET = 18  # The oldest that torch's exporter writes, for the sake of MATLAB and embedded runtimes.
_SIDE_STEP_PIXELS = 32


def to_onnx(file: ModelFile) -> onnx.ModelProto:
    """Return a self-contained graph, with the card among its metadata."""
    # Sizes that differ from one another and from 1, which the tracer would otherwise take as fixed.
    example = torch.tensor([0.01, 1.0, USUAL_G, 1.4]).reshape(1, -1, 1, 1).repeat(2, 1, *SIDES_PIXELS[:2])
    steps = {"min": min(SIDES_PIXELS) // _SIDE_STEP_PIXELS, "max": max(SIDES_PIXELS) // _SIDE_STEP_PIXELS}
    sides = {axis: _SIDE_STEP_PIXELS * torch.export.Dim(name, **steps) for axis, name in ((2, "d"), (3, "w"))}
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            file.network(),
            (example,),
            input_names=[INPUT_NAME],
            output_names=["fluence"],
            dynamic_shapes=({0: torch.export.Dim("batch"), **sides},),
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]  # Stack traces, with the exporting machine's paths.
    onnx.helper.set_model_props(model, {"card": file.card.to_json()})
    return model


def add_graph(path: Path) -> None:
    """Give a model file its graph, so that it starts without torch and runs in ONNX Runtime."""
    file = ModelFile.read(path)
    model = to_onnx(file)
    del model.metadata_props[:]
    needs = []
    for tensor in model.graph.initializer:
        if tensor.name in file.tensors and np.array_equal(
            numpy_helper.to_array(tensor), file.tensors[tensor.name]
        ):
            onnx.external_data_helper.set_external_data(tensor, location=tensor.name)
            tensor.ClearField("raw_data")
            needs.append(tensor.name)
    replace(file, graph=model.SerializeToString(), graph_needs=tuple(needs)).write(path)
