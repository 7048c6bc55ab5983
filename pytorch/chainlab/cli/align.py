"""`chainlab align`."""

import json
import os
import sys
import tempfile
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote

from chainlab.alignment.result import Alignment
from chainlab.bundle.opening import open_bundle
from chainlab.cli.parsing import (
    Parser,
    add_channel_option,
    add_device_option,
    add_jobs_option,
    add_model_argument,
    add_track_option,
    add_trust_option,
)
from chainlab.cli.progress import Progress, showing_progress
from chainlab.cli.results import Failures, check_targets, select_audio, write_result
from chainlab.errors import ChainlabError, InputError
from chainlab.files.disk import explaining_full_disk
from chainlab.kernels.prefetch import prefetch
from chainlab.text.omissions import describe_omissions
from chainlab.transcripts.subtitles.cues import Cue, make_cues
from chainlab.transcripts.subtitles.formats import as_srt
from chainlab.transcripts.words import as_ctm, as_textgrid

if TYPE_CHECKING:
    from chainlab.transcripts.recordings import Recording

_PAGE = ".aligned.html"
_SUFFIXES = (".words.ctm", ".phones.ctm", ".TextGrid", ".aligned.srt", ".aligned.json", _PAGE)
_SHOWN_WORDS, _SHOWN_PASSAGES, _SHOWN_CHARACTERS = 10, 20, 70
_MAX_DEFAULT_JOBS = 8


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_intermixed_args(arguments)

    from chainlab.transcripts.recordings import find_recordings, read_transcript

    recordings = select_audio(find_recordings(given.audio), given.track, given.channel)
    folder = given.output_dir
    if given.text and len(recordings) > 1:
        parser.error("--text is for one recording; put a .txt file beside each of several")
    targets = (each.place_in(folder, end) for each in recordings for end in _SUFFIXES)
    check_targets(targets, given.force)

    from chainlab.recognition.engines import aligner_for

    aligner = aligner_for(open_bundle(given.model), given.device, given.extra_words)

    def align(progress: Progress, recording: "Recording") -> Alignment | ChainlabError:
        try:
            transcript = read_transcript(recording, given.text, given.tiers)
            _check_is_no_target(transcript.path, recording, folder)
            blocks = progress.blocks(recording, aligner.sample_rate)
            threads = given.nj // len(recordings)
            with explaining_full_disk(Path(tempfile.gettempdir())):  # where the scores are kept
                found = aligner.align(
                    blocks, transcript.lines, verbatim=given.verbatim, threads=max(1, threads)
                )
            _write(recording, found, transcript.has_cues, given)
        except ChainlabError as error:
            return error
        return found

    failures, unknown = Failures(parser.prog, len(recordings)), set[str]()
    with showing_progress(parser.prog, recordings) as progress:
        results = prefetch(partial(align, progress), recordings, given.nj)
        for recording, found in zip(recordings, results, strict=True):
            if isinstance(found, ChainlabError):
                failures.report(recording.key, found)
            else:
                unknown.update(found.unknown)
                for line in describe_omissions(found.omissions):
                    print(f"{recording.key}: {line}", file=sys.stderr)
                for line in _differences(found, recording.place_in(folder, _PAGE)):
                    print(f"warning: {recording.key}: {line}", file=sys.stderr)
    if unknown:
        print(
            f"warning: {len(unknown)} word(s) have no pronunciation, so their times are rough: "
            f"{' '.join(sorted(unknown)[:_SHOWN_WORDS])}. Give them with --extra-words.",
            file=sys.stderr,
        )
    return failures.exit_status()


def _check_is_no_target(transcript: Path, recording: "Recording", folder: Path) -> None:
    """Even with --force."""
    if transcript.resolve() in {recording.place_in(folder, end).resolve() for end in _SUFFIXES}:
        raise InputError(transcript, "would be replaced by the result; choose another --output-dir")


def _write(recording: "Recording", found: Alignment, has_cues: bool, given: Namespace) -> None:
    from chainlab.report.alignment import render_alignment

    key, source, words = recording.key, recording.source, found.words
    if given.as_written:
        words = found.written
    if has_cues:
        cues = [Cue([line.text], line.start, line.end) for line in found.lines]
    else:
        cues = make_cues(found.written, found.duration)
    page = recording.place_in(given.output_dir, _PAGE).resolve()
    address = quote(os.fsencode(os.path.relpath(Path(source.location).resolve(), page.parent)))
    texts = (
        as_ctm(key, words, with_confidence=False),
        as_ctm(key, found.phones, with_confidence=False),
        as_textgrid({"words": words, "phones": found.phones}, found.duration),
        as_srt(cues),
        json.dumps({"id": key, **asdict(found)}, ensure_ascii=False) + "\n",
        render_alignment(key, found, None if source.is_command else address, recording.start),
    )
    # The longest name is first, so that a name with no room for it leaves no partial result.
    for suffix, text in sorted(zip(_SUFFIXES, texts, strict=True), key=lambda x: -len(x[0])):
        write_result(recording.place_in(given.output_dir, suffix), text)


def _differences(found: Alignment, page: Path) -> Iterator[str]:
    """The longest, in order of time."""
    from chainlab.report.templates import clock

    passages = [*found.unspoken, *found.untranscribed]
    passages.sort(key=lambda each: len(each.text.split()) or 3 * (each.end - each.start))
    for each in sorted(passages[-_SHOWN_PASSAGES:], key=lambda each: each.start):
        if each.text:
            shown = textwrap.shorten(each.text, _SHOWN_CHARACTERS, placeholder=" ...")
            yield f"line {each.line}, near {clock(each.start)}: not spoken: {shown!r}"
        else:
            span = f"{clock(each.start)} to {clock(each.end)}"
            yield f"{span}, near line {each.line}: speech that is not in the transcript"
    if passages:
        yield f"the transcript and the audio differ in {len(passages)} place(s); see {page}"


def _parser() -> Parser:
    parser = Parser(
        "chainlab align",
        "Align audio of any length with its transcript, into NAME.words.ctm, NAME.phones.ctm, "
        "NAME.TextGrid and NAME.aligned.srt, .json and .html. A transcript is the text, subtitles, "
        "TextGrid or ELAN file beside the audio, or a data directory's text.",
    )
    add = parser.add_argument
    add_model_argument(parser)
    add("audio", type=Path, nargs="+", metavar="AUDIO", help="a file, folder or data directory")
    add("--text", type=Path, metavar="FILE", help="the transcript of a single recording")
    add("--tier", dest="tiers", action="append", default=[], metavar="NAME", help="read this tier")
    add("--verbatim", action="store_true", help="the transcript is exact: give every word a time")
    add("--as-written", action="store_true", help="keep its spelling in the CTM and the TextGrid")
    add("--extra-words", type=Path, metavar="FILE", help="a word and its phones on each line")
    add("--output-dir", type=Path, default=Path(), metavar="DIR", help="default: the current one")
    add("--force", action="store_true", help="replace files that are in DIR")
    add_track_option(parser)
    add_channel_option(parser)
    add_jobs_option(parser, _MAX_DEFAULT_JOBS)
    add_device_option(parser)
    add_trust_option(parser)
    return parser
