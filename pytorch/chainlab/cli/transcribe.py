"""`chainlab transcribe`."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from chainlab.cli.live import STANDARD_INPUT, transcribe_live
from chainlab.cli.parsing import (
    Parser,
    add_channel_option,
    add_device_option,
    add_jobs_option,
    add_model_argument,
    add_second_pass_option,
    add_track_option,
    add_trust_option,
    positive_int,
)
from chainlab.cli.progress import showing_progress
from chainlab.cli.results import Failures, check_targets, print_result, select_audio, write_result
from chainlab.errors import InputError
from chainlab.search.phrases import MAX_LENIENCY
from chainlab.transcripts.words import Transcript, as_ctm, as_json

if TYPE_CHECKING:
    from chainlab.recognition.recognizer import Recognizer

_SUFFIXES = {"text": ".txt", "json": ".json", "ctm": ".ctm", "srt": ".srt", "vtt": ".vtt"}
_MAX_DEFAULT_JOBS = 4  # they are threads, and part of their work holds Python's lock
_ENCODER_NEEDS_NO_ENHANCER = (
    "the enhancer is not used, since this model's encoder copes better with noise than with "
    "what an enhancer leaves"
)


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_intermixed_args(arguments)
    if given.grammar and given.hotwords:
        parser.error("a grammar leaves nothing for hotwords to do; give one of the two")
    if given.leniency is not None and not (given.grammar and 0 <= given.leniency <= MAX_LENIENCY):
        parser.error(f"--leniency is for a grammar, and from 0 to {MAX_LENIENCY}")
    given.formats = list(dict.fromkeys(given.formats or ["text"]))
    if given.stream:
        return _stream(parser, given)
    if given.sample_rate:
        parser.error("--sample-rate is for --stream; a file says its own rate")
    if len(given.formats) > 1 and not given.output_dir:
        parser.error("several formats need --output-dir")

    from chainlab.transcripts.recordings import find_recordings

    recordings = select_audio(find_recordings(given.audio), given.track, given.channel)
    folder, formats = given.output_dir, given.formats
    if folder:
        targets = (each.place_in(folder, _SUFFIXES[x]) for each in recordings for x in formats)
        check_targets(targets, given.force)
    elif formats[0] in ("srt", "vtt") and len(recordings) > 1:
        parser.error("subtitles for several recordings need --output-dir")

    from chainlab.bundle.opening import open_bundle
    from chainlab.cli.enhancers import load_enhancer
    from chainlab.recognition.recognizer import transcribe_all, with_enhancer

    recognizer = _load(given)
    failures = Failures(parser.prog, len(recordings))
    if given.enhancer:
        enhancer = load_enhancer(given.enhancer, given.device)
        if open_bundle(given.model, given.trust_code).has("encoder"):
            print(f"{parser.prog}: {_ENCODER_NEEDS_NO_ENHANCER}", file=sys.stderr)
        else:
            recognizer = with_enhancer(recognizer, enhancer)
    with showing_progress(parser.prog, recordings) as progress:
        results = transcribe_all(recognizer, progress.audio(), given.nj)
        for recording, result in zip(recordings, results, strict=True):
            if isinstance(result, Exception):
                failures.report(recording.key, result)
            elif not folder:
                text = _rendered(formats[0], recording.key, result)
                print_result(f"{recording.key}\t{text}" if formats == ["text"] else text)
            else:
                try:
                    for format in formats:
                        text = _rendered(format, recording.key, result)
                        write_result(recording.place_in(folder, _SUFFIXES[format]), text)
                except InputError as error:
                    failures.report(recording.key, error)
    return failures.exit_status()


def _stream(parser: Parser, given: Namespace) -> int:
    if given.audio != [Path(STANDARD_INPUT)] or not given.sample_rate:
        parser.error("--stream reads the standard input: give - as AUDIO, and --sample-rate N")
    is_for_files = given.output_dir or given.enhancer or given.formats not in (["text"], ["json"])
    if is_for_files or given.channel is not None or given.track is not None:
        parser.error(
            "--stream reads one channel and prints JSON lines; leave out --channel, --enhancer, "
            "--format, --output-dir and --track"
        )
    transcribe_live(_load(given).stream(given.sample_rate))
    return 0


def _load(given: Namespace) -> "Recognizer":
    from chainlab.recognition.recognizer import Recognizer

    return Recognizer.load(
        given.model,
        device=given.device,
        grammar=given.grammar,
        hotwords=given.hotwords,
        leniency=given.leniency,
        second_pass=given.second_pass,
    )


def _rendered(format: str, key: str, transcript: Transcript) -> str:
    match format:
        case "json":
            return as_json(key, transcript)
        case "ctm":
            return as_ctm(key, transcript.words, with_confidence=True)
        case "srt" | "vtt":
            from chainlab.transcripts.subtitles.cues import make_cues
            from chainlab.transcripts.subtitles.formats import as_srt, as_vtt

            cues = make_cues(transcript.words, transcript.duration)
            return as_srt(cues) if format == "srt" else as_vtt(cues)
    return f"{transcript.text}\n"


def _parser() -> Parser:
    parser = Parser(
        "chainlab transcribe",
        "Transcribe audio of any length. A recording that cannot be read is reported, the rest "
        "are done, and the exit status is 1.",
    )
    add = parser.add_argument
    add_model_argument(parser)
    add("audio", type=Path, nargs="+", metavar="AUDIO", help="a file, folder or data directory")
    add(
        "--format",
        dest="formats",
        action="append",
        choices=_SUFFIXES,
        help="default: text; with --output-dir, it may be repeated",
    )
    add("--output-dir", type=Path, metavar="DIR", help="write a file for each recording here")
    add("--force", action="store_true", help="replace files that are in DIR")
    add("--enhancer", type=Path, metavar="MODEL", help="denoise with this model, where that helps")
    add(
        "--grammar",
        type=Path,
        metavar="FILE",
        help="recognise only these phrases or templates, one on each line",
    )
    add(
        "--leniency",
        type=float,
        metavar="N",
        help="with more than 4, a grammar accepts more readily",
    )
    add("--hotwords", type=Path, metavar="FILE", help="favour these names and terms, likewise")
    add("--stream", action="store_true", help="with - as AUDIO: WAV or samples in, JSON lines out")
    add("--sample-rate", type=positive_int, metavar="N", help="of bare 16-bit samples, in Hz")
    add_track_option(parser)
    add_channel_option(parser)
    add_jobs_option(parser, _MAX_DEFAULT_JOBS)
    add_second_pass_option(parser)
    add_device_option(parser)
    add_trust_option(parser)
    return parser
