"""What stands in for a GMM's alignments in a flat start (Hadian et al., Interspeech 2018)."""

import random
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from chainlab.config.schema import SUBSAMPLING
from chainlab.formats.tables import read_table
from chainlab.formats.text import read_entries, write_lines

WHOLE_LENGTHS = tuple(sorted({SUBSAMPLING * round(3 * 1.12**power) for power in range(54)}))
"""Egs are whole utterances, and a minibatch's must be equally long: these many frames."""

_SILENCE_AT_AN_EDGE, _SILENCE_BETWEEN_WORDS = 0.8, 0.2
_MIN_BIPHONE_COUNT = 10
_RANDOM_SENTENCE_LENGTH = 6
_NO_WORD = "0"


def guess_phones(lang: Path, chain: Path, leaves: int, random_sentences: float) -> None:
    """Write `chain/phones.txt` for the phone LM, and `chain/phone_counts.txt` for the tree.

    The first has a phone sequence per utterance, and `random_sentences` times as many made up.
    The second has only the commonest biphones: as many as give the tree about `leaves` pdfs.
    """
    pronunciations = defaultdict(list)
    for word, _, *phones in _rows(lang / "phones/align_lexicon.int"):
        pronunciations[word].append(phones)
    ((silence,),) = _rows(lang / "phones/optional_silence.int")

    def spoken(key: str, words: list[str]) -> Iterator[str]:
        draw = random.Random(key)
        for place, word in enumerate([*words, None]):
            is_edge = place in (0, len(words))
            if draw.random() < (_SILENCE_AT_AN_EDGE if is_edge else _SILENCE_BETWEEN_WORDS):
                yield silence
            yield from draw.choice(pronunciations[word]) if word else ()

    sequences = {
        key: list(spoken(key, words.split()))
        for text in chain.glob("split/*/text.int")
        for key, words in read_table(text).items()
    }
    # A word that is rare in the text hardly competes in the denominator, so nothing would teach the
    # network not to hear it everywhere.
    draw, vocabulary = random.Random(0), sorted(pronunciations.keys() - {_NO_WORD})
    made_up = [
        list(spoken(f"x{number}", draw.choices(vocabulary, k=_RANDOM_SENTENCE_LENGTH)))
        for number in range(round(random_sentences * len(sequences)))
    ]
    rows = enumerate([*(sequences[key] for key in sorted(sequences)), *made_up])
    write_lines(chain / "phones.txt", (f"{number} {' '.join(each)}" for number, each in rows))
    counts = _count_lines(
        (sequences[key] for key in sorted(sequences)), _rows(lang / "phones/sets.int"), leaves
    )
    write_lines(chain / "phone_counts.txt", counts)


def stretch_to_whole_lengths() -> None:
    """Copy an archive of features, repeating or dropping evenly spaced frames."""
    import numpy as np

    from chainlab.formats.archive import read_matrices, write_matrix

    for key, frames in read_matrices(sys.stdin.buffer, "standard input"):
        length = min(WHOLE_LENGTHS, key=lambda length: abs(length - len(frames)))
        chosen = np.linspace(0, len(frames) - 1, length).round().astype(int)
        write_matrix(sys.stdout.buffer, key, frames[chosen])


def _count_lines(sequences: Iterable[list[str]], sets: list[list[str]], leaves: int) -> list[str]:
    """A phone's positions in the word share their pdfs, and the first stands for all.

    Each phone has four pdfs whatever the counts: two after silence, and two for rare contexts.
    """
    first = {phone: phones[0] for phones in sets for phone in phones}
    biphones = Counter(f"{first[a]} {first[b]}" for each in sequences for a, b in pairwise(each))
    commonest = biphones.most_common(max(0, leaves // 2 - 2 * len(sets)))
    lines = [f"{biphone} {count}" for biphone, count in commonest if count >= _MIN_BIPHONE_COUNT]
    return [*lines, *(f"{phones[0]} 1" for phones in sets)]


def _rows(path: Path) -> list[list[str]]:
    return [line.split() for _, line in read_entries(path)]
