"""Forced alignment: the times of known words, and of their phones."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from chainlab.bundle.manifest import Bundle
from chainlab.files.text import write_lines
from chainlab.inference.chain.lattices import TRANSITIONS
from chainlab.inference.transcripts import Word
from chainlab.kaldi.archive import write_matrix
from chainlab.kaldi.pipes import kaldi_pipe, run_kaldi
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lexicon_fst import EPSILON, lexicon_fst

_POSITION = re.compile("_[BEIS]$")
_BEAMS = ("--beam=100", "--retry-beam=2000")

Phones = tuple[str, ...]


class ForcedSearch:
    def __init__(self, bundle: Bundle, frame_seconds: float) -> None:
        self._bundle = bundle
        self._frame_seconds = frame_seconds
        self.phones = read_symbols(bundle.file("lang/phones.txt"))
        self._phone_names = {str(n): _POSITION.sub("", name) for name, n in self.phones.items()}
        self.plain_phones = {name for name in self._phone_names.values() if name[0] not in "<#"}
        self._pause = bundle.file("lang/phones/optional_silence.int").read_text().strip()

    def __call__(
        self,
        output: NDArray[np.floating],
        words: Sequence[str],
        lexicon: Mapping[str, Sequence[Phones]],
    ) -> list[tuple[Word, list[Word]]] | None:
        """Each word with its phones; None if the words do not fit into the audio."""
        numbers = {word: str(number) for number, word in enumerate(lexicon, 1)}
        entries = [
            Pronunciation(numbers[word], tuple(str(self.phones[phone]) for phone in phones))
            for word, ways in lexicon.items()
            for phones in ways
        ]
        with self._bundle.scratch_dir() as folder:
            self._compile(folder, [numbers[word] for word in words], entries)
            aligner = [
                "align-compiled-mapped",
                *_BEAMS,
                TRANSITIONS,
                "ark:graph",
                "ark:-",
                "ark:-",
            ]
            with kaldi_pipe(
                "to",
                aligner,
                ["linear-to-nbest", "ark:-", "ark:text", "", "", "ark:-"],
                ["lattice-align-words-lexicon", "lexicon", TRANSITIONS, "ark:-", "ark:-"],
                ["lattice-1best", "ark:-", "ark:-"],
                ["nbest-to-prons", "--print-lengths-per-phone", TRANSITIONS, "ark:-", "prons"],
                cwd=folder,
                may_skip=True,
            ) as stream:
                write_matrix(stream, "x", output)
            rows = [line.split()[1:] for line in (folder / "prons").read_text().splitlines()]
        spoken = [self._timed_phones(first, lengths, phones)
                  for first, lengths, word, *phones in rows if word != "0"]  # fmt: skip
        if len(spoken) != len(words):
            return None
        return [
            (Word(word, phones[0].start, phones[-1].end), phones)
            for word, phones in zip(words, spoken, strict=True)
        ]

    def _compile(self, folder: Path, text: list[str], entries: list[Pronunciation]) -> None:
        """A lexicon of just these words, since some may be new to the model."""
        write_lines(folder / "text", [f"x {' '.join(text)}"])
        arcs = lexicon_fst(entries, self._pause, silence_probability=0.5)
        write_lines(folder / "L.txt", (arc.replace(EPSILON, "0") for arc in arcs))
        rows = [*entries, Pronunciation("0", (self._pause,))]
        write_lines(folder / "lexicon", (" ".join((word, word, *phones)) for word, phones in rows))
        run_kaldi(
            ["fstcompile", "L.txt"],
            ["fstarcsort", "--sort_type=olabel"],
            ["compile-train-graphs", "model/tree", TRANSITIONS, "-", "ark:text", "ark:graph"],
            cwd=folder,
        )

    def _timed_phones(self, first: str, lengths: str, phones: Sequence[str]) -> list[Word]:
        times = np.cumsum([int(first), *map(int, lengths.split(","))]) * self._frame_seconds
        spans = zip(phones, times[:-1].tolist(), times[1:].tolist(), strict=True)
        return [Word(self._phone_names[phone], start, end) for phone, start, end in spans]
