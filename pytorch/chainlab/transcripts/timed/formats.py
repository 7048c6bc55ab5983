"""Reads a timed transcript by its suffix."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.transcripts.timed.cue import TimedTranscript

TIMED_SUFFIXES = (".eaf", ".textgrid", ".vtt", ".srt", ".ass", ".ssa")
"""Those that can say more of who speaks come first."""
TIER_SUFFIXES = TIMED_SUFFIXES[:2]


def read_timed(path: Path, audio: Path | None, tiers: Sequence[str] = ()) -> TimedTranscript:
    """With times in `audio`; give None if only their order matters.

    Each library is loaded only for a corpus that needs it.
    """
    if path.suffix.lower() == ".eaf":
        from chainlab.transcripts.timed.elan import read_elan

        return read_elan(path, audio, tiers)
    if path.suffix.lower() == ".textgrid":
        from chainlab.transcripts.timed.textgrid import read_textgrid

        return read_textgrid(path, tiers)
    from chainlab.transcripts.timed.subtitles import read_subtitles

    return read_subtitles(path)
