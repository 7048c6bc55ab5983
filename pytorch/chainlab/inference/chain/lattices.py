"""Searches a bundle's graph with Kaldi's lattice decoder, as stages 7 and 8 do."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chainlab.bundle.manifest import Bundle
from chainlab.inference.transcripts import Word
from chainlab.kaldi.archive import write_matrix
from chainlab.kaldi.pipes import Command, kaldi_pipe, run_kaldi
from chainlab.kaldi.tables import read_symbols, read_table

_THROUGH = ("ark:-", "ark:-")
TRANSITIONS = "model/0.trans_mdl"
"""As Kaldi's programs see it from a bundle's scratch directory."""
_WORD_BOUNDARIES = "graph/phones/word_boundary.int"


def acoustic_scale(bundle: Bundle) -> float:
    """What the LM weight chosen on dev comes to; that is quoted for lattices scaled by 10."""
    return 10 / float(bundle["lm_weight"])


def search_options(bundle: Bundle) -> list[str]:
    keys = ("beam", "lattice_beam", "max_active")
    return [f"--{key.replace('_', '-')}={bundle[key]}" for key in keys]


class LatticeSearch:
    def __init__(self, bundle: Bundle, frame_seconds: float) -> None:
        self._bundle = bundle
        self._frame_seconds = frame_seconds
        for name in ("0.trans_mdl", "graph/HCLG.fst"):
            bundle.file(name)
        unknown = read_table(bundle.file("lang/oov.txt"))
        symbols = read_symbols(bundle.file("graph/words.txt"))
        self._words = {str(number): word for word, number in symbols.items() if word not in unknown}
        self._commands = list(self._pipeline())

    def __call__(
        self, outputs: Iterable[tuple[str, NDArray[np.floating]]]
    ) -> dict[str, list[Word]]:
        """By key, the best path's words. A confidence is the word's posterior in the lattice."""
        with self._bundle.scratch_dir() as folder:
            with kaldi_pipe("to", *self._commands, cwd=folder, may_skip=True) as decoder:
                for key, output in outputs:
                    write_matrix(decoder, key, output)
            rows = [line.split() for line in self._timed_best_paths(folder).splitlines()]
        found = defaultdict(list)
        for key, _, first, frames, number, confidence in rows:
            if number in self._words:
                start = float(first) * self._frame_seconds
                end = start + float(frames) * self._frame_seconds
                found[key].append(Word(self._words[number], start, end, min(float(confidence), 1)))
        return found

    def _pipeline(self) -> Iterable[Command]:
        bundle = self._bundle
        options = ["--acoustic-scale=1", "--allow-partial=true", *search_options(bundle)]
        yield ["latgen-faster-mapped", *options, TRANSITIONS, "model/graph/HCLG.fst", *_THROUGH]
        if bundle.has("lang/G.carpa"):
            models = ("model/lang/G.fst", "model/lang/G.carpa")
            yield ["lattice-lmrescore-pruned", "--add-const-arpa", *models, *_THROUGH]
        yield ["lattice-scale", f"--acoustic-scale={acoustic_scale(bundle)}", *_THROUGH]
        penalty = f"--word-ins-penalty={bundle['insertion_penalty']}"
        yield ["lattice-add-penalty", penalty, "ark:-", "ark:lattices"]

    def _timed_best_paths(self, folder: Path) -> str:
        """The words are `lattice-best-path`'s, so that homophones tie as they do in stage 8."""
        run_kaldi(["lattice-best-path", "ark:lattices", "ark:words"], cwd=folder, may_skip=True)
        if self._bundle.has(_WORD_BOUNDARIES):
            aligner = ["lattice-align-words", f"model/{_WORD_BOUNDARIES}"]
        else:  # a lang directory from elsewhere may not mark phones by their place in the word
            aligner = ["lattice-align-words-lexicon", "model/graph/phones/align_lexicon.int"]
        return run_kaldi(
            [*aligner, TRANSITIONS, "ark:lattices", "ark:-"],
            [
                "lattice-to-ctm-conf",
                "--decode-mbr=false",
                "--frame-shift=1",
                "ark:-",
                "ark:words",
                "-",
            ],
            cwd=folder,
            may_skip=True,
        ).decode()
