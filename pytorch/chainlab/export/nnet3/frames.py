"""What a tensor is in nnet3's terms, and the network under construction."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import NamedTuple, Self

from chainlab.kaldi.nnet3 import Component, Nnet3, identity

SEQUENCE, TIME, CHANNEL = "stc"


class Inexpressible(Exception):
    """Says what nnet3 lacks, as in "nnet3 has no ..."."""


class Part(NamedTuple):
    node: str
    dim: int
    offset: int = 0

    def __str__(self) -> str:
        if self.node == "ivector":
            return "ReplaceIndex(ivector, t, 0)"
        return f"Offset({self.node}, {self.offset})" if self.offset else self.node


@dataclass(frozen=True)
class Frames:
    """Frame i holds the `parts` side by side, at nnet3's time `origin + i * step`."""

    parts: tuple[Part, ...]
    axes: str
    """The meaning of the tensor's axes, in order."""
    origin: int = 0
    step: int = 0
    """0 for what is the same at all times, as an i-vector is."""

    @property
    def dim(self) -> int:
        return sum(part.dim for part in self.parts)

    @property
    def descriptor(self) -> str:
        joined = ", ".join(map(str, self.parts))
        return f"Append({joined})" if len(self.parts) > 1 else joined

    def at(self, origin: int) -> Self:
        """The same values, with the first frame said to be at another time."""
        shift = self.origin - origin if self.step else 0
        parts = tuple(part._replace(offset=part.offset + shift) for part in self.parts)
        return replace(self, parts=parts, origin=origin)

    def sliced(self, start: int, stride: int = 1) -> Self:
        return replace(self, origin=self.origin + start * self.step, step=self.step * stride)

    def require(self, axis: int, meaning: str) -> Self:
        if self.axes[axis] != meaning:
            raise Inexpressible("such operation along that axis")
        return self


def lined_up(values: Sequence[Frames]) -> list[Frames]:
    """All with one step, and one origin: a central one, within the frames that are read."""
    changing = [value for value in values if value.step] or values
    if len({value.step for value in changing}) > 1 or len({value.axes for value in values}) > 1:
        raise Inexpressible("way to join tensors of different frame rates or layouts")
    middle = sorted(changing, key=lambda value: value.origin)[len(changing) // 2]
    return [replace(value.at(middle.origin), step=middle.step) for value in values]


def side_by_side(values: Sequence[Frames]) -> Frames:
    values = lined_up(values)
    return replace(values[0], parts=tuple(part for value in values for part in value.parts))


class Builder:
    def __init__(self, inputs: dict[str, int]) -> None:
        self.network = Nnet3(inputs)
        self.layer = ""
        """The layer that is being translated; nodes are named for it."""

    def apply(self, component: Component, input: Frames, descriptor: str = "") -> Frames:
        if sum(part.node == "ivector" for part in input.parts) > 1:
            raise Inexpressible("node that takes the i-vector twice")
        stem = re.sub(r"[^\w.]", "_", f"{self.layer}.{component.kind}".lower(), flags=re.ASCII)
        names = (f"{stem}{number or ''}" for number in count())
        name = next(name for name in names if name not in self.network.nodes)
        self.network.nodes[name] = (component, descriptor or input.descriptor)
        return replace(input, parts=(Part(name, component.output_dim),))

    def single(self, value: Frames) -> Frames:
        """As one node, which is what sums and offsets can be taken of."""
        is_single = len(value.parts) == 1 and value.parts[0].node != "ivector"
        return value if is_single else self.apply(identity(value.dim), value)

    def total(self, *terms: tuple[float, Frames]) -> Frames:
        """The sum of one or two scaled values."""
        values = lined_up([self.single(value) for _, value in terms])
        if len({value.dim for value in values}) > 1:
            raise Inexpressible("sum of unequal widths")
        # Scale must be innermost in a descriptor.
        scaled = [
            str(value.parts[0]._replace(node=f"Scale({scale}, {value.parts[0].node})"))
            if scale != 1
            else value.descriptor
            for (scale, _), value in zip(terms, values, strict=True)
        ]
        descriptor = f"Sum({', '.join(scaled)})" if len(scaled) > 1 else scaled[0]
        return self.apply(identity(values[0].dim), values[0], descriptor)

    def spliced(self, value: Frames, taps: int, dilation: int = 1) -> Frames:
        if taps == 1:
            return value
        if any(part.node == "ivector" for part in value.parts):
            value = self.single(value)
        return side_by_side([value.sliced(tap * dilation) for tap in range(taps)])
