"""A network as an ONNX file, for any number of sequences of any length."""

import json
import logging
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from chainlab.bundle.ctc_description import CtcDescription
from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.manifest import Bundle
from chainlab.errors import ChainlabError, require_extra
from chainlab.export.agreement import check_agreement, random_inputs
from chainlab.features.encoders.front_end import Encoder
from chainlab.features.encoders.store import HOP, SAMPLE_RATE, WINDOW
from chainlab.features.spectra import Spectra
from chainlab.models.calling import run_network
from chainlab.models.ctc.network import CtcNetwork
from chainlab.models.registry import contexts
from chainlab.tasks.chain.acoustic_model import CHUNK_OUTPUT_FRAMES, AcousticModel

_CHECKED_SHAPES = ((1, 1), (3, 47), (1, 201))


@dataclass(frozen=True)
class _Export:
    """A module, and how to call it."""

    network: nn.Module
    examples: Callable[[int, int], Mapping[str, Tensor]]
    """Inputs by name, for so many sequences of so many frames. The first has a time axis."""
    traced_frames: int
    """Enough that no axis inside has a length of 1, which torch would take to be fixed."""
    outputs: tuple[str, ...]
    metadata: Mapping[str, str]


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


def export_chain(checkpoint: Path, bundle: Bundle | None, target: Path) -> None:
    model = AcousticModel(checkpoint, torch.device("cpu"))

    def examples(sequences: int, frames: int) -> dict[str, Tensor]:
        inputs = {"features": random_inputs(sequences, frames, model.spec.feat_dim)}
        if model.spec.ivector_dim:
            inputs["ivectors"] = random_inputs(sequences, model.spec.ivector_dim)
        return {name: torch.from_numpy(values) for name, values in inputs.items()}

    left, right = contexts(model.network)
    metadata = {"left_context": left, "right_context": right, "subsampling": model.subsampling}
    texts = {key: str(value) for key, value in metadata.items()}
    if model.cmvn_options is not None:
        texts["cmvn_opts"] = " ".join(model.cmvn_options)
    front_end = bundle and read_front_end(bundle)
    if isinstance(front_end, Encoder):
        if model.spec.ivector_dim or "--norm-means=true" in (model.cmvn_options or ()):
            raise ChainlabError("an encoder is exported only without i-vectors and features.cmvn")
        _write(_with_encoder(front_end, _WholeUtterances(model), texts), target)
        return
    if bundle and front_end and front_end.kaldi_options:
        texts["mfcc.conf"] = bundle.file("mfcc.conf").read_text()
    elif bundle:
        texts["front_end"] = json.dumps(
            {**bundle["front_end"], "sample_rate": bundle["sample_rate"]}
        )
    _write(_Export(_WholeUtterances(model), examples, 400, ("output",), texts), target)


def _with_encoder(encoder: Encoder, head: nn.Module, metadata: dict[str, str]) -> _Export:
    def examples(sequences: int, frames: int) -> dict[str, Tensor]:
        return {"samples": torch.from_numpy(random_inputs(sequences, WINDOW + frames * HOP)) / 10}

    network = _AfterEncoder(encoder.network, head)
    return _Export(
        network, examples, 400, ("output",), metadata | {"sample_rate": str(SAMPLE_RATE)}
    )


class _AfterEncoder(nn.Module):
    def __init__(self, encoder: nn.Module, network: nn.Module) -> None:
        super().__init__()
        self.encoder, self.network = encoder, network

    def forward(self, samples: Tensor) -> Tensor:
        output: Tensor = self.network(self.encoder(samples))
        return output


class _Unpadded(nn.Module):
    def __init__(self, network: CtcNetwork) -> None:
        super().__init__()
        self.network = network

    def forward(self, frames: Tensor) -> Tensor:
        output: Tensor = self.network(frames, torch.full(frames.shape[:1], frames.shape[1]))[0]
        return output


class _FromSamples(nn.Module):
    def __init__(self, spectra: Spectra, network: CtcNetwork) -> None:
        super().__init__()
        self.spectra, self.network = spectra, network

    def forward(self, samples: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        output, frames = self.network(*self.spectra(samples, lengths))
        return output, frames


def export_ctc(checkpoint: Path, bundle: Bundle | None, target: Path) -> None:
    """The spectra are part of it, so that nobody has to compute them alike."""
    description, network = CtcDescription.load(checkpoint)
    units = json.dumps(description.units, ensure_ascii=False)
    if description.encoder_dim:
        if not (bundle and isinstance(encoder := read_front_end(bundle), Encoder)):
            raise ChainlabError("this network needs its encoder; name its bundle")
        _write(_with_encoder(encoder, _Unpadded(network), {"units": units}), target)
        return
    spectra = description.spectra()

    def examples(sequences: int, frames: int) -> dict[str, Tensor]:
        samples = torch.from_numpy(random_inputs(sequences, frames * spectra.hop)) / 10
        return {"samples": samples, "lengths": samples.shape[1] // torch.arange(1, sequences + 1)}

    metadata = {"sample_rate": str(description.sample_rate), "units": units}
    module = _FromSamples(spectra, network)
    _write(_Export(module, examples, 24, ("output", "frames"), metadata), target)


def _write(export: _Export, target: Path) -> None:
    require_extra("onnx", "onnx", "onnxscript", "onnxruntime")
    import onnxruntime

    network, inputs = export.network.eval(), export.examples(2, export.traced_frames)
    axes = [{0: "batch", 1: "time"}, *({0: "batch"} for _ in range(len(inputs) - 1))]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            program = torch.onnx.export(
                network,
                tuple(inputs.values()),
                input_names=list(inputs),
                output_names=export.outputs,
                dynamic_shapes=tuple(axes),
                dynamo=True,
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        reason = str(error.__cause__ or error).strip().partition("\n")[0]
        raise ChainlabError(f"torch cannot export this network to ONNX: {reason}") from None
    assert program is not None
    program.model.metadata_props.update(export.metadata)
    program.save(target, external_data=False)

    session = onnxruntime.InferenceSession(target, providers=["CPUExecutionProvider"])
    if any(isinstance(size, int) for size in session.get_inputs()[0].shape[:2]):
        raise ChainlabError(
            "the network fixes its input's size, so nothing was exported; "
            "in its forward method, write x.shape[0] for len(x), and take no int() of a size"
        )
    for shape in _CHECKED_SHAPES:
        inputs = export.examples(*shape)
        with torch.no_grad():
            expected = network(*inputs.values())
        feed = {name: tensor.numpy() for name, tensor in inputs.items()}
        first = expected if isinstance(expected, Tensor) else expected[0]
        check_agreement("onnxruntime", np.asarray(session.run(None, feed)[0]), first.numpy())
