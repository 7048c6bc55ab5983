"""A network as an ONNX file, for any number of sequences of any length."""

import json
from collections.abc import Mapping
from pathlib import Path

import torch
from onnx import ModelProto, compose, helper
from torch import Tensor, nn

from chainlab.acoustics.network import CHUNK_OUTPUT_FRAMES
from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.manifest import Bundle
from chainlab.errors import ChainlabError
from chainlab.features.encoder import SAMPLE_RATE, Encoder
from chainlab.models.calling import run_network
from chainlab.models.ctc.network import CtcNetwork
from chainlab.models.registry import contexts
from chainlab.models.tracing import Example, random_tensor, trace
from chainlab.networks.builder import RUNTIME_DOMAIN
from chainlab.networks.quantisation import dequantise
from chainlab.networks.storage import load_model, save_model
from chainlab.tasks.chain.acoustic_model import AcousticModel
from chainlab.tasks.ctc.conversion import network_graph, spectra_graph
from chainlab.tasks.ctc.description import CtcDescription

_TRIED_SHAPES = ((2, 400), (1, 1), (3, 47), (1, 201))
_MAX_BYTES_IN_ONE_FILE = 2 * 10**9  # just under protobuf's limit


class _WholeUtterances(nn.Module):
    """Works in chunks, as `AcousticModel` does. The network then sees one length, and torch need
    not reason about strides of an unknown one, which is slow and often fails.
    """

    def __init__(self, model: AcousticModel) -> None:
        super().__init__()
        self.network, self.subsampling = model.network, model.subsampling

    def forward(self, features: Tensor, ivectors: Tensor | None = None) -> Tensor:
        (left, right), width = contexts(self.network), CHUNK_OUTPUT_FRAMES * self.subsampling
        sequences, frames = features.shape[:2]
        chunks = (frames + width - 1) // width
        times = torch.arange(chunks)[:, None] * width + torch.arange(-left, width + right)
        if ivectors is not None:
            ivectors = ivectors[:, None].expand(-1, chunks, -1).flatten(0, 1)
        inputs = features[:, times.clamp(0, frames - 1)].flatten(0, 1)
        output = run_network(self.network, inputs, ivectors)[0]
        kept = torch.arange((frames + self.subsampling - 1) // self.subsampling)
        return output.reshape(sequences, -1, output.shape[2])[:, kept]


class _Unpadded(nn.Module):
    def __init__(self, network: CtcNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor) -> Tensor:
        output: Tensor = self.network(frames, torch.full(frames.shape[:1], frames.shape[1]))[0]
        return output


def export_chain(checkpoint: Path, bundle: Bundle | None, target: Path) -> None:
    model = AcousticModel(checkpoint, torch.device("cpu"))
    left, right = contexts(model.network)
    sizes = {"left_context": left, "right_context": right, "subsampling": model.subsampling}
    metadata = {key: str(value) for key, value in sizes.items()}
    if model.cmvn_options is not None:
        metadata["cmvn_opts"] = " ".join(model.cmvn_options)
    front_end = bundle and read_front_end(bundle)
    needs_speaker = model.spec.ivector_dim or "--norm-means=true" in (model.cmvn_options or ())
    if isinstance(front_end, Encoder) and needs_speaker:
        raise ChainlabError("an encoder is exported only without i-vectors and features.cmvn")

    examples = _examples(model.spec.feat_dim, model.spec.ivector_dim)
    graph = trace(_WholeUtterances(model), examples, ["output"])
    if isinstance(front_end, Encoder):
        graph, metadata["sample_rate"] = _after_encoder(front_end, graph), str(SAMPLE_RATE)
    elif bundle and front_end and front_end.kaldi_options:
        metadata["mfcc.conf"] = bundle.file("mfcc.conf").read_text()
    elif bundle:
        settings = {**bundle["front_end"], "sample_rate": bundle["sample_rate"]}
        metadata["front_end"] = json.dumps(settings)
    _write(graph, metadata, target)


def export_ctc(checkpoint: Path, bundle: Bundle | None, target: Path) -> None:
    """The spectra are part of it, so that nobody has to compute them alike."""
    description, network = CtcDescription.load(checkpoint)
    if description.encoder_dim:
        if not (bundle and isinstance(encoder := read_front_end(bundle), Encoder)):
            raise ChainlabError("this network needs its encoder; name its bundle")
        head = trace(_Unpadded(network), _examples(encoder.dim, 0), ["output"])
        graph, rate = _after_encoder(encoder, head), SAMPLE_RATE
    else:
        parts = (spectra_graph(description.spectra()), network_graph(description, network))
        graph, rate = _joined(*parts), description.sample_rate
    units = json.dumps(description.units, ensure_ascii=False)
    _write(graph, {"sample_rate": str(rate), "units": units}, target)


def _examples(feat_dim: int, ivector_dim: int) -> list[Example]:
    return [
        {"features": random_tensor(sequences, frames, feat_dim)}
        | ({"ivectors": random_tensor(sequences, ivector_dim)} if ivector_dim else {})
        for sequences, frames in _TRIED_SHAPES
    ]


def _after_encoder(encoder: Encoder, network: ModelProto) -> ModelProto:
    """In float32, since only onnxruntime has our int8 products."""
    return _joined(dequantise(load_model(encoder.file)), network)


def _joined(first: ModelProto, second: ModelProto) -> ModelProto:
    """The outputs of `first`, in order, become the inputs of `second`."""
    front = compose.add_prefix(first, "front/", rename_inputs=False, inplace=True).graph
    links = zip(front.output, second.graph.input, strict=True)
    front.node.extend(helper.make_node("Identity", [a.name], [b.name]) for a, b in links)
    front.node.extend(second.graph.node)
    front.initializer.extend(second.graph.initializer)
    front.ClearField("output")
    front.ClearField("value_info")  # the two may have one name for different sizes
    front.output.extend(second.graph.output)
    first.functions.extend(second.functions)
    versions = {x.domain: x for model in (first, second) for x in model.opset_import}
    first.ClearField("opset_import")
    first.opset_import.extend(x for domain, x in versions.items() if domain != RUNTIME_DOMAIN)
    return first


def _write(model: ModelProto, metadata: Mapping[str, str], target: Path) -> None:
    """One file if it fits; if not, its weights lie beside it."""
    helper.set_model_props(model, dict(metadata))
    if sum(len(each.raw_data) for each in model.graph.initializer) > _MAX_BYTES_IN_ONE_FILE:
        save_model(model, target)
    else:
        target.write_bytes(model.SerializeToString())
