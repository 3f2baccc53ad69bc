"""`genmc export`: a surrogate as ONNX."""

from pathlib import Path

from genmc.io.atomic import new_folder
from genmc.io.requests import ExportRequest
from genmc.surrogate import Surrogate

MODEL_NAME = "model.onnx"


def run(request: ExportRequest, output: Path) -> None:
    """Write the model into `output`."""
    with new_folder(output) as folder:
        Surrogate.load(request.model).export_onnx(folder / MODEL_NAME)
    print(f"Model: {output / MODEL_NAME}")
