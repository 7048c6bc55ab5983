"""Tells from a folder's files which layout it has, reads it, and accounts for the rest."""

import os
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from chainlab.audio.source import AudioSource
from chainlab.audio.tracks import has_several_tracks
from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.beside import read_beside
from chainlab.corpora.custom.found import Ambiguous, Found, agree
from chainlab.corpora.custom.inventory import Inventory
from chainlab.corpora.custom.kaldi_dirs import read_kaldi_dirs
from chainlab.corpora.custom.lhotse import read_lhotse
from chainlab.corpora.custom.librispeech import read_librispeech
from chainlab.corpora.custom.manifests import SHEET_SUFFIXES, read_manifests
from chainlab.corpora.text_rules import RULES_FILE
from chainlab.errors import ChainlabError, InputError
from chainlab.transcripts.timed.formats import TIMED_SUFFIXES

_PACKED_SUFFIXES = {".parquet", ".arrow", ".zip", ".tar", ".tgz"}
_DISAGREEING_SHARE = 0.2
_SHOWN_REASONS = 5


class Layout(NamedTuple):
    setting: str
    """Its value of `corpus.layout`."""
    description: str
    read: Callable[[Inventory, CorpusConfig, Found], None]


def _read_librispeech(inventory: Inventory, config: CorpusConfig, found: Found) -> None:
    read_librispeech(inventory.top, inventory.files, found, config.named_sets)


_KALDI = Layout("kaldi", "Kaldi data directories", read_kaldi_dirs)
_RIVALS = (
    Layout("lhotse", "lhotse's manifests", read_lhotse),
    Layout("librispeech", "a LibriSpeech-style tree", _read_librispeech),
    Layout("manifest", "manifests", read_manifests),
    Layout("beside", "audio with transcripts beside it", read_beside),
)
_GUESSED = Layout("manifest", "manifests", partial(read_manifests, guess=True))


def read_corpus(top: Path, config: CorpusConfig | None = None) -> tuple[str, Found]:
    """The layout's name, and what is in it."""
    if not top.is_dir():
        raise InputError(top, "is not a folder; name the folder that holds the corpus")
    config = config or CorpusConfig()
    inventory = Inventory(top, config.transcripts)
    is_kaldi = (top / "wav.scp").exists() or any(top.glob("*/wav.scp"))
    layouts = [_KALDI, *_RIVALS, _GUESSED] if is_kaldi else [*_RIVALS, _KALDI, _GUESSED]
    layouts = [each for each in layouts if config.layout in ("auto", each.setting)]
    reasons: list[str] = []
    for place, layout in enumerate(layouts, 1):
        found = Found()
        layout.read(inventory, config, found)
        _list_unread_text(inventory, found)
        if found.sets:
            _list_unread_audio(inventory, found)
            for rival in layouts[place:]:
                if layout in _RIVALS and rival in _RIVALS:
                    _check_rival(layout, found, rival, inventory, config)
            if config.track is not None:
                _choose_track(found, config.track)
            return layout.description, found
        reasons = [*found.faults, *reasons, *found.left_out]
    problem = (
        "holds no wav.scp, no manifest, no *.trans.txt, and no audio with a transcript or "
        "subtitles beside it; docs/own-data.md shows these layouts"
        if config.layout == "auto"
        else f"has no utterances in the layout that corpus.layout={config.layout} names"
    )
    raise InputError(top, "\n".join([problem, *[*dict.fromkeys(reasons)][:_SHOWN_REASONS]]))


def _choose_track(found: Found, track: int) -> None:
    """Put `track` in the entries of the files that have several. A corpus may have others too."""

    @cache
    def on_track(entry: str) -> str:
        source = AudioSource.parse(entry)
        has_choice = not source.is_command and has_several_tracks(source)
        return source.on_track(track).entry() if has_choice else entry

    for table in found.sets.values():
        for key, utterance in table.items():
            table[key] = replace(utterance, audio=on_track(utterance.audio))


def _check_rival(
    layout: Layout, found: Found, rival: Layout, inventory: Inventory, config: CorpusConfig
) -> None:
    """A second layout does no harm if it says the same, and has not much more."""
    other = Found()
    with suppress(ChainlabError):
        rival.read(inventory, config, other)
    if not other.sets:
        return
    ours, theirs = _words_by_audio(found), _words_by_audio(other)
    shared = ours.keys() & theirs.keys()
    differing = sum(not agree(ours[audio], theirs[audio]) for audio in shared)
    if differing > _DISAGREEING_SHARE * len(shared) or len(theirs.keys() - shared) > len(ours):
        first, second = (next(iter(each)).text_origin for each in (found, other))
        raise Ambiguous(
            f"{inventory.top} can be read in two ways, which differ: as {layout.description} "
            f"({first}), or as {rival.description} ({second}). Choose with "
            f"--set corpus.layout={layout.setting} or corpus.layout={rival.setting}"
        )


def _words_by_audio(found: Found) -> dict[str, list[str]]:
    words: dict[str, list[str]] = defaultdict(list)
    for utterance in found:
        words[os.path.normpath(utterance.audio)] += utterance.words
    return words


def _list_unread_text(inventory: Inventory, found: Found) -> None:
    kinds = [
        (SHEET_SUFFIXES, "not a manifest", "has no rows under headings such as `path` and `text`"),
        (_PACKED_SUFFIXES, "packed", "is not opened; unpack any audio and transcripts in it"),
    ]
    if found.sets:
        kinds.append(({*TIMED_SUFFIXES}, "unused transcript", "the words are taken from elsewhere"))
    for suffixes, reason, why in kinds:
        for path in inventory.with_suffix(suffixes):
            if not inventory.is_chosen(path):
                found.leave_out("not chosen", path, "corpus.transcripts does not name it")
            elif path not in found.accounted and path.name != RULES_FILE:
                found.leave_out(reason, path, why)


def _list_unread_audio(inventory: Inventory, found: Found) -> None:
    known = {each.audio for each in found} | {str(path.absolute()) for path in found.accounted}
    if unknown := [path for path in inventory.audio if str(path.absolute()) not in known]:
        resolved = set(map(os.path.realpath, known))
        for path in unknown:
            if os.path.realpath(path) not in resolved:
                found.leave_out("no transcript", path, "nothing that was read names it")
