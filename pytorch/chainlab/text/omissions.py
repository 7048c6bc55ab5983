"""Tells the user what the normaliser did not turn into words."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

_HEADINGS = {
    "label": "dropped as speaker labels",
    "note": "dropped as notes",
    "unread": "no reading is known, so write out what was said",
}
_MAX_SHOWN = 20


class Omission(NamedTuple):
    kind: str
    """A speaker's `label`, a `note`, or a number or sign that stays `unread`."""
    written: str


def describe_omissions(omissions: Iterable[Omission]) -> list[str]:
    """A line for each kind that occurs. The rarest come first, as they are the likeliest errors."""
    counts, lines = Counter(omissions), []
    for kind, heading in _HEADINGS.items():
        ranked = sorted((n, each.written) for each, n in counts.items() if each.kind == kind)
        shown = ", ".join(f"{written!r} ({count})" for count, written in ranked[:_MAX_SHOWN])
        more = f" and {len(ranked) - _MAX_SHOWN} more" * (len(ranked) > _MAX_SHOWN)
        if shown:
            lines.append(f"{heading}: {shown}{more}")
    return lines
