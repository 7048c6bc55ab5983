"""What stands in for a GMM's alignments in a flat start (Hadian et al., Interspeech 2018)."""

from collections import Counter
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

from chainlab.files.disk_table import DiskTable
from chainlab.files.text import read_entries, write_lines
from chainlab.kaldi.tables import iterate_table
from chainlab.lang.phone_sequences import Speaker, write_sequences

WHOLE_LENGTHS = tuple(sorted({round(3 * 1.12**power) for power in range(54)}))
"""Egs are whole utterances, and a minibatch's must be equally long: these many output frames."""

_MIN_BIPHONE_COUNT, _MIN_POSITION_COUNT = 10, 60


def guess_phones(lang: Path, chain: Path, leaves: int) -> None:
    """Write `phones.txt` for the phone LM, and `phone_{sets,counts}.txt` for the tree.

    The counts are of the commonest biphones only: as many as give the tree about `leaves` pdfs,
    before phones are told apart by their place in the word.
    """
    speaker = Speaker(lang)
    rows = (row for text in chain.glob("split/*/text.int") for row in iterate_table(text))
    sequences = DiskTable((key, speaker.say(key, words.split())) for key, words in rows)
    write_sequences(chain / "phones.txt", sequences.values())
    groups = [line.split() for _, line in read_entries(lang / "phones/sets.int")]
    counts = Counter(phone for each in sequences.values() for phone in each)
    sets = _sets(groups, counts, speaker.silence)
    write_lines(chain / "phone_sets.txt", map(" ".join, sets))
    # Each phone has four pdfs whatever the counts: two after silence, and two for rare contexts.
    biphones = max(0, leaves // 2 - 2 * len(groups))
    write_lines(chain / "phone_counts.txt", _count_lines(sequences.values(), sets, biphones))


def _sets(groups: list[list[str]], counts: Counter[str], silence: str) -> list[list[str]]:
    """A phone has pdfs of its own at each place in the word where it is common.

    Rare places share those of the commonest.
    """
    sets = []
    for group in groups:
        ranked = [] if silence in group else sorted(group, key=lambda phone: -counts[phone])
        apart = [phone for phone in ranked[1:] if counts[phone] >= _MIN_POSITION_COUNT]
        sets += [[phone for phone in group if phone not in apart], *([phone] for phone in apart)]
    return sets


def _count_lines(sequences: Iterable[list[str]], sets: list[list[str]], most: int) -> list[str]:
    """The first phone of a set stands for all."""
    first = {phone: phones[0] for phones in sets for phone in phones}
    biphones = Counter(f"{first[a]} {first[b]}" for each in sequences for a, b in pairwise(each))
    commonest = biphones.most_common(most)
    lines = [f"{biphone} {count}" for biphone, count in commonest if count >= _MIN_BIPHONE_COUNT]
    return [*lines, *(f"{phones[0]} 1" for phones in sets)]
