"""Searches a CTC network's output by prefixes in a beam, with flashlight-text."""

import math
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from chainlab.errors import InputError, require_extra
from chainlab.recognition.ctc.paths import BLANK_NUMBER, Emission, LogProbabilities, collapse

_BEAM_THRESHOLD = 25.0


class BeamSearch:
    """Finds the units whose paths are most probable in sum. `arpa` is an n-gram model of units."""

    def __init__(self, units: Sequence[str], beam_size: int, arpa: Path | None) -> None:
        require_extra("ctc", "flashlight")
        from flashlight.lib.text import decoder

        self._library, self._beam_size = decoder, beam_size
        self._lm = _load_lm(arpa, units) if arpa else decoder.ZeroLM()
        self._lock = threading.Lock()

    def __call__(self, output: LogProbabilities, lm_scale: float) -> list[Emission]:
        library, scores = self._library, np.ascontiguousarray(output, np.float32)
        options = library.LexiconFreeDecoderOptions(
            beam_size=self._beam_size,
            beam_size_token=min(self._beam_size, scores.shape[1]),
            beam_threshold=_BEAM_THRESHOLD,
            lm_weight=lm_scale * math.log(10),  # an ARPA file's logarithms are decimal
            sil_score=0.0,
            log_add=True,
            criterion_type=library.CriterionType.CTC,
        )
        # A search starts as if it had just emitted "silence", so that must be the blank too.
        search = library.LexiconFreeDecoder(options, self._lm, BLANK_NUMBER, BLANK_NUMBER, [])
        with self._lock:
            results = search.decode(scores.ctypes.data, *scores.shape)
        return collapse(max(results, key=lambda result: result.score).tokens[1:-1])


def _load_lm(arpa: Path, units: Sequence[str]) -> Any:
    from flashlight.lib.text.decoder.kenlm import KenLM
    from flashlight.lib.text.dictionary import Dictionary

    try:
        with _without_standard_error():
            return KenLM(str(arpa), Dictionary(list(units)))
    except RuntimeError as error:
        reason = str(error).strip().rpartition("\n")[2]
        raise InputError(arpa, f"is no ARPA model of order 2 to 6 ({reason})") from None


@contextmanager
def _without_standard_error() -> Iterator[None]:
    """KenLM draws a progress bar there."""
    original = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)
