"""Marks that belong to a word, and marks that writers may leave out of it."""

import re

_HEBREW, _LATIN = "[\u0591-\u05c7א-ת]", "[A-Za-zÀ-ɏ]"
# Each mark in the ways that people type it, and its usual form.
_MARKS = (
    (rf"(?<={_HEBREW})(?:[״\"”“]|['׳’]{{2}})(?=[א-ת])", "״"),  # gershayim
    (rf"(?<={_HEBREW})׳(?=[א-ת])|(?<=[גזצץ])[׳']", "'"),  # geresh
    (rf"(?<={_LATIN})[·‧∙](?={_LATIN})", "·"),  # as in Catalan and Occitan
    ("(?<=[Ա-և])[՛՜՞](?=[ա-ևԱ-Ֆ])", ""),  # Armenian puts ? and ! on the stressed vowel
    ("(?<=[Ա-և])՚(?=[Ա-և])", "'"),
)
_COLON_BEFORE_ENDING = (rf"(?<={_LATIN}):(?=[a-zåäö]|[A-ZÅÄÖ]{{1,3}}\b)", ":")  # as in EU:n
_MARKS_OF_LANGUAGE = {
    "ca": [("(?<=[lL])[.•](?=l)|(?<=L)[.•](?=L)", "·"), ("ŀ", "l·"), ("Ŀ", "L·")],
    "fi": [_COLON_BEFORE_ENDING],
    "sv": [_COLON_BEFORE_ENDING],
}
# Only in a known language, since the same points are part of the spelling of Yiddish or Kashmiri.
_ARABIC_VOWELS, _STRESS = "[\u064b-\u0652\u0670\u06d6-\u06ed]", "(?<=[А-ї])\u0301"
_OPTIONAL_POINTS = {
    "ar": _ARABIC_VOWELS,
    "fa": _ARABIC_VOWELS,
    "he": "[\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7]",
    **dict.fromkeys(("be", "bg", "ru", "uk"), _STRESS),
}


class Spelling:
    def __init__(self, language: str | None) -> None:
        code = (language or "").partition("_")[0]
        marks = [*_MARKS, *_MARKS_OF_LANGUAGE.get(code, ())]
        if points := _OPTIONAL_POINTS.get(code):
            marks.insert(0, (points, ""))
        self._marks = [(re.compile(typed), usual) for typed, usual in marks]
        self._has_ascii_marks = code in _MARKS_OF_LANGUAGE
        self._any = re.compile("|".join(typed for typed, _ in marks))

    def marks_in_words(self, token: str) -> set[int]:
        """The places of the marks at which the token must not be split."""
        marks = self._any.finditer(token) if self._may_have_marks(token) else ()
        return {place for found in marks for place in range(*found.span())}

    def usual(self, word: str) -> str:
        """The one form of a word that can be typed in several ways."""
        for typed, usual in self._marks if self._may_have_marks(word) else ():
            word = typed.sub(usual, word)
        return word

    def _may_have_marks(self, token: str) -> bool:
        return self._has_ascii_marks or not token.isascii()
