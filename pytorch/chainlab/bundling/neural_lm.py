"""Gives a bundle a neural LM, if that makes fewer errors on dev."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from chainlab.bundle.manifest import Bundle
from chainlab.networks.session import NETWORK
from chainlab.networks.storage import weights_file
from chainlab.recognition.chain.decoder import LmDecoder
from chainlab.recognition.chain.neural_lm import NEURAL_LM, TOKENIZER, NeuralLm
from chainlab.recognition.references import chain_rules
from chainlab.scoring.error_rate import count_errors
from chainlab.tasks.chain.calibrating import dev_lattices

_WEIGHTS = (0, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7)
_MIN_GAIN = 0.02
"""Of the errors. Less is not worth its time, and may be chance."""


def add_neural_lm(
    draft: Bundle, trained: Path, data: Path, decode_dir: Path, say: Callable[[str], None]
) -> dict[str, Any]:
    """Copy the LM in `trained` if it is kept, and return its entry for the manifest."""
    lm, decoder, as_output = NeuralLm(trained), LmDecoder(draft), chain_rules(draft).as_output
    said, heard = {}, {weight: dict[str, list[str]]() for weight in _WEIGHTS}
    for key, words, lattice in dev_lattices(data, decode_dir):
        said[key], rivals = as_output(words), lm.rivals(decoder.weighed(lattice), decoder.words_of)
        for weight, found in heard.items():
            found[key] = rivals.texts[rivals.best(weight)].split()
    counts = {weight: count_errors(said, found) for weight, found in heard.items()}
    best = min(counts, key=lambda weight: counts[weight].errors)
    is_kept = counts[best].errors < (1 - _MIN_GAIN) * counts[0].errors
    rates = f"from {counts[0].rate:.2f} to {counts[best].rate:.2f}"
    say(f"a neural LM takes dev's WER {rates}, so it is {'kept' if is_kept else 'left out'}")
    if not is_kept:
        return {}
    (draft.path / NEURAL_LM).mkdir(exist_ok=True)
    for name in (NETWORK, weights_file(Path(NETWORK)), TOKENIZER):
        shutil.copyfile(trained / name, draft.path / NEURAL_LM / name)
    return {NEURAL_LM: {"weight": best}}
