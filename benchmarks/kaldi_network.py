"""TDNN-Fs in nnet3's components: the twin of chainlab's default, and Kaldi's own recipe's."""

import re
import subprocess
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from chainlab.config.chain import ModelConfig
from chainlab.models.cepstra import cepstra_to_bands
from chainlab.models.registry import NetworkSpec

FEAT_DIM = 40
_AFFINE = "NaturalGradientAffine"
# A frame, its slope and its curvature, from five frames.
_DELTAS = np.array([[0, 0, 1, 0, 0], [0, -1, 0, 1, 0], [1, 0, -2, 0, 1]])


def write_kaldi_network(path: Path, num_pdfs: int) -> None:
    trained = "max-change=0.75 l2-regularize=0.01"
    lines = [
        f"input-node name=input dim={FEAT_DIM}",
        *_node("normalise", _spliced("input", 1), "BatchNorm", f"dim={3 * FEAT_DIM}"),
        *_hidden_layers(ModelConfig(), "normalise", 3 * FEAT_DIM, trained, dropout=True),
        *_output_layers(ModelConfig(), num_pdfs, trained, trained),
    ]
    _initialise(path, lines)


def write_recipe_network(path: Path, model: ModelConfig, ivector_dim: int, num_pdfs: int) -> None:
    """With the input, SpecAugment and regularisation of `mini_librispeech`'s tdnn_1j."""
    bands, size = f"dim={FEAT_DIM}", 3 * FEAT_DIM
    to_bands = _fixed(path.with_name("bands.mat"), cepstra_to_bands(FEAT_DIM).T.numpy())
    to_deltas = _fixed(path.with_name("deltas.mat"), np.kron(_DELTAS, np.eye(FEAT_DIM)))
    time_masks = f"{bands} zeroed-proportion=0.2 time-mask-max-frames=20"
    source = "Append(normalise, Scale(0.4, ReplaceIndex(ivector, t, 0)))"
    trained = "max-change=0.75 l2-regularize=0.03"
    output = "max-change=1.5 l2-regularize=0.015 param-stddev=0 bias-stddev=0"
    lines = [
        *([f"input-node name=ivector dim={ivector_dim}"] if ivector_dim else []),
        f"input-node name=input {bands}",
        *_node("bands", "input", "FixedAffine", to_bands),
        *_node("norm", "bands", "BatchNorm", bands),
        *_node("band_masks", "norm", "GeneralDropout", f"{bands} specaugment-max-proportion=0.5"),
        *_node("time_masks", "band_masks", "SpecAugmentTimeMask", time_masks),
        *_node("deltas", _spliced("time_masks", 2), "FixedAffine", to_deltas),
        *_node("normalise", "deltas", "BatchNorm", f"dim={size}"),
        *_hidden_layers(
            model,
            source if ivector_dim else "normalise",
            size + ivector_dim,
            trained,
            dropout=False,
        ),
        *_output_layers(model, num_pdfs, output, f"{output} learning-rate-factor=5"),
    ]
    _initialise(path, lines)


def twin_of(path: Path, num_pdfs: int) -> torch.nn.Module:
    """chainlab's network with the weights of Kaldi's, whose components are named after ours."""
    network = NetworkSpec.from_config(ModelConfig(), FEAT_DIM, 0, num_pdfs).build()
    values = {}
    for component in path.read_text().split("<ComponentName> ")[1:]:
        for kind, numbers in re.findall(
            r"<(Linear|Bias|)Params>\s+\[(.*?)\]", component, re.DOTALL
        ):
            name = f"{component.split()[0]}.{'bias' if kind == 'Bias' else 'weight'}"
            values[name] = torch.tensor([float(number) for number in numbers.split()])
    for name, parameter in network.named_parameters():
        parameter.detach().copy_(values.pop(name).view_as(parameter))
    assert not any(map(len, values.values())), "Kaldi's network has more weights than ours"
    return network


