"""ELAN's annotation files."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from urllib.parse import unquote

from pympi.Elan import Eaf

from chainlab.errors import InputError
from chainlab.transcripts.timed.cue import Cue, TimedTranscript
from chainlab.transcripts.timed.tiers import Tier, choose_tiers

_MAX_DEPTH = 20
_VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".webm", ".wmv"}


def read_elan(path: Path, audio: Path | None, patterns: Sequence[str]) -> TimedTranscript:
    """With times in `audio`, which ELAN may play from some way in."""
    document = _parse(path)
    try:
        origin = _origin(path, _media(document), audio) if audio else 0
        tiers = [_tier(path, document, name, origin) for name in document.tiers]
    except KeyError as error:
        raise InputError(path, f"refers to {error}, which it lacks; save it again") from None
    chosen = choose_tiers(path, [tier for tier in tiers if tier], patterns)
    return replace(chosen, origin=origin / 1000)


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


def _origin(path: Path, media: dict[str, int], audio: Path) -> int:
    """The time in `audio` at which ELAN's clock starts, in ms. Each linked file has its own.

    `audio` may have been converted or renamed since, so the linked file most like it counts.
    """

    def likeness(linked: Path) -> tuple[bool, ...]:
        kinds = {each.suffix.lower() in _VIDEO_SUFFIXES for each in (linked, audio)}
        has_stem = linked.stem.casefold() == audio.stem.casefold()
        return linked.name == audio.name, has_stem, len(kinds) == 1

    best = max(map(likeness, map(Path, media)), default=None)
    likest = {name: origin for name, origin in media.items() if likeness(Path(name)) == best}
    if len(set(likest.values())) > 1:
        raise InputError(
            path,
            f"starts at different times in {' and '.join(likest)}, and {audio.name} may be either; "
            "link it in ELAN, under Edit > Linked Files",
        )
    return next(iter(likest.values()), 0)


def _tier(path: Path, document: Eaf, name: str, origin: int) -> Tier | None:
    """None for the empty tier that pympi adds, and that ELAN starts with."""
    aligned, referring, attributes, _ = document.tiers[name]
    texts: dict[tuple[int, ...], list[str]] = {}
    values = {key: each[2] for key, each in aligned.items()}
    values |= {key: each[1] for key, each in referring.items()}
    places = _Places(document, name)
    for place, text in sorted((places.of(key), text) for key, text in values.items()):
        if text.strip():
            texts.setdefault(place[:2], []).append(text.strip())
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


class _Places:
    """Where a tier's annotations are. The parts of a subdivision need have no times of their own.

    Such parts share the nearest times around them, since an even split would cut through words.
    """

    def __init__(self, document: Eaf, tier: str) -> None:
        self._document = document
        names = reversed([tier, *_ancestors(document, tier)])  # the nearest tier's links win
        slots = [each[:2] for name in names for each in document.tiers[name][0].values()]
        self._next, self._previous = dict(slots), {end: start for start, end in slots}

    def of(self, annotation: str) -> tuple[int, ...]:
        """Its start and end in ms, and then its ranks among those that share them.

        One that was never aligned is empty, and so is left out.
        """
        ranks: list[int] = []
        for _ in range(_MAX_DEPTH):
            aligned, referring, *_ = self._document.tiers[self._document.annotations[annotation]]
            if annotation in aligned:
                start, rank = self._nearest_time(aligned[annotation][0], self._previous)
                end, _ = self._nearest_time(aligned[annotation][1], self._next)
                return (0, 0) if start is None or end is None else (start, end, rank, *ranks)
            earlier, rank = referring[annotation][2], 0
            while earlier in referring and rank < len(referring):
                earlier, rank = referring[earlier][2], rank + 1
            annotation, ranks = referring[annotation][0], [rank, *ranks]
        raise KeyError(annotation)

    def _nearest_time(self, slot: str, links: dict[str, str]) -> tuple[int | None, int]:
        """Follow `links` to a slot with a time, and count the steps."""
        steps = 0
        while self._document.timeslots[slot] is None and slot in links and steps < len(links):
            slot, steps = links[slot], steps + 1
        return self._document.timeslots[slot], steps


def _ancestors(document: Eaf, name: str) -> Iterator[str]:
    for _ in range(_MAX_DEPTH):
        if not (name := document.tiers[name][2].get("PARENT_REF")):
            return
        yield name
