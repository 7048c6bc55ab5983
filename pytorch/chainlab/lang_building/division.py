"""Divides the rare words of a lexicon of graphemes into subword units, by byte-pair encoding."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from tokenizers import Tokenizer, models, trainers

from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.pronouncer import Pronouncer
from chainlab.lang.subwords import JOINT, as_units, is_subword, spelling
from chainlab.text.graphemes import graphemes, is_mark

_FIRST_PRIVATE_CODE = 0xF0000
_MIN_COUNT_OF_WHOLE_WORD = 10


class Divider:
    """It learns from the different words, not from running text, and so finds stems and endings."""

    def __init__(self, counts: Counter[str], pronouncer: Pronouncer, parts: int) -> None:
        """`counts` are of the texts' words, and `pronouncer` has the lexicon.

        It learns so many `parts`: the letters, and the commonest runs of them.
        """
        self._counts, self._lexicon = counts, pronouncer.lexicon
        self._words = {word for word, _ in self._lexicon}
        letters = {letter for word in self._words & counts.keys() for letter in _letters(word)}
        self._phones = dict(replace(pronouncer, lexicon=())(letters).entries)
        # The library must not part a letter from its marks, so it sees each as one character.
        self._codes = {x: chr(_FIRST_PRIVATE_CODE + n) for n, x in enumerate(self._phones)}
        self._letters = {ord(code): letter for letter, code in self._codes.items()}
        irregular = {word for word, way in self._lexicon if way != self._read(word)}
        self._divisible = sorted((self._words & counts.keys()) - irregular)
        self._tokeniser = Tokenizer(models.BPE())
        trainer = trainers.BpeTrainer(vocab_size=parts, show_progress=False)
        self._tokeniser.train_from_iterator(map(self._encoded, self._divisible), trainer)

    def units(self, others: Iterable[str] = ()) -> dict[str, tuple[str, ...]]:
        """Of the rare words, and of any `others` that the lexicon lacks."""
        words = [word for word in self._divisible if self._counts[word] < _MIN_COUNT_OF_WHOLE_WORD]
        words += (word for word in others if word not in self._words and self._read(word))
        found = (self._tokeniser.encode(self._encoded(word)).tokens for word in words)
        return {
            word: as_units([part.translate(self._letters) for part in parts])
            for word, parts in zip(words, found, strict=True)
        }

    def lexicon(
        self, units: Mapping[str, Sequence[str]], kept: Collection[str]
    ) -> list[Pronunciation]:
        """With these `units` in place of their words, and each letter at any place in a word.

        The words that are to be `kept` stay too, and so do those whose signs a transcript would
        lose if the lexicon did not have them.
        """
        divided = {word for word in units if word in self._counts}
        new = {unit for word in divided for unit in units[word]}
        new.update(unit for letter in self._phones for unit in as_units([letter] * 3))
        gone = {word for word in divided if word.isalpha() and word not in kept} - new
        entries = {Pronunciation(x, self._read(spelling([x]))) for x in new if is_subword(x)}
        return sorted(entries.union(each for each in self._lexicon if each.word not in gone))

    def _read(self, word: str) -> tuple[str, ...]:
        """Its letters' phones; none if one of them is new, or if it might pass for a unit."""
        letters = _letters(word)
        if JOINT[0] in word or not all(letter in self._phones for letter in letters):
            return ()
        return tuple(phone for letter in letters for phone in self._phones[letter])

    def _encoded(self, word: str) -> str:
        return "".join(self._codes[letter] for letter in _letters(word))


def _letters(word: str) -> list[str]:
    """Each with the marks and the silent signs after it, and the first with any before it."""
    letters, has_begun = [""], False
    for character in word:
        is_letter = not is_mark(character) and bool(graphemes(character))
        if is_letter and has_begun:
            letters.append("")
        letters[-1] += character
        has_begun |= is_letter
    return letters
