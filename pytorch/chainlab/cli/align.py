"""`chainlab align`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from chainlab.bundle.manifest import Bundle
from chainlab.cli.parsing import Parser, add_channel_option, add_device_option
from chainlab.cli.results import Failures, check_targets, on_channel, write_result
from chainlab.errors import ChainlabError
from chainlab.inference.transcripts import as_ctm, as_textgrid
from chainlab.tasks.registry import stored_task

_SUFFIXES = (".words.ctm", ".phones.ctm", ".TextGrid")
_SHOWN_WORDS = 10


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_intermixed_args(arguments)

    from chainlab.inference.recordings import find_recordings, read_transcript

    recordings, folder = on_channel(find_recordings(given.audio), given.channel), given.output_dir
    if given.text and len(recordings) > 1:
        parser.error("--text is for one recording; put a .txt file beside each of several")
    targets = (each.place_in(folder, end) for each in recordings for end in _SUFFIXES)
    check_targets(targets, given.force)

    bundle = Bundle.open(given.model)
    aligner = stored_task(bundle["task"], given.model).aligner(
        bundle, given.extra_words, given.device
    )
    failures, unknown = Failures(parser.prog, len(recordings)), set()
    for recording in recordings:
        try:
            found = aligner.align(recording, read_transcript(recording, given.text))
        except ChainlabError as error:
            failures.report(recording.key, error)
            continue
        unknown.update(found.unknown)
        tiers = {"words": found.words, "phones": found.phones}
        texts = [as_ctm(recording.key, tier, with_confidence=False) for tier in tiers.values()]
        for suffix, text in zip(
            _SUFFIXES, [*texts, as_textgrid(tiers, found.duration)], strict=True
        ):
            write_result(recording.place_in(folder, suffix), text)
    if unknown:
        print(
            f"warning: {len(unknown)} word(s) have no pronunciation, so their times are rough: "
            f"{' '.join(sorted(unknown)[:_SHOWN_WORDS])}. Give them with --extra-words.",
            file=sys.stderr,
        )
    return failures.exit_status()


def _parser() -> Parser:
    parser = Parser(
        "chainlab align",
        "Align audio with its transcript, into NAME.words.ctm, NAME.phones.ctm and NAME.TextGrid. "
        "A transcript is the .txt or .lab file beside the audio, or a data directory's text.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a bundle, such as exp/chain/model")
    add("audio", type=Path, nargs="+", metavar="AUDIO", help="a file, folder or data directory")
    add("--text", type=Path, metavar="FILE", help="the transcript of a single recording")
    add("--extra-words", type=Path, metavar="FILE", help="a word and its phones on each line")
    add("--output-dir", type=Path, default=Path(), metavar="DIR", help="default: the current one")
    add("--force", action="store_true", help="replace files that are in DIR")
    add_channel_option(parser)
    add_device_option(parser)
    return parser
