"""The units that a CTC model puts out: characters, Hangul jamo, or toned pinyin syllables."""

import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

BLANK, SPACE = "<blank>", "<space>"


def _spoken(words: Sequence[str]) -> str:
    """Markers such as <UNK> and [noise] stand for no units."""
    return " ".join(word for word in words if not re.fullmatch(r"<\w+>|\[[\w-]+\]", word))


class Tokeniser(ABC):
    name: str

    @abstractmethod
    def split(self, words: Sequence[str]) -> list[str]:
        """A transcript's units."""

    def inventory(self, seen: Iterable[str]) -> list[str]:
        """A model's outputs, given the units of its training text. The blank is first."""
        return [BLANK, *sorted(set(seen))]

    def word_spans(self, units: Sequence[str]) -> list[range]:
        edges = [-1, *(place for place, unit in enumerate(units) if unit == SPACE), len(units)]
        return [span for span in map(range, (edge + 1 for edge in edges), edges[1:]) if span]

    def word(self, units: Sequence[str]) -> str:
        return unicodedata.normalize("NFC", "".join(units))

    def join(self, units: Sequence[str]) -> list[str]:
        return [self.word(units[span.start : span.stop]) for span in self.word_spans(units)]

    def parts(self, unit: str) -> Sequence[str]:
        """What it shares with other units, so that a rare one can learn from them."""
        return ()


class Characters(Tokeniser):
    name = "characters"

    def split(self, words: Sequence[str]) -> list[str]:
        return [SPACE if each == " " else each for each in _spoken(words)]


class Jamo(Characters):
    """Unicode's conjoining jamo, in which a final consonant differs from an initial one."""

    name = "jamo"
    PUNCTUATION = ".,!?"
    _LETTERS = (range(0x1100, 0x1113), range(0x1161, 0x1176), range(0x11A8, 0x11C3))

    def split(self, words: Sequence[str]) -> list[str]:
        """Other punctuation goes. Digits and other scripts stay, to be found unknown."""
        text = unicodedata.normalize("NFD", _spoken(words))
        kept = (c for c in text if c in self.PUNCTUATION or unicodedata.category(c)[0] != "P")
        return super().split("".join(kept).split())

    def inventory(self, seen: Iterable[str]) -> list[str]:
        letters = (chr(code) for codes in self._LETTERS for code in codes)
        return [BLANK, SPACE, *self.PUNCTUATION, *letters]


class Pinyin(Tokeniser):
    """As `zhong1`, with 5 for the neutral tone and v for ü. Each syllable counts as a word."""

    name = "pinyin"
    _SYLLABLE = re.compile(r"([zcs]h|[b-df-hj-np-tw-z]?)([a-z]+)([1-5])")

    def split(self, words: Sequence[str]) -> list[str]:
        """Text that is pinyin already stays as it is."""
        from pypinyin import Style, lazy_pinyin

        text = "".join(
            " " if unicodedata.category(c)[0] == "P" else c for c in _spoken(words).lower()
        )
        # A reading depends on the neighbours, whatever spaces a corpus has put between hanzi.
        text = re.sub(r"(?<=[^\x00-\x7f]) (?=[^\x00-\x7f])", "", text)
        return " ".join(lazy_pinyin(text, Style.TONE3, neutral_tone_with_five=True)).split()

    def inventory(self, seen: Iterable[str]) -> list[str]:
        """Each syllable that was seen, in all four tones."""
        syllables = set(filter(self._SYLLABLE.fullmatch, seen))
        return super().inventory(syllables | {s[:-1] + t for s in syllables for t in "1234"})

    def word_spans(self, units: Sequence[str]) -> list[range]:
        return [range(place, place + 1) for place in range(len(units))]

    def parts(self, unit: str) -> Sequence[str]:
        if not (found := self._SYLLABLE.fullmatch(unit)):
            return ()
        initial, final, tone = found.groups()
        return f"{initial}-", f"-{final}", f"{final[0]}…", f"…{final[-1]}", tone


TOKENISERS: dict[str, Tokeniser] = {each.name: each for each in (Characters(), Jamo(), Pinyin())}
