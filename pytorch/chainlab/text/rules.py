"""What decides how a text is normalised. Stage 0 records it, and a bundle stores it."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

LATEST_VERSION = 3
UNKNOWN_WORD = "<UNK>"
MARKER = re.compile(r"(\[[\w-]+\]|<[\w-]+>)\W*")
"""As `[noise]` or `<cough>`."""

_ONE_CASE_SHARE = 0.9
# Words that are common in any text of the language, and rare in other languages.
_COMMON_WORDS = {
    "en": {"the", "and", "you", "that", "with", "this", "it", "have", "what", "your"},
    "ar": {"في", "على", "إلى", "أن", "التي", "الذي", "هذا", "هذه", "عن", "مع", "كان", "لا"},
    "he": {"של", "את", "לא", "על", "זה", "אני", "הוא", "עם", "גם", "מה"},
}
_MIN_SHARE_OF_WORDS = 0.04


@dataclass(frozen=True)
class TextRules:
    case: str
    """`upper`, `lower` or `keep`."""
    punctuation: str = "remove"
    language: str | None = None
    version: int = LATEST_VERSION
    """As the setting `text.rules`."""


def case_of(words: Collection[str]) -> str:
    """`upper` or `lower` if nearly all of the words that have a case agree, else `keep`."""
    cased = [word for word in words if word.upper() != word.lower() and not MARKER.match(word)]
    for case, convert in (("upper", str.upper), ("lower", str.lower)):
        if sum(word == convert(word) for word in cased) >= _ONE_CASE_SHARE * len(cased):
            return case
    return "keep"


def change_case(text: str, case: str, language: str | None) -> str:
    """Turkish and Azerbaijani pair İ with i, and I with ı."""
    has_dotless_i = language in ("tr", "az")
    if case == "upper":
        return (text.replace("i", "İ") if has_dotless_i else text).upper()
    if case == "lower":
        return (text.replace("I", "ı") if has_dotless_i else text).replace("İ", "i").lower()
    return text


def guess_language(tokens: Counter[str]) -> str | None:
    """English, Arabic and Hebrew by their commonest words, Turkish and Azerbaijani by letters."""
    least = max(1, _MIN_SHARE_OF_WORDS * tokens.total())
    for language, common in _COMMON_WORDS.items():
        seen = [token for token in tokens if token.lower() in common]
        if sum(map(tokens.__getitem__, seen)) >= least and len(set(map(str.lower, seen))) > 2:
            return language

    def is_common(letter: str) -> bool:
        return sum(count for token, count in tokens.items() if letter in token) >= least

    if is_common("ı") and any("ş" in token for token in tokens):
        return "az" if is_common("ə") else "tr"
    return None
