"""Praat's TextGrids, long and short."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from praatio.utilities.errors import PraatioException
from praatio.utilities.textgrid_io import parseTextgridStr

from chainlab.errors import InputError
from chainlab.files.text import read_entries, read_start
from chainlab.transcripts.timed.cue import Cue, TimedTranscript
from chainlab.transcripts.timed.tiers import Tier, choose_tiers

_TEXT_OR_NUMBER = re.compile(r'"[^"]*"|(?<![\w.\[])(-?[\d.]+e[-+]?\d+|-[\d.]+)', re.IGNORECASE)


def read_textgrid(path: Path, patterns: Sequence[str]) -> TimedTranscript:
    if read_start(path).startswith("ooBinaryFile"):
        raise InputError(path, "is a binary TextGrid; in Praat, choose Save as text file")
    lines = [line for _, line in read_entries(path)]
    # praatio finds the header by counting lines, of which the third is empty.
    text = "\n".join([*lines[:2], "", *lines[2:], ""])
    try:
        text = _TEXT_OR_NUMBER.sub(_plain_time, text)
        tiers = [_tier(path, tier) for tier in parseTextgridStr(text, True)["tiers"]]
    except (PraatioException, ValueError, LookupError, AttributeError):
        raise InputError(path, "is not a whole TextGrid; save it again from Praat") from None
    return choose_tiers(path, tiers, patterns)


def _plain_time(match: re.Match[str]) -> str:
    """praatio reads no time such as 6.25e-05, and drops a minus sign. Audio starts at 0."""
    return f"{max(0.0, float(match[1])):.9f}" if match[1] else match[0]


def _tier(path: Path, tier: dict[str, Any]) -> Tier:
    name = tier["name"]
    if tier["class"] != "IntervalTier":
        return Tier(name, [])
    cues = [
        Cue(float(start), float(end), text, place=f"{path}, tier {name}, at {float(start):.2f} s")
        for start, end, text in tier["entries"]
    ]
    # Praat writes the silences too, up to the tier's end. praatio reads what there is.
    if any(not cue.text for cue in cues) and cues[-1].end < tier["xmax"] - 1:
        raise ValueError
    return Tier(name, [cue for cue in cues if cue.text])
