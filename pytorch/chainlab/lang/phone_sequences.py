"""Phone sequences for the denominator's LM that come from words, not from alignments."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from chainlab.files.text import read_entries, write_lines

_SILENCE_AT_AN_EDGE, _SILENCE_BETWEEN_WORDS = 0.8, 0.2
_RANDOM_SENTENCE_LENGTH = 6
_NO_WORD = "0"


class Speaker:
    """Draws pronunciations and pauses. Words and phones are their numbers."""

    def __init__(self, lang: Path) -> None:
        self.pronunciations = defaultdict(list)
        for _, line in read_entries(lang / "phones/align_lexicon.int"):
            word, _, *phones = line.split()
            self.pronunciations[word].append(phones)
        self.silence = (lang / "phones/optional_silence.int").read_text().strip()

    def say(self, seed: str, words: Sequence[str]) -> list[str]:
        draw, phones = random.Random(seed), []
        for place, word in enumerate([*words, None]):
            is_edge = place in (0, len(words))
            if draw.random() < (_SILENCE_AT_AN_EDGE if is_edge else _SILENCE_BETWEEN_WORDS):
                phones.append(self.silence)
            phones += draw.choice(self.pronunciations[word]) if word else ()
        return phones


def add_random_sentences(lang: Path, chain: Path, share: float) -> None:
    """Write `share` times as many as `chain/phones*.txt` has real ones.

    A word that is rare in the text hardly competes in the denominator, so nothing would teach the
    network not to hear it everywhere.
    """
    real = sum(1 for path in chain.glob("phones*.txt") for _ in read_entries(path))
    speaker, draw = Speaker(lang), random.Random(0)
    vocabulary = sorted(speaker.pronunciations.keys() - {_NO_WORD})
    made_up = (
        speaker.say(f"x{number}", draw.choices(vocabulary, k=_RANDOM_SENTENCE_LENGTH))
        for number in range(round(share * real))
    )
    write_sequences(chain / "phones.random.txt", made_up)


def write_sequences(path: Path, sequences: Iterable[Sequence[str]]) -> None:
    write_lines(path, (f"{number} {' '.join(each)}" for number, each in enumerate(sequences)))
