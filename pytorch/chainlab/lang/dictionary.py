"""Kaldi's dict directory: a lexicon, and its phones grouped by the tree root that they share."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from chainlab.errors import InputError
from chainlab.files.text import read_entries, split_words, write_lines
from chainlab.lang.lexicon import SILENCE, SPOKEN_NOISE, Pronunciation, read_lexicon, write_lexicon
from chainlab.text.rules import UNKNOWN_WORD

_NUMBERED_PHONE = re.compile(r"(.*\D)(\d)")
_SHOWN_WORDS = 5

PhoneGroups = list[tuple[str, ...]]


@dataclass(frozen=True)
class Dictionary:
    lexicon: list[Pronunciation]
    silence: PhoneGroups
    nonsilence: PhoneGroups
    optional_silence: str
    extra_questions: PhoneGroups

    @classmethod
    def read(cls, source: Path) -> Self:
        """From a dict directory, or from a bare lexicon, whose silence phones are SIL and SPN."""
        if not source.is_dir():
            return cls._of_lexicon(read_lexicon(source))
        silence = _read_groups(source / "silence_phones.txt")
        nonsilence = _read_groups(source / "nonsilence_phones.txt")
        listed = Counter(phone for group in silence + nonsilence for phone in group)
        if repeated := [phone for phone, count in listed.items() if count > 1]:
            raise InputError(source, f"lists the phone {repeated[0]!r} twice; remove one")
        optional = _read_groups(source / "optional_silence.txt")
        choices: list[PhoneGroups] = [[(phone,)] for group in silence for phone in group]
        if optional not in choices:
            raise InputError(source / "optional_silence.txt", "expected one of the silence phones")
        questions = source / "extra_questions.txt"
        extra = _read_groups(questions) if questions.exists() else []
        if unlisted := {phone for group in extra for phone in group} - set(listed):
            raise InputError(questions, f"no phone list has {min(unlisted)!r}; add or remove it")
        lexicons = [source / name for name in ("lexicon.txt", "lexiconp.txt")]
        lexicon = read_lexicon(next(filter(Path.exists, lexicons), lexicons[0]), listed)
        return cls(lexicon, silence, nonsilence, optional[0][0], extra)

    @classmethod
    def _of_lexicon(cls, entries: list[Pronunciation]) -> Self:
        """Phones that differ only in a digit for stress or tone share a root, and so their data."""
        noises = {each.lower(): each for each in (SILENCE, SPOKEN_NOISE)}
        lexicon = sorted(
            {Pronunciation(word, tuple(noises.get(p, p) for p in way)) for word, way in entries}
        )
        roots, digits = defaultdict(list), defaultdict(list)
        for phone in sorted({p for entry in lexicon for p in entry.phones} - {*noises.values()}):
            numbered = _NUMBERED_PHONE.fullmatch(phone)
            roots[numbered[1] if numbered else phone].append(phone)
            if numbered:
                digits[numbered[2]].append(phone)
        speech, questions = ([*map(tuple, groups.values())] for groups in (roots, digits))
        return cls(lexicon, [(SILENCE,), (SPOKEN_NOISE,)], speech, SILENCE, questions)

    def write(self, directory: Path) -> None:
        write_lexicon(directory / "lexicon.txt", self.lexicon)
        write_lines(directory / "silence_phones.txt", map(" ".join, self.silence))
        write_lines(directory / "nonsilence_phones.txt", map(" ".join, self.nonsilence))
        write_lines(directory / "optional_silence.txt", [self.optional_silence])
        write_lines(directory / "extra_questions.txt", map(" ".join, self.extra_questions))

    @property
    def words(self) -> list[str]:
        return sorted({entry.word for entry in self.lexicon})

    @property
    def phones(self) -> set[str]:
        return {phone for group in self.silence + self.nonsilence for phone in group}

    def with_entries(self, entries: Collection[Pronunciation]) -> Self:
        """A phone that is new becomes one of speech."""
        new = {phone for entry in entries for phone in entry.phones} - self.phones
        nonsilence = [*self.nonsilence, *((phone,) for phone in sorted(new))]
        return replace(self, lexicon=sorted([*self.lexicon, *entries]), nonsilence=nonsilence)

    def with_unknown_word(self) -> Self:
        if UNKNOWN_WORD in self.words:
            return self
        has_noise = any(SPOKEN_NOISE in group for group in self.silence)
        unknown = Pronunciation(
            UNKNOWN_WORD, (SPOKEN_NOISE if has_noise else self.optional_silence,)
        )
        return replace(self, lexicon=sorted([*self.lexicon, unknown]))


def describe_unknown(spoken: Counter[str], known: Collection[str]) -> str:
    unknown = Counter({word: count for word, count in spoken.items() if word not in known})
    share = f"{unknown.total() / max(1, spoken.total()):.1%} of the words are not in the lexicon"
    commonest = ", ".join(word for word, _ in unknown.most_common(_SHOWN_WORDS))
    return f"{share}, mostly {commonest}" if unknown else share


def _read_groups(path: Path) -> PhoneGroups:
    return [split_words(line) for _, line in read_entries(path)]
