"""Runs a CTC network over a data directory, and searches its output."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import torch

from chainlab.kaldi.tables import write_table
from chainlab.lang.lm.unit_table import write_unit_lm
from chainlab.recognition.ctc.engine import lm_scale
from chainlab.recognition.ctc.paths import LogProbabilities, collapse, greedy_search
from chainlab.search.prefix_search import PrefixSearch
from chainlab.tasks.ctc.description import CtcDescription
from chainlab.tasks.ctc.examples import padded, read_examples
from chainlab.text.units import TOKENISERS

_LM_WEIGHTS = (0, 1, 2, 3, 4, 5, 6, 8, 10)
_AT_ONCE, _FRAMES_PER_BATCH = 32, 4000


def decode(checkpoint: Path, data: Path, beam_size: int, arpa: Path | None = None) -> None:
    """Write `data/found/greedy`, and beside it the beam's words at each LM weight."""
    description, network = CtcDescription.load(checkpoint)
    outputs = description.outputs(network)
    if arpa:
        write_unit_lm(arpa, outputs.units, data / "units.lm")
    beam = PrefixSearch(beam_size, data / "units.lm" if arpa else None)
    examples = sorted(read_examples(data, TOKENISERS["characters"]), key=lambda each: each.frames)
    found: dict[str, dict[str, str]] = {}
    for start in range(0, len(examples), _AT_ONCE):
        batch = examples[start : start + _AT_ONCE]
        for example, output in zip(batch, _infer(network, [e.read() for e in batch]), strict=True):
            paths = {"greedy": greedy_search(output)}
            for weight in _LM_WEIGHTS if arpa else (0,):
                best = beam.best_path(output, lm_scale(weight)) if beam_size > 1 else None
                paths[str(weight)] = paths["greedy"] if best is None else collapse(best)
            for name, path in paths.items():
                text = " ".join(word.text for word in outputs.words(path, output))
                found.setdefault(name, {})[example.key] = text
    for name, table in found.items():
        write_table(data / "found" / name, table)


@torch.inference_mode()
def _infer(
    network: torch.nn.Module, utterances: Sequence[torch.Tensor]
) -> Iterator[LogProbabilities]:
    size = max(1, _FRAMES_PER_BATCH // max(map(len, utterances)))
    for start in range(0, len(utterances), size):
        output, lengths = network(*padded(utterances[start : start + size]))
        yield from (rows[:count].numpy() for rows, count in zip(output, lengths, strict=True))
