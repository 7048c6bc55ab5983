"""chainlab's default TDNN-F in nnet3's components, as Kaldi's own recipes would build it."""

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

import torch

from chainlab.config.chain import ModelConfig
from chainlab.models.registry import NetworkSpec

FEAT_DIM = 40
_TRAINED = "max-change=0.75 l2-regularize=0.01"
_CONSTRAINED = f"{_TRAINED} orthonormal-constraint=-1"


def write_kaldi_network(path: Path, num_pdfs: int) -> None:
    config = "".join(f"{line}\n" for line in _config(ModelConfig(), num_pdfs))
    command = ["nnet3-init", "--binary=false", "-", str(path)]
    subprocess.run(command, input=config, text=True, check=True, capture_output=True)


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


def _config(model: ModelConfig, num_pdfs: int) -> Iterator[str]:
    hidden, narrow, prefinal = model.hidden_dim, model.bottleneck_dim, model.prefinal_dim

    def node(name: str, source: str, kind: str, options: str) -> Iterator[str]:
        yield f"component name={name} type={kind}Component {options}"
        yield f"component-node name={name} component={name} input={source}"

    def weights(
        name: str, source: str, kind: str, dims: tuple[int, int], more: str
    ) -> Iterator[str]:
        yield from node(name, source, kind, f"input-dim={dims[0]} output-dim={dims[1]} {more}")

    def activation(name: str, dropout: bool) -> Iterator[str]:
        """Ends in the node `name`."""
        size = f"dim={hidden}"
        relu_options = f"{size} self-repair-scale=1e-5"
        yield from node(f"{name}.relu", f"{name}.affine", "RectifiedLinear", relu_options)
        yield from node(f"{name}.norm" if dropout else name, f"{name}.relu", "BatchNorm", size)
        if dropout:
            options = f"{size} dropout-proportion=0 continuous=true"
            yield from node(name, f"{name}.norm", "GeneralDropout", options)

    yield f"input-node name=input dim={FEAT_DIM}"
    spliced = "Append(Offset(input, -1), input, Offset(input, 1))"
    yield from node("normalise", spliced, "BatchNorm", f"dim={3 * FEAT_DIM}")
    affine = "NaturalGradientAffine"
    yield from weights("first.affine", "normalise", affine, (3 * FEAT_DIM, hidden), _TRAINED)
    yield from activation("first", dropout=True)

    below, step = "first", 1
    for number, kernel_size in enumerate(model.kernel_sizes):
        layer = f"layers.{number}"
        back = ",".join(str(step * tap) for tap in range(-(kernel_size // 2), 1))
        ahead = ",".join(str(step * tap) for tap in range((kernel_size + 1) // 2))
        options = f"{_CONSTRAINED} use-bias=false time-offsets={back}"
        yield from weights(f"{layer}.narrow", below, "Tdnn", (hidden, narrow), options)
        options = f"{_TRAINED} time-offsets={ahead}"
        yield from weights(
            f"{layer}.widen.affine", f"{layer}.narrow", "Tdnn", (narrow, hidden), options
        )
        yield from activation(f"{layer}.widen", dropout=True)
        bypass = f"Sum(Scale({model.bypass_scale}, {below}), {layer}.widen)"
        yield from node(layer, bypass, "NoOp", f"dim={hidden}")
        below, step = layer, step * model.subsampling_factors[number]

    yield from weights("prefinal", below, "Linear", (hidden, prefinal), _CONSTRAINED)
    for head in ("chain_head", "xent_head"):
        yield from weights(f"{head}.widen.affine", "prefinal", affine, (prefinal, hidden), _TRAINED)
        yield from activation(f"{head}.widen", dropout=False)
        yield from weights(
            f"{head}.narrow", f"{head}.widen", "Linear", (hidden, prefinal), _CONSTRAINED
        )
        yield from node(f"{head}.norm", f"{head}.narrow", "BatchNorm", f"dim={prefinal}")
        yield from weights(f"{head}.output", f"{head}.norm", affine, (prefinal, num_pdfs), _TRAINED)
    yield from node("softmax", "xent_head.output", "LogSoftmax", f"dim={num_pdfs}")
    yield "output-node name=output input=chain_head.output"
    yield "output-node name=output-xent input=softmax"
