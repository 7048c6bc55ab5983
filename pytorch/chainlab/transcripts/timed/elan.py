"""ELAN's annotation files."""

from collections.abc import Iterator, Sequence
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from pympi.Elan import Eaf

from chainlab.errors import InputError
from chainlab.transcripts.timed.cue import Cue, TimedTranscript
from chainlab.transcripts.timed.tiers import Tier, choose_tiers

_MAX_DEPTH = 20


def read_elan(path: Path, audio: Path, patterns: Sequence[str]) -> TimedTranscript:
    """With times in `audio`, which ELAN may play from some way in."""
    document = _parse(path)
    try:
        origin = _media(document).get(audio.name, 0)
        tiers = [_tier(path, document, name, origin) for name in document.tiers]
    except KeyError as error:
        raise InputError(path, f"refers to {error}, which it lacks; save it again") from None
    return choose_tiers(path, [tier for tier in tiers if tier], patterns)


def linked_media(path: Path) -> list[str]:
    """The names of the files that it annotates."""
    return list(_media(_parse(path)))


def _parse(path: Path) -> Eaf:
    try:
        return Eaf(str(path), suppress_version_warning=True)
    except Exception:  # pympi raises nothing narrower
        raise InputError(path, "is not a whole ELAN file; save it again from ELAN") from None


def _media(document: Eaf) -> dict[str, int]:
    return {
        PureWindowsPath(unquote(each.get("MEDIA_URL", ""))).name: int(each.get("TIME_ORIGIN") or 0)
        for each in document.media_descriptors
    }


def _tier(path: Path, document: Eaf, name: str, origin: int) -> Tier | None:
    """None for the empty tier that pympi adds, and that ELAN starts with."""
    aligned, referring, attributes, _ = document.tiers[name]
    texts: dict[tuple[int, int], list[str]] = {}
    values = {key: each[2] for key, each in aligned.items()}
    for key, text in (values | {key: each[1] for key, each in referring.items()}).items():
        if text.strip():
            texts.setdefault(_times(document, key), []).append(text.strip())
    cues = []
    for times, parts in texts.items():
        start, end = ((time + origin) / 1000 for time in times)
        cues.append(
            Cue(start, end, " ".join(parts), place=f"{path}, tier {name}, at {start:.2f} s")
        )
    kind, participant = (
        attributes.get(key) or "" for key in ("LINGUISTIC_TYPE_REF", "PARTICIPANT")
    )
    return Tier(name, cues, kind, participant, tuple(_ancestors(document, name))) if cues else None


def _times(document: Eaf, annotation: str) -> tuple[int, int]:
    """Its own, or its parent's. One that was never aligned is empty, and so is left out."""
    for _ in range(_MAX_DEPTH):
        aligned, referring, *_ = document.tiers[document.annotations[annotation]]
        if annotation in aligned:
            start, end = (document.timeslots[slot] for slot in aligned[annotation][:2])
            return (0, 0) if None in (start, end) else (start, end)
        annotation = referring[annotation][0]
    raise KeyError(annotation)


def _ancestors(document: Eaf, name: str) -> Iterator[str]:
    for _ in range(_MAX_DEPTH):
        if not (name := document.tiers[name][2].get("PARENT_REF")):
            return
        yield name
