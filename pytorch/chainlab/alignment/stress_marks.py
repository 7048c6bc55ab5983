"""Gives English vowels their marks of stress, which the model itself does not tell apart."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from chainlab.bundle.manifest import Bundle
from chainlab.lang.cmudict import COPY, look_up
from chainlab.lang.lexicon import read_word_list
from chainlab.lang.pronouncer import BUNDLED_G2P
from chainlab.lang.stress import stressed_like, without_stress
from chainlab.transcripts.words import Word


class StressMarks:
    def __init__(self, bundle: Bundle, phones: Collection[str], own: Iterable[Path]) -> None:
        """They come from the user's `own` files, or else from the bundle's copy of CMUdict."""
        has_marks = tuple(phones) != without_stress(phones)
        self._copy = bundle.path / BUNDLED_G2P
        self._is_needed = bundle.has(f"{BUNDLED_G2P}/{COPY}") and not has_marks
        self._own = defaultdict(list)
        marked = [phone + mark for phone in phones for mark in ("", *"012")]
        for path in own if self._is_needed else ():
            for word, way in read_word_list(path, marked).entries:
                if way != without_stress(way):
                    self._own[word.upper()].append(way)

    def __call__(self, word: str, phones: list[Word]) -> list[Word]:
        """A word that no dictionary has is stressed on its first vowel."""
        if not self._is_needed:
            return phones
        key, plain = word.upper(), tuple(phone.text for phone in phones)
        # Of two that differ only in stress, the weaker form is the commoner in running speech.
        listed = sorted(look_up([word], self._copy, stressed=True).get(key, ()))
        ways: Sequence[Sequence[str]] = [*self._own.get(key, ()), *listed, ["1"]]
        model = next((way for way in ways if without_stress(way) == plain), ways[0])
        marked = stressed_like(plain, model)
        return [replace(phone, text=name) for phone, name in zip(phones, marked, strict=True)]
