"""A word's letters as its phones, for languages that have no dictionary."""

import unicodedata
from contextlib import suppress

from anyascii import anyascii

_ACCENT = "COMBINING "


def graphemes(word: str, *, marks_are_phones: bool = False) -> tuple[str, ...]:
    """Chinese, Japanese and Korean have too many characters to be phones, so they are romanised.

    `marks_are_phones` is for models that were trained with version 1 of the text rules.
    """
    wide = (anyascii(each) if unicodedata.east_asian_width(each) == "W" else each for each in word)
    letters = [each for each in "".join(wide).lower() if unicodedata.category(each)[0] in "LMN"]
    if marks_are_phones:
        return tuple(letters)
    phones: list[str] = []
    for before, letter in zip(["", *letters], letters, strict=False):
        if not is_mark(letter):
            phones.append(letter)
        elif not unicodedata.name(letter, "").startswith(_ACCENT):
            phones += _sound_of_sign(letter)
        elif phones and before + letter != "i\u0307":  # that dot is what lowering İ leaves
            phones[-1] += letter
    return tuple(phones)


def is_mark(phone: str) -> bool:
    return unicodedata.category(phone[0])[0] == "M"


def _sound_of_sign(sign: str) -> str:
    """In Indian scripts, Thai and Arabic, vowels are marks. Those of tone or of no vowel go."""
    name = unicodedata.name(sign, "")
    if "VOWEL SIGN" in name:
        with suppress(KeyError):
            return unicodedata.lookup(name.replace("VOWEL SIGN", "LETTER"))
    return "".join(filter(str.isalpha, anyascii(sign).lower()))
