"""`chainlab adapt`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from chainlab.bundle.opening import open_bundle
from chainlab.cli.parsing import (
    Parser,
    add_config_options,
    add_corpus_track_option,
    add_jobs_option,
    add_model_argument,
    add_trust_option,
)
from chainlab.cli.results import check_writable
from chainlab.config.loading import load_config
from chainlab.errors import InputError
from chainlab.training.stopping import Interrupted

_MAX_DEFAULT_JOBS = 4
_DEFAULTS = {
    "corpus.hold_out": "auto",
    "model.dropout_schedule": "0.1",
    "spec_augment.time_masks_per_second": 1,
    "spec_augment.max_frames": 4,
    "train.epochs": 6,
    "train.minibatch_size": 16,
    "train.optimiser": "muon",
    "train.learning_rate": 0.001,
    "train.lr_schedule": "cosine",
    "train.warmup_steps": 10,
    "train.precision": "auto",
}
# A few minutes of an encoder's frames are soon learnt by heart.
_WITH_ENCODER = {
    "model.dropout_schedule": "0.3",
    "spec_augment.band_masks": 24,
    "spec_augment.max_bands": 24,
    "spec_augment.time_masks_per_second": 3,
    "spec_augment.max_frames": 6,
    "train.epochs": 10,
}


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_args(arguments)
    corpus = {"corpus.dir": str(given.corpus_dir.absolute())} if given.corpus_dir else {}
    config = load_config(given.config, given.set, _DEFAULTS | corpus)
    if not (given.words or given.text or config.corpus.dir):
        parser.error("give --words, --text or --corpus-dir, or several of them")
    check_writable(given.output.absolute())
    model = open_bundle(given.model)
    if not model.has("lang"):
        raise InputError(given.model, f"is a model for {model['task']}; only chain models adapt")
    if model.has("encoder"):
        config = load_config(given.config, given.set, _DEFAULTS | _WITH_ENCODER | corpus)

    from chainlab.adaptation.adapting import Request, adapt
    from chainlab.adaptation.output import check_output

    check_output(model, given.output, given.force)
    request = Request(model, given.output, given.words, given.text, config, given.nj)
    try:
        adapt(request, partial(print, flush=True))
    except Interrupted as interruption:
        return interruption.exit_status
    print(f"wrote {given.output}")
    return 0


def _parser() -> Parser:
    parser = Parser(
        "chainlab adapt",
        "Make a new model from MODEL, which stays as it is. The same command again goes on from "
        "where an interrupted one stopped.",
    )
    add = parser.add_argument
    add_model_argument(parser)
    add("output", type=Path, metavar="OUTPUT", help="a new folder, for the new bundle")
    add("--words", type=Path, metavar="FILE", help="a word on each line, and perhaps its phones")
    add(
        "--text",
        type=Path,
        action="append",
        default=[],
        metavar="PATH",
        help="a file or folder of sentences like those to be recognised; may be repeated",
    )
    add("--corpus-dir", type=Path, metavar="DIR", help="transcribed speech, in any layout")
    add("--force", action="store_true", help="replace a bundle in OUTPUT; keep other files")
    add_config_options(parser)
    add_corpus_track_option(parser)
    add_jobs_option(parser, _MAX_DEFAULT_JOBS)
    add_trust_option(parser)
    return parser
