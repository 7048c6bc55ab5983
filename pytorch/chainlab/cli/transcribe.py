"""`chainlab transcribe`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from chainlab.cli.parsing import Parser, add_device_option, add_jobs_option
from chainlab.cli.results import Failures, check_targets, write_result
from chainlab.inference.transcripts import Transcript, as_ctm, as_json, as_srt

_SUFFIXES = {"text": ".txt", "json": ".json", "ctm": ".ctm", "srt": ".srt"}
_MAX_DEFAULT_JOBS = 4  # they are threads, and part of their work holds Python's lock


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_intermixed_args(arguments)

    from chainlab.inference.recordings import find_recordings

    recordings = find_recordings(given.audio)
    folder, suffix = given.output_dir, _SUFFIXES[given.format]
    if given.format == "srt" and len(recordings) > 1 and not folder:
        parser.error("subtitles for several recordings need --output-dir")
    if folder:
        check_targets((each.place_in(folder, suffix) for each in recordings), given.force)

    import torch

    from chainlab.inference.devices import inference_device
    from chainlab.inference.enhancer import Enhancer
    from chainlab.inference.enhancing import enhanced_blocks
    from chainlab.inference.recognizer import Audio, Recognizer, transcribe_all

    torch.set_num_threads(1)  # the jobs run side by side instead
    recognizer = Recognizer.load(given.model, device=given.device)
    failures = Failures(parser.prog, len(recordings))
    audio: list[Audio] = [each.blocks for each in recordings]
    if given.enhancer:
        enhancer = Enhancer(given.enhancer, inference_device(given.device))
        audio = [partial(enhanced_blocks, enhancer, each) for each in recordings]
    results = transcribe_all(recognizer, audio, given.nj)
    for recording, result in zip(recordings, results, strict=True):
        if isinstance(result, Exception):
            failures.report(recording.key, result)
            continue
        text = _rendered(given.format, recording.key, result)
        if folder:
            write_result(recording.place_in(folder, suffix), text)
        else:
            print(
                f"{recording.key}\t{text}" if given.format == "text" else text, end="", flush=True
            )
    return failures.exit_status()


def _rendered(format: str, key: str, transcript: Transcript) -> str:
    match format:
        case "json":
            return as_json(key, transcript)
        case "ctm":
            return as_ctm(key, transcript.words, with_confidence=True)
        case "srt":
            return as_srt(transcript.words)
    return f"{transcript.text}\n"


def _parser() -> Parser:
    parser = Parser(
        "chainlab transcribe",
        "Transcribe audio of any length. A recording that cannot be read is reported, the rest "
        "are done, and the exit status is 1.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a bundle, such as exp/chain/model")
    add("audio", type=Path, nargs="+", metavar="AUDIO", help="a file, folder or data directory")
    add("--format", choices=_SUFFIXES, default="text", help="default: text")
    add("--output-dir", type=Path, metavar="DIR", help="write a file for each recording here")
    add("--force", action="store_true", help="replace files that are in DIR")
    add("--enhancer", type=Path, metavar="MODEL", help="enhance the audio with this model first")
    add_jobs_option(parser, _MAX_DEFAULT_JOBS)
    add_device_option(parser)
    return parser
