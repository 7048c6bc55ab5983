"""Writes cues as SubRip and WebVTT, so that a player takes none of their text for markup."""

import html
import re
from collections.abc import Sequence

from chainlab.transcripts.subtitles.cues import Cue

# SubRip has no escapes. An invisible word joiner spoils what would be a tag, an override such as
# {\an8} or \N, or a line of times.
_SUBRIP_MARKUP = re.compile(
    r"<(?=.*>)|\{(?=.*\})|\\(?=[Nnh])|--(?=>)|\d:(?=\d+:\d+[.,]\d)", re.DOTALL
)
_WORD_JOINER = "\u2060"


def as_srt(cues: Sequence[Cue]) -> str:
    texts = (_SUBRIP_MARKUP.sub(rf"\g<0>{_WORD_JOINER}", "\n".join(cue.lines)) for cue in cues)
    return "".join(
        f"{number}\n{_timing(cue, ',')}\n{text}\n\n"
        for number, (cue, text) in enumerate(zip(cues, texts, strict=True), 1)
    )


def as_vtt(cues: Sequence[Cue]) -> str:
    texts = (html.escape("\n".join(cue.lines), quote=False) for cue in cues)
    return "WEBVTT\n\n" + "".join(
        f"{_timing(cue, '.')}\n{text}\n\n" for cue, text in zip(cues, texts, strict=True)
    )


def _timing(cue: Cue, decimal_mark: str) -> str:
    def clock(seconds: float) -> str:
        whole, fraction = divmod(round(seconds * 1000), 1000)
        return (
            f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{decimal_mark}{fraction:03}"
        )

    return f"{clock(cue.start)} --> {clock(cue.end)}"
