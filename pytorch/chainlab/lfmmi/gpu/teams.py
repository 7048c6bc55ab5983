"""Between the network's [sequences, frames, pdfs] and the kernels' [teams, frames, pdfs, LANES]."""

import triton
import triton.language as tl
from torch import Tensor

from chainlab.lfmmi.backend import OUTPUT_LIMIT
from chainlab.lfmmi.gpu.denominator import LANES, Pointer

_PDFS = tl.constexpr(128)
_LIMIT = tl.constexpr(OUTPUT_LIMIT)


def emissions_by_team(output: Tensor) -> Tensor:
    """Lanes beyond the last sequence get ones."""
    sequences, frames, pdfs = output.shape
    emissions = output.new_empty(triton.cdiv(sequences, LANES.value), frames, pdfs, LANES.value)
    exponentiate[_grid(emissions)](output, emissions, *output.stride()[:2], sequences, frames, pdfs)
    return emissions


def scale_by_sequence(occupancies: Tensor, scales: Tensor, gradient: Tensor) -> None:
    """Write to `gradient`. `scales` is [sequences, frames]."""
    tensors = (gradient, occupancies, scales.float().contiguous())
    scale[_grid(occupancies)](*tensors, *gradient.stride()[:2], *gradient.shape)


def _grid(by_team: Tensor) -> tuple[int, int]:
    teams, frames, pdfs, _ = by_team.shape
    return teams * frames, triton.cdiv(pdfs, _PDFS.value)


@triton.jit(do_not_specialize=["sequences", "frames"])
def exponentiate(
    output: Pointer,
    emissions: Pointer,
    sequence_stride: int,
    frame_stride: int,
    sequences: int,
    frames: int,
    num_pdfs: int,
) -> None:
    sequence, t, pdf, by_team = _tile(frames, num_pdfs)
    places = output + sequence * sequence_stride + t * frame_stride + pdf
    logits = tl.load(places, mask=(sequence < sequences) & (pdf < num_pdfs), other=0.0)
    tl.store(emissions + by_team, tl.exp(tl.clamp(logits, -_LIMIT, _LIMIT)), mask=pdf < num_pdfs)


@triton.jit(do_not_specialize=["sequences", "frames"])
def scale(
    gradient: Pointer,
    occupancies: Pointer,
    scales: Pointer,
    sequence_stride: int,
    frame_stride: int,
    sequences: int,
    frames: int,
    num_pdfs: int,
) -> None:
    sequence, t, pdf, by_team = _tile(frames, num_pdfs)
    scaled = tl.load(occupancies + by_team, mask=pdf < num_pdfs, other=0.0)
    scaled *= tl.load(scales + sequence * frames + t, mask=sequence < sequences, other=0.0)
    places = gradient + sequence * sequence_stride + t * frame_stride + pdf
    tl.store(places, scaled, mask=(sequence < sequences) & (pdf < num_pdfs))


@triton.jit
def _tile(frames: int, num_pdfs: int) -> tuple[tl.tensor, tl.tensor, tl.tensor, tl.tensor]:
    """This block's sequences, frame and pdfs, and their places in the layout by team."""
    row, lanes = tl.program_id(0).to(tl.int64), tl.arange(0, LANES)[None, :]
    pdf = tl.program_id(1) * _PDFS + tl.arange(0, _PDFS)[:, None]
    return row // frames * LANES + lanes, row % frames, pdf, (row * num_pdfs + pdf) * LANES + lanes
