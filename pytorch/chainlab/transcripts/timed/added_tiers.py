"""A TextGrid or an ELAN file again, with tiers added after its own."""

import re
from collections.abc import Container, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import Any
from xml.dom import minidom

from praatio.utilities.textgrid_io import getTextgridAsStr

from chainlab.errors import InputError
from chainlab.files.text import read_exactly
from chainlab.transcripts.words import Word, as_intervals

Tiers = Mapping[str, Sequence[Word]]

_NUMBER = r"-?[\d.]+(?:e[-+]?\d+)?"
_HEADER = re.compile(
    rf"""(?:xmin\s*=\s*)?(?P<start>{_NUMBER})\s+(?:xmax\s*=\s*)?(?P<end>{_NUMBER})\s+
    (?:tiers\?\s*)?<exists>\s+(?P<long>size\s*=\s*)?(?P<size>\d+)\s*(?:item\s*\[\]:[ \t]*\n)?""",
    re.VERBOSE | re.IGNORECASE,
)
_TIER_NAME = re.compile(r'"(?:Interval|Text)Tier"\s+(?:name\s*=\s*)?"((?:[^"]|"")*)"')
_TYPE = "aligned"


def textgrid_with(path: Path, tiers: Tiers) -> str:
    """In the file's own form, long or short."""
    text = read_exactly(path)
    if not (header := _HEADER.search(text)):
        raise InputError(path, "is not a whole TextGrid; save it again from Praat")
    start, end, size = float(header["start"]), float(header["end"]), int(header["size"])
    taken = {name.replace('""', '"') for name in _TIER_NAME.findall(text)}
    span = {"xmin": start, "xmax": end}
    new = [
        span
        | {
            "class": "IntervalTier",
            "name": _unused(name, taken),
            "entries": as_intervals(words, start, end),
        }
        for name, words in tiers.items()
    ]
    form = "long_textgrid" if header["long"] else "short_textgrid"
    written = str(getTextgridAsStr(span | {"tiers": new}, form, True, minimumIntervalLength=0))
    own_header, numbers = _HEADER.search(written), count(size + 1)
    assert own_header
    added = re.sub(
        r"(?m)^(\s*item \[)\d+", lambda x: f"{x[1]}{next(numbers)}", written[own_header.end() :]
    )
    newline = "\r\n" if "\r\n" in text else "\n"
    own = text[: header.start("size")] + str(size + len(new)) + text[header.end("size") :]
    return own + newline * (not own.endswith(("\n", "\r"))) + added.replace("\n", newline)


def elan_with(path: Path, tiers: Tiers, origin: float) -> str:
    """`origin` is the time in the audio at which ELAN's clock starts."""
    document = minidom.parse(str(path))  # pympi would drop what it does not know
    find = document.getElementsByTagName

    def element(name: str, **attributes: str) -> minidom.Element:
        made = document.createElement(name)
        for key, value in attributes.items():
            made.setAttribute(key, value)
        return made

    def used(attribute: str) -> list[str]:
        return [each.getAttribute(attribute) for each in find("*") if each.hasAttribute(attribute)]

    slots, annotations = (
        count(1 + max((int(x) for each in used(name) for x in re.findall(r"\d+", each)), default=0))
        for name in ("TIME_SLOT_ID", "ANNOTATION_ID")
    )
    names, kind = used("TIER_ID"), _unused(_TYPE, used("LINGUISTIC_TYPE_ID"))
    (order,), last = find("TIME_ORDER"), find("TIER")[-1]
    root: Any = document.documentElement
    following = last.nextSibling
    for name, words in tiers.items():
        tier = element("TIER", LINGUISTIC_TYPE_REF=kind, TIER_ID=_unused(name, names))
        for *times, text in as_intervals(words, origin, float("inf")):
            ids = [f"ts{next(slots)}" for _ in times]
            for slot, time in zip(ids, times, strict=True):
                milliseconds = str(round(1000 * (time - origin)))
                order.appendChild(element("TIME_SLOT", TIME_SLOT_ID=slot, TIME_VALUE=milliseconds))
            aligned = element(
                "ALIGNABLE_ANNOTATION",
                ANNOTATION_ID=f"a{next(annotations)}",
                TIME_SLOT_REF1=ids[0],
                TIME_SLOT_REF2=ids[1],
            )
            value = aligned.appendChild(element("ANNOTATION_VALUE"))
            value.appendChild(document.createTextNode(text))
            tier.appendChild(element("ANNOTATION")).appendChild(aligned)
        root.insertBefore(tier, following)
    flags = {"GRAPHIC_REFERENCES": "false", "TIME_ALIGNABLE": "true"}
    root.insertBefore(element("LINGUISTIC_TYPE", LINGUISTIC_TYPE_ID=kind, **flags), following)
    for each in find("PROPERTY"):  # ELAN numbers its next annotation from this
        if each.getAttribute("NAME") == "lastUsedAnnotationId" and each.firstChild:
            each.replaceChild(document.createTextNode(str(next(annotations) - 1)), each.firstChild)
    return document.toxml("UTF-8").decode() + "\n"


def _unused(name: str, taken: Container[str]) -> str:
    names = (f"{name} {number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each not in taken)
