"""Keeps held-out transcripts out of an LM's texts, where they would flatter the error rate."""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from chainlab.lang.lm.texts import Text
from chainlab.lang.ngram.trie import GAP, Indices

Transcript = tuple[str, ...]

# Long enough not to recur by chance, and short enough to fit in most sentences.
_RUN = 7
_MIN_SHARE_OF_RUNS = 0.4
_MAX_HEARD_SHARE = 0.2
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_CHUNK = 2**22


def without_held_out(
    texts: Sequence[Text],
    held_out: Mapping[str, Sequence[Transcript]],
    training: Text,
    say: Callable[[str], None],
) -> list[Text]:
    """Drop the sentences that hold a transcript of a named set, and any text that is then empty.

    Phrases that `training` has too are stock phrases, and stay. A short transcript may be in a text
    by right, as in a list of commands, so it goes only from a text that has long ones too.
    """
    sought, cleaned = set(chain.from_iterable(held_out.values())), []
    stock = sought.intersection(map(tuple, training.sentences()))
    for text in texts:
        index, dropped = _SentenceIndex(text), set[int]()
        long = {name: index.find_long(each, training) for name, each in held_out.items()}
        has_long = any(chain.from_iterable(long.values()))
        for name, transcripts in held_out.items():
            short = index.find_short({*transcripts} - stock)
            if found := long[name] | short if has_long else {}:
                sentences = set[int]().union(*found.values())
                dropped |= sentences
                count = sum(each in found for each in transcripts)
                say(
                    f"{text.name}: left out {len(sentences):,} sentence(s), which hold "
                    f"{count} of the {len(transcripts)} {name} transcripts"
                )
            elif remark := describe_heard(name, transcripts, short, text.name):
                say(f"warning: {remark}")
        cleaned.append(index.without(dropped))
    return [text for text in cleaned if len(text.tokens)]


def describe_heard(
    name: str, transcripts: Sequence[Transcript], counted: Container[Transcript], source: str
) -> str | None:
    """None unless much of the set `name` is among the sentences that were counted in `source`."""
    heard = [each for each in transcripts if each in counted]
    if sum(map(len, heard)) <= _MAX_HEARD_SHARE * sum(map(len, transcripts)):
        return None
    return (
        f"the LM has heard {name}: {len(heard)} of its {len(transcripts)} transcripts are also in "
        f"{source}, so expect more errors on new sentences"
    )


class _SentenceIndex:
    """Finds transcripts in a text, and gives the numbers of the sentences that hold each."""

    def __init__(self, text: Text) -> None:
        self._text = text
        self._numbers = {word: number for number, word in enumerate(text.words)}
        self._lengths = text.sentence_lengths()
        self._ends = self._lengths.cumsum()
        self._words = text.spoken_tokens()

    def find_long(
        self, transcripts: Sequence[Transcript], training: Text
    ) -> dict[Transcript, set[int]]:
        """By their runs of words, since they may differ a little, and span several sentences."""
        runs = {
            each: _runs(np.array([self._numbers.get(word, GAP) for word in each], np.int32))
            for each in transcripts
        }
        wanted = np.concatenate([np.zeros(0, np.uint64), *runs.values()])
        places: dict[int, list[int]] = {}
        for run, place in self._places(
            np.setdiff1d(wanted, _runs(training.numbered(self._numbers)))
        ):
            places.setdefault(run, []).append(place)
        found = {}
        for transcript, own in runs.items():
            matches = [places[run] for run in own.tolist() if run in places]
            if len(matches) > _MIN_SHARE_OF_RUNS * len(own):
                covered = np.concatenate(matches)[:, None] + np.arange(_RUN)
                found[transcript] = set(self._ends.searchsorted(covered.ravel(), "right").tolist())
        return found

    def find_short(self, transcripts: Container[Transcript]) -> dict[Transcript, set[int]]:
        """Those that are too short for a run, where they are a whole sentence."""
        found: dict[Transcript, set[int]] = {}
        for number in np.flatnonzero(self._lengths < _RUN).tolist():
            end = self._ends[number]
            tokens = self._words[end - self._lengths[number] : end].tolist()
            if (sentence := tuple(self._text.words[each] for each in tokens)) in transcripts:
                found.setdefault(sentence, set()).add(number)
        return found

    def without(self, sentences: set[int]) -> Text:
        is_kept = np.isin(np.arange(len(self._lengths)), list(sentences), invert=True)
        return self._text.select(is_kept)

    def _places(self, wanted: NDArray[np.uint64]) -> Iterator[tuple[int, int]]:
        """Each occurrence of the sorted runs `wanted`: the run, and where it starts."""
        for start in range(0, len(self._words) if len(wanted) else 0, _CHUNK):
            runs = _runs(self._words[start : start + _CHUNK + _RUN - 1])
            hits = np.flatnonzero(wanted.take(wanted.searchsorted(runs), mode="clip") == runs)
            yield from zip(runs[hits].tolist(), (start + hits).tolist(), strict=True)


def _runs(tokens: Indices) -> NDArray[np.uint64]:
    """A hash of each run of words."""
    hashes = np.zeros(max(0, len(tokens) - _RUN + 1), np.uint64)
    for offset in range(_RUN):
        hashes += tokens[offset : offset + len(hashes)].astype(np.uint64)
        hashes *= _MULTIPLIER
    return hashes