def _hidden_layers(
    model: ModelConfig, source: str, in_dim: int, trained: str, *, dropout: bool
) -> Iterator[str]:
    """They end in the nodes `chain_head.norm` and `xent_head.norm`."""
    hidden, narrow, prefinal = model.hidden_dim, model.bottleneck_dim, model.prefinal_dim
    constrained = f"{trained} orthonormal-constraint=-1"
    yield from _weights("first.affine", source, _AFFINE, (in_dim, hidden), trained)
    yield from _activation("first", hidden, dropout=dropout)

    below, step = "first", 1
    for number, kernel_size in enumerate(model.kernel_sizes):
        layer = f"layers.{number}"
        back = ",".join(str(step * tap) for tap in range(-(kernel_size // 2), 1))
        ahead = ",".join(str(step * tap) for tap in range((kernel_size + 1) // 2))
        options = f"{constrained} use-bias=false time-offsets={back}"
        yield from _weights(f"{layer}.narrow", below, "Tdnn", (hidden, narrow), options)
        options = f"{trained} time-offsets={ahead}"
        yield from _weights(
            f"{layer}.widen.affine", f"{layer}.narrow", "Tdnn", (narrow, hidden), options
        )
        yield from _activation(f"{layer}.widen", hidden, dropout=dropout)
        bypass = f"Sum(Scale({model.bypass_scale}, {below}), {layer}.widen)"
        yield from _node(layer, bypass, "NoOp", f"dim={hidden}")
        below, step = layer, step * model.subsampling_factors[number]

    yield from _weights("prefinal", below, "Linear", (hidden, prefinal), constrained)
    for head in ("chain_head", "xent_head"):
        widen = f"{head}.widen"
        yield from _weights(f"{widen}.affine", "prefinal", _AFFINE, (prefinal, hidden), trained)
        yield from _activation(widen, hidden, dropout=False)
        yield from _weights(f"{head}.narrow", widen, "Linear", (hidden, prefinal), constrained)
        yield from _node(f"{head}.norm", f"{head}.narrow", "BatchNorm", f"dim={prefinal}")


def _output_layers(model: ModelConfig, num_pdfs: int, chain: str, xent: str) -> Iterator[str]:
    dims = (model.prefinal_dim, num_pdfs)
    for head, options in (("chain_head", chain), ("xent_head", xent)):
        yield from _weights(f"{head}.output", f"{head}.norm", _AFFINE, dims, options)
    yield from _node("softmax", "xent_head.output", "LogSoftmax", f"dim={num_pdfs}")
    yield "output-node name=output input=chain_head.output"
    yield "output-node name=output-xent input=softmax"


def _activation(name: str, dim: int, *, dropout: bool) -> Iterator[str]:
    """From the node `name`.affine to the node `name`."""
    size = f"dim={dim}"
    relu_options = f"{size} self-repair-scale=1e-5"
    yield from _node(f"{name}.relu", f"{name}.affine", "RectifiedLinear", relu_options)
    yield from _node(f"{name}.norm" if dropout else name, f"{name}.relu", "BatchNorm", size)
    if dropout:
        options = f"{size} dropout-proportion=0 continuous=true"
        yield from _node(name, f"{name}.norm", "GeneralDropout", options)


def _weights(name: str, source: str, kind: str, dims: tuple[int, int], more: str) -> Iterator[str]:
    yield from _node(name, source, kind, f"input-dim={dims[0]} output-dim={dims[1]} {more}")


def _node(name: str, source: str, kind: str, options: str) -> Iterator[str]:
    yield f"component name={name} type={kind}Component {options}"
    yield f"component-node name={name} component={name} input={source}"


def _spliced(source: str, context: int) -> str:
    frames = (f"Offset({source}, {offset})" for offset in range(-context, context + 1))
    return f"Append({', '.join(frames)})"


def _fixed(path: Path, matrix: NDArray[np.floating]) -> str:
    """The options of a FixedAffineComponent with no offset."""
    np.savetxt(path, np.pad(matrix, ((0, 0), (0, 1))), header="[", footer="]", comments="")
    return f"matrix={path.name}"


def _initialise(path: Path, lines: Iterable[str]) -> None:
    config = "".join(f"{line}\n" for line in lines)
    command = ["nnet3-init", "--binary=false", "-", path.name]
    subprocess.run(
        command, input=config, cwd=path.parent, text=True, check=True, capture_output=True
    )
