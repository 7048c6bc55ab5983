"""Aligns a recording with its transcript as a person wrote it."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.pauses import is_silent
from chainlab.bundle.manifest import Bundle
from chainlab.errors import ChainlabError
from chainlab.files.text import read_entries
from chainlab.inference.boundaries import fit_to_sound
from chainlab.inference.chain.engine import ChainEngine
from chainlab.inference.chain.forced import ForcedSearch, Phones
from chainlab.inference.recordings import Recording
from chainlab.inference.transcripts import Word
from chainlab.lang.directory import with_positions
from chainlab.lang.lexicon import Pronunciation, read_lexicon
from chainlab.lang.pronouncer import Pronouncer
from chainlab.text.normalisation import Normaliser
from chainlab.text.stored_rules import bundle_rules

MAX_MINUTES = 20
_TICK = 0.01
"""Seconds: times are given in hundredths, whatever the length of a frame."""


@dataclass(frozen=True)
class Alignment:
    words: list[Word]
    phones: list[Word]
    duration: float
    unknown: list[str]
    """Words without a pronunciation, which were aligned as the model's unknown word."""


class Aligner:
    def __init__(self, bundle: Bundle, extra_words: Path | None, device: str) -> None:
        self._bundle = bundle
        self._engine = ChainEngine(bundle, device)
        self._search = ForcedSearch(bundle, self._engine.frame_seconds)
        self._unknown = bundle.file("lang/oov.txt").read_text("utf-8").strip()
        self._lexicon: dict[str, list[Phones]] = defaultdict(list)
        for _, line in read_entries(bundle.file("lang/phones/align_lexicon.txt")):
            word, _, *phones = line.split()
            self._lexicon[word].append(tuple(phones))
        rules, plain = bundle_rules(bundle.manifest, self._lexicon), self._search.plain_phones
        if extra_words:
            entries, in_case = read_lexicon(extra_words, plain), Normaliser(rules).in_case
            self._add([each._replace(word=in_case(each.word)) for each in entries])
        self._normalise = Normaliser(rules, set(self._lexicon))
        self._pronouncer = Pronouncer.for_bundle(bundle.path, bundle.manifest, plain)

    def align(self, recording: Recording, transcript: str) -> Alignment:
        words = self._normalise(transcript)
        if not words:
            raise ChainlabError("the transcript has no words; write what is said")
        unknown = self._pronounce(set(words) - self._lexicon.keys())
        lexicon = {
            word: self._lexicon[self._unknown if word in unknown else word] for word in words
        }
        rate = self._bundle["sample_rate"]
        samples = _read(recording, rate)
        found = None
        if not is_silent(samples, rate):
            ((_, output),) = self._engine.outputs([samples])
            found = self._search(output, words, lexicon)
        if found is None:
            raise ChainlabError(
                f"its {len(words)} words do not fit the audio; check that the two belong together"
            )
        least = [len(own) for _, own in found]
        fitted = fit_to_sound([word for word, _ in found], samples, rate, least)
        phones = [
            phone
            for word, (_, own) in zip(fitted, found, strict=True)
            for phone in _within(word, own)
        ]
        return Alignment(fitted, phones, len(samples) / rate, sorted(unknown))

    def _pronounce(self, words: Collection[str]) -> set[str]:
        """Pronounce new words as the model's own were; return those that cannot be."""
        self._add(self._pronouncer(words).entries)
        return set(words) - self._lexicon.keys()

    def _add(self, entries: Sequence[Pronunciation]) -> None:
        for word, phones in entries:
            marked = with_positions(phones)
            spoken = marked if marked[0] in self._search.phones else phones
            if spoken not in self._lexicon[word]:
                self._lexicon[word].append(spoken)


def _read(recording: Recording, rate: int) -> Signal:
    blocks: list[Signal] = [np.zeros(0, np.float32)]
    for block in recording.blocks(rate):
        blocks.append(block)
        if sum(map(len, blocks)) > MAX_MINUTES * 60 * rate:
            raise ChainlabError(
                f"the audio is longer than {MAX_MINUTES} minutes; cut it and its transcript into "
                "parts, or name a data directory with segments"
            )
    return np.concatenate(blocks)


def _within(word: Word, phones: Sequence[Word]) -> list[Word]:
    """The phones of a word whose edges have moved. Each keeps at least a hundredth of a second."""
    inner = [
        round(min(max(phone.start, word.start + before * _TICK), word.end - after * _TICK), 2)
        for before, after, phone in zip(count(1), count(len(phones) - 1, -1), phones[1:])
    ]
    spans = zip(phones, [word.start, *inner], [*inner, word.end], strict=True)
    return [replace(phone, start=start, end=end) for phone, start, end in spans]
