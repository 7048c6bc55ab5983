"""`chainlab enhance`."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import Parser, add_device_option, add_track_option, add_trust_option
from chainlab.cli.results import Failures, check_targets, select_audio, writing

# What is written to a data directory, and what would there describe the audio as it was before.
_TABLES = (
    *("wav.scp", "text", "utt2spk", "spk2utt"),
    *("segments", "reco2dur", "feats.scp", "cmvn.scp", "ivector_online.scp"),
)


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_args(arguments)
    source, target = given.input, given.output

    from chainlab.audio.writing import WRITABLE_SUFFIXES, write_audio
    from chainlab.errors import ChainlabError
    from chainlab.transcripts.recordings import find_recordings

    if target.resolve().is_relative_to(source.resolve()):
        parser.error("OUTPUT must be outside INPUT, so that the original stays as it is")
    if given.clean_snr is not None and not given.clean_snr > 0:
        parser.error("--clean-snr must be above 0, such as 20, or inf")
    if not source.is_dir() and target.suffix.lower() not in WRITABLE_SUFFIXES:
        parser.error(f"for one file, OUTPUT must end in {' or '.join(WRITABLE_SUFFIXES)}")
    recordings = select_audio(find_recordings([source]), given.track)
    is_data_dir = (source / "wav.scp").exists()
    folder = target / "audio" if is_data_dir else target
    paths = [each.place_in(folder, ".wav") if source.is_dir() else target for each in recordings]
    tables = [target / name for name in _TABLES if is_data_dir]
    check_targets([*paths, *tables], given.force)

    from chainlab.cli.enhancers import load_enhancer
    from chainlab.enhancement.enhancing import enhanced_blocks, write_tables

    enhancer = load_enhancer(given.model, given.device, given.clean_snr)
    failures, written, rate = Failures(parser.prog, len(recordings)), {}, enhancer.sample_rate
    for recording, path in zip(recordings, paths, strict=True):
        try:
            with writing(path):
                write_audio(path, enhanced_blocks(enhancer, recording, rate), rate)
            written[recording.listed_as] = path
        except ChainlabError as error:
            failures.report(recording.key, error)
    if is_data_dir:
        for table in tables:
            table.unlink(missing_ok=True)
        with writing(target):
            write_tables(source, target, written)
    return failures.exit_status()


def _parser() -> Parser:
    parser = Parser(
        "chainlab enhance",
        "Remove noise and reverberation from audio of any length. The result is mono, at the "
        "model's sample rate.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a bundle or checkpoint: exp/enhance/model")
    add("input", type=Path, metavar="INPUT", help="a file, folder or data directory")
    add("output", type=Path, metavar="OUTPUT", help="a new one of the same kind")
    add("--force", action="store_true", help="replace files that are in OUTPUT")
    add(
        "--clean-snr",
        type=float,
        metavar="DB",
        help="leave speech as it is where it stands this far above its noise; inf enhances all of "
        "it (default: the model's enhance.clean_snr)",
    )
    add_track_option(parser)
    add_device_option(parser)
    add_trust_option(parser)
    return parser
