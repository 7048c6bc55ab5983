"""How English reads names: those with Roman numerals, streets, and addresses on the internet."""

import re
from functools import partial

from chainlab.text.expressions import Patterns
from chainlab.text.numbers import NumberWords

_ROMAN = r"(?P<roman>(?=[IVXL])(?:XC|XL|L?X{0,3})(?:IX|IV|V?I{0,3}))(?<=[IVXLC])\b"
_ROMAN_VALUES = {"I": 1, "V": 5, "X": 10, "L": 50, "C": 100}
ALWAYS_NUMBERED = ("World War", "Type", "Phase", "Stage", "Class", "Title")
"""After these, `I` is a numeral even if a word follows."""
_NUMBERED = """(?i:chapter|part|book|volume|act|scene|section|war|type|phase|stage|class|title|grade
    |level|article|appendix|figure|table|plate|canto|episode|division|category|bowl|apollo|vatican)
"""
_RULERS = """Albert|Alexander|Alfonso|Benedict|Catherine|Charles|Christian|Clement|Constantine|David
    |Edward|Elizabeth|Ferdinand|Francis|Frederick|George|Gregory|Henry|Innocent|Ivan|James|John|Leo
    |Leopold|Louis|Mary|Napoleon|Nicholas|Otto|Paul|Peter|Philip|Pius|Richard|Robert|Wilhelm|William
"""
# After a name, the pronoun `I` has a verb, and an initial has a surname.
_NO_PRONOUN = r"(?!I\s(?!(?:and|or|of|in|to|is)\b)[a-zA-Z]|I['’][^s])"
_NO_INITIAL = r"(?![IVX]\.\s[A-Z]|L\b)"
STREETS = {"St": "street", "Dr": "drive", "Ave": "avenue", "Rd": "road", "Ln": "lane",
           "Ct": "court", "Pl": "place", "Sq": "square", "Hwy": "highway"}  # fmt: skip
_BEFORE_TITLE = re.compile(r"Mount|Mt|Port|Fort|Lake|Cape|Sault|Bury|East|West|Old|\w+day")
_HOUSE = re.compile(r"(?:\d[A-Z]?|\b(?:on|down|along))\s(?:[A-Z](?:\w*|\.)\s){0,2}$")
DOMAINS = "com|org|net|edu|gov|io|info|co"
_ADDRESS_MARKS = {".": "dot", "@": "at", "/": "slash", "-": "dash", "_": "underscore", ":": "colon",
                  "+": "plus", "www": "w w w", "http": "h t t p", "https": "h t t p s"}  # fmt: skip


def name_patterns(numbers: NumberWords) -> Patterns:
    """A pattern takes in the word before, since `II` or `St` alone may be in the lexicon."""
    host = r"[\w-]{1,60}+(?:\.[\w-]{1,60}+){1,5}"
    site = rf"(?:https?://|www\.){host}|(?:[\w-]{{1,60}}+\.){{1,4}}(?:{DOMAINS})(?:\.[a-z]{{2}})?\b"
    always = "|".join(map(re.escape, ALWAYS_NUMBERED))
    street_name = r"[A-Z][a-z]++|(?P<digits>\d{1,3})(?:st|nd|rd|th)"
    numbered, ruler, street = (partial(read, numbers) for read in (_numbered, _ruler, _street))
    return [
        (rf"(?a:[\w.+-]{{1,60}}+@{host}|(?:{site})(?:/[\w./-]*\w)?)", partial(_address, numbers)),
        (rf"\b(?P<noun>{always})\s(?!I['’]){_ROMAN}", numbered),
        (rf"\b(?P<noun>{_NUMBERED})\s(?!I['’]){_NO_PRONOUN}{_ROMAN}", numbered),
        (rf"\b(?P<name>{_RULERS})\s{_NO_PRONOUN}{_NO_INITIAL}{_ROMAN}(?P<s>['’]s\b)?", ruler),
        (rf"\b(?P<name>[A-Z][a-z]++)\s(?=[IVX]{{2}}){_ROMAN}(?P<s>['’]s\b)?", ruler),
        (rf"\b(?P<name>{street_name})\s(?P<kind>{'|'.join(STREETS)})\b\.?", street),
        (r"\bSt\b\.?(?=\s[A-Z])", lambda _: "saint"),
        (r"\bSt\.", lambda _: "street"),
    ]


def from_roman(numeral: str) -> str:
    values = [_ROMAN_VALUES[letter] for letter in numeral]
    pairs = zip(values, [*values[1:], 0], strict=True)
    return str(sum(-value if value < following else value for value, following in pairs))


def _numbered(numbers: NumberWords, found: re.Match[str]) -> str | None:
    """In `the book I, for one, liked`, it is the pronoun."""
    if found["noun"].islower() and len(found["roman"]) == 1:
        return None
    return f"{found['noun']} {numbers.cardinal(from_roman(found['roman']))}"


def _ruler(numbers: NumberWords, found: re.Match[str]) -> str:
    return f"{found['name']} the {numbers.ordinal(from_roman(found['roman']))}{found['s'] or ''}"


def _street(numbers: NumberWords, found: re.Match[str]) -> str | None:
    """`St.` and `Dr.` may be titles instead."""
    name, kind, text = found["name"], found["kind"], found.string
    before = text[max(0, found.start() - 40) : found.start()]
    is_address = found["digits"] or _HOUSE.search(before)
    is_within_sentence = re.search(r"[\w,] $", before)
    if following := re.match(r"\s[A-Z]\w*(['’]s)?", text[found.end() : found.end() + 40]):
        is_title = following[1] or _BEFORE_TITLE.fullmatch(name)
        is_street = not is_title and (is_address or (kind == "St" and is_within_sentence))
    else:
        is_street = kind == "St" or is_address or is_within_sentence
    if kind in ("St", "Dr") and not is_street:
        return None
    return f"{numbers.ordinal(found['digits']) if found['digits'] else name} {STREETS[kind]}"


def _address(numbers: NumberWords, found: re.Match[str]) -> str:
    parts = re.findall(r"[A-Za-z]+|\d+|.", found[0])
    return " ".join(
        numbers.one_by_one(x) if x.isdigit() else _ADDRESS_MARKS.get(x, x) for x in parts
    )
