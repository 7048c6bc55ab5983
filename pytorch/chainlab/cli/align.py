"""`chainlab align`."""

import sys
import tempfile
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

from chainlab.alignment.result import Alignment, merged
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
from chainlab.lang.ipa import in_ipa, is_arpabet
from chainlab.lang.lexicon import Pronunciation
from chainlab.text.omissions import describe_omissions

if TYPE_CHECKING:
    from chainlab.alignment.aligner import Aligner
    from chainlab.transcripts.recordings import Recording, WrittenText

_FORMATS = ("ctm", "textgrid", "srt", "vtt", "json", "html", "same")
_SHOWN_WORDS, _SHOWN_PASSAGES, _SHOWN_CHARACTERS = 10, 20, 70
_MAX_DEFAULT_JOBS = 8


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_intermixed_args(arguments)
    given.formats = given.formats or [name for name in _FORMATS if name != "vtt"]

    from chainlab.report.aligned_files import PAGE
    from chainlab.transcripts.recordings import find_recordings

    recordings = select_audio(find_recordings(given.audio), given.track, given.channel)
    folder = given.output_dir
    if given.text and len(recordings) > 1:
        parser.error("--text is for one recording; put a .txt file beside each of several")
    check_targets(
        (path for each in recordings for path in _targets(each, given).values()), given.force
    )

    from chainlab.recognition.engines import aligner_for
    from chainlab.report.alignment_quality import Quality, quality_table

    aligner = aligner_for(
        open_bundle(given.model), given.device, given.extra_words, given.dictionary
    )
    if given.ipa and not is_arpabet(aligner.phones):
        parser.error(
            "--ipa is for a model with the phones of CMUdict; this one's are written as they are"
        )
    failures, threads = Failures(parser.prog, len(recordings)), max(1, given.nj // len(recordings))
    unknown, guessed, rows = set[str](), set[Pronunciation](), []
    with showing_progress(parser.prog, recordings) as progress:
        results = prefetch(partial(_align, aligner, given, threads, progress), recordings, given.nj)
        for recording, found in zip(recordings, results, strict=True):
            if isinstance(found, ChainlabError):
                failures.report(recording.key, found)
                rows.append(Quality(0, recording.key, error=str(found)))
                continue
            unknown.update(found.unknown)
            guessed.update(found.guessed)
            rows.append(Quality.of(recording.key, found))
            for line in describe_omissions(found.omissions):
                print(f"{recording.key}: {line}", file=sys.stderr)
            page = recording.place_in(folder, PAGE) if "html" in given.formats else None
            for line in _differences(found, page):
                print(f"warning: {recording.key}: {line}", file=sys.stderr)
    if unknown:
        print(
            f"warning: {len(unknown)} word(s) have no pronunciation, so their times are rough: "
            f"{' '.join(sorted(unknown)[:_SHOWN_WORDS])}. Give them with --extra-words.",
            file=sys.stderr,
        )
    if guessed:
        listing = "".join(f"{word}\t{' '.join(phones)}\n" for word, phones in sorted(guessed))
        path = _write_beside_earlier(folder / "guessed.txt", listing)
        cure = f"correct them in {path}, and give that as --dictionary"
        print(f"guessed how {len(guessed)} word(s) sound; {cure}", file=sys.stderr)
    if len(recordings) > 1:
        _write_beside_earlier(folder / "quality.tsv", quality_table(rows))
    return failures.exit_status()


def _targets(recording: "Recording", given: Namespace) -> dict[str, Path]:
    """By suffix."""
    from chainlab.report.aligned_files import suffixes_for
    from chainlab.transcripts.recordings import find_transcript

    transcript = Path()
    with suppress(InputError):  # it is reported in the recording's turn
        transcript = find_transcript(recording, given.text)
    return {
        x: recording.place_in(given.output_dir, x) for x in suffixes_for(given.formats, transcript)
    }


def _align(
    aligner: "Aligner", given: Namespace, threads: int, progress: Progress, recording: "Recording"
) -> Alignment | ChainlabError:
    """Align one recording, and write its files."""
    from chainlab.report.aligned_files import AlignedFiles
    from chainlab.transcripts.recordings import read_transcript

    try:
        transcript, targets = (
            read_transcript(recording, given.text, given.tiers),
            _targets(recording, given),
        )
        if any(_is_same_file(path, transcript.path) for path in targets.values()):
            problem = "would be replaced by the result; choose another --output-dir"
            raise InputError(transcript.path, problem)
        with explaining_full_disk(Path(tempfile.gettempdir())):  # where the scores are kept
            found = merged(
                _by_channel(aligner, recording, transcript, given.verbatim, threads, progress)
            )
        if given.ipa:
            found = replace(
                found, phones=tuple(replace(x, text=in_ipa(x.text)) for x in found.phones)
            )
        files = AlignedFiles(recording, transcript, found, given.output_dir, given.as_written)
        texts = {path: files.text_of(suffix) for suffix, path in targets.items()}
        # The longest name is first, so that a name with no room for it leaves no partial result.
        for path in sorted(texts, key=lambda path: -len(path.name)):
            write_result(path, texts[path])
    except ChainlabError as error:
        return error
    return found


def _is_same_file(target: Path, other: Path) -> bool:
    with suppress(OSError):  # it is not there, or writing it will say what is wrong
        return target.samefile(other)
    return False


def _by_channel(
    aligner: "Aligner",
    recording: "Recording",
    transcript: "WrittenText",
    verbatim: bool,
    threads: int,
    progress: Progress,
) -> list[Alignment]:
    """The lines of a channel that fails, such as a listener's, go with those of another."""
    from chainlab.alignment.channels import lines_by_channel

    cues, has_tiers = transcript.cues, transcript.has_tiers
    channels: Mapping[int | None, list[int]] = (
        lines_by_channel(recording, cues) if cues and has_tiers else {None: [*transcript.lines]}
    )

    def align(channel: int | None, lines: list[int]) -> Alignment:
        own = replace(recording, source=recording.source.on_channel(channel))
        read = partial(progress.blocks, own) if own == recording else own.blocks
        return aligner.align(
            read(aligner.sample_rate),
            {line: transcript.lines[line] for line in lines},
            cues=cues and {line: cues[line] for line in lines},
            has_tiers=has_tiers,
            verbatim=verbatim,
            threads=threads,
        )

    found, failed = dict[int | None, Alignment](), list[int]()
    for channel, lines in channels.items():
        try:
            found[channel] = align(channel, lines)
        except ChainlabError:
            if len(failed := failed + lines) == sum(map(len, channels.values())):
                raise
    if failed:
        channel = next(iter(found))
        found[channel] = align(channel, sorted(channels[channel] + failed))
    return [*found.values()]


def _write_beside_earlier(path: Path, text: str) -> Path:
    """The user may have edited an earlier file of that name, so this one then gets a number."""
    places = (path.with_stem(f"{path.stem}.{n}") if n > 1 else path for n in count(1))
    free = next(
        x for x in places if not x.exists() or (x.is_file() and x.read_bytes() == text.encode())
    )
    write_result(free, text)
    return free


def _differences(found: Alignment, page: Path | None) -> Iterator[str]:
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
        where = f"; see {page}" if page else ""
        yield f"the transcript and the audio differ in {len(passages)} place(s){where}"


def _parser() -> Parser:
    parser = Parser(
        "chainlab align",
        "Align audio of any length with its transcript, into NAME.words.ctm, NAME.phones.ctm, "
        "NAME.TextGrid and NAME.aligned.srt, .json and .html. A transcript is the text, subtitles, "
        "TextGrid or ELAN file beside the audio, or a data directory's text. Subtitles come back "
        "with new times, and a TextGrid or an ELAN file with tiers of words and phones.",
    )
    add = parser.add_argument
    add_model_argument(parser)
    add("audio", type=Path, nargs="+", metavar="AUDIO", help="a file, folder or data directory")
    add("--text", type=Path, metavar="FILE", help="the transcript of a single recording")
    add("--tier", dest="tiers", action="append", default=[], metavar="NAME", help="read this tier")
    add("--verbatim", action="store_true", help="the transcript is exact: give every word a time")
    add("--as-written", action="store_true", help="keep its spelling in the CTM and the TextGrid")
    add("--extra-words", type=Path, metavar="FILE", help="a word and its phones on each line")
    add("--dictionary", type=Path, metavar="FILE", help="the same, in place of the model's own")
    add("--ipa", action="store_true", help="write English phones in IPA")
    add(
        "--format",
        dest="formats",
        action="append",
        choices=_FORMATS,
        help="write only this; may be repeated. `same` is the transcript's own",
    )
    add("--output-dir", type=Path, default=Path(), metavar="DIR", help="default: the current one")
    add("--force", action="store_true", help="replace files that are in DIR")
    add_track_option(parser)
    add_channel_option(parser)
    add_jobs_option(parser, _MAX_DEFAULT_JOBS)
    add_device_option(parser)
    add_trust_option(parser)
    return parser
