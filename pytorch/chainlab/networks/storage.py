"""A network on disk: NAME.onnx has its graph, and NAME.weights its large tensors.

Apart from the graph, they may pass protobuf's limit of 2 GB, and onnxruntime can map them.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import onnx
from onnx import ModelProto, external_data_helper

_MIN_EXTERNAL_BYTES = 1024
_PAGE_BYTES = 4096


def weights_file(path: Path) -> Path:
    return path.with_suffix(".weights")


def save_model(model: ModelProto, path: Path) -> None:
    """Write both files. `model` keeps its weights."""
    graph = ModelProto()
    graph.CopyFrom(model)
    path.parent.mkdir(parents=True, exist_ok=True)
    for old in (path, weights_file(path)):
        old.unlink(missing_ok=True)  # another process may have it mapped, or share it by a link
    with weights_file(path).open("wb") as weights:
        for tensor in graph.graph.initializer:
            if len(content := tensor.raw_data) >= _MIN_EXTERNAL_BYTES:
                weights.write(bytes(-weights.tell() % _PAGE_BYTES))
                place = (weights_file(path).name, weights.tell(), len(content))
                external_data_helper.set_external_data(tensor, *place)
                weights.write(content)
                tensor.ClearField("raw_data")
    path.write_bytes(graph.SerializeToString())


def load_model(path: Path) -> ModelProto:
    """With its weights. onnx's own loader refuses files that experiments share by hard links."""
    model = onnx.load(path, load_external_data=False)
    with weights_file(path).open("rb") as weights:
        for tensor in filter(external_data_helper.uses_external_data, model.graph.initializer):
            place = external_data_helper.ExternalDataInfo(tensor)
            weights.seek(place.offset or 0)
            tensor.raw_data = weights.read(place.length)
            tensor.ClearField("external_data")
            tensor.ClearField("data_location")
    return model


@contextmanager
def saved_temporarily(model: ModelProto) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as folder:
        save_model(model, path := Path(folder, "network.onnx"))
        yield path
