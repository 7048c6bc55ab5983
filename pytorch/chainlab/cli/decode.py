"""`chainlab decode`."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import (
    Parser,
    add_config_options,
    add_device_option,
    add_jobs_option,
    add_trust_option,
)
from chainlab.cli.results import check_targets
from chainlab.config.loading import load_config
from chainlab.config.training import DecodeConfig
from chainlab.errors import InputError

_MAX_THREADS = 16
_RESULTS = ("lat.1.gz", "num_jobs", "hyp.txt", "wer", "cer", "scoring_kaldi/best_wer")


def main(arguments: Sequence[str]) -> int:
    given = _parser().parse_args(arguments)
    settings = load_config(given.config, given.set).decode
    model_dir = given.model if given.model.is_dir() else given.model.parent
    target = given.output_dir or model_dir / f"decode_{given.data.resolve().name}"
    needed = {
        given.graph / "HCLG.fst": "name a directory that mkgraph.sh wrote",
        given.graph / "words.txt": "name a directory that mkgraph.sh wrote",
        given.data / "feats.scp": "compute the features, as for the egs",
        given.data / "text": "without transcripts, use chainlab infer",
    }
    if given.dev_dir:
        needed[given.dev_dir / "scoring_kaldi/best_point"] = "name what chainlab decode wrote"
    for path, cure in needed.items():
        if not path.is_file():
            raise InputError(path, f"is missing; {cure}")
    check_targets((target / name for name in _RESULTS), given.force)

    from chainlab.bundle.manifest import MANIFEST
    from chainlab.bundle.opening import checked_bundle
    from chainlab.scoring.lattice_grid import score_labels
    from chainlab.search.token_passing import Beams
    from chainlab.tasks.chain.acoustic_model import AcousticModel
    from chainlab.tasks.chain.decoding import decode, read_graph
    from chainlab.tasks.chain.output import network_output
    from chainlab.tasks.devices import inference_device

    if (given.model / MANIFEST).exists():
        checked_bundle(given.model)
    model = AcousticModel(given.model, inference_device(given.device))
    graph = read_graph(given.graph, model_dir, model.spec.num_pdfs)
    beams = Beams(*(getattr(settings, x) or getattr(DecodeConfig(), x) for x in Beams._fields))
    target.mkdir(parents=True, exist_ok=True)
    with network_output(model, given.data, given.ivectors) as outputs:
        paths = decode(outputs, graph, beams, given.nj, target)
    score_labels(paths, given.data, given.graph, target, given.dev_dir or target, settings.metric)
    chooser = given.dev_dir or "this set itself"
    print((target / settings.metric).read_text().strip())
    print(f"The LM weight is the best on {chooser}. Lattices and details are in {target}.")
    return 0


def _parser() -> Parser:
    parser = Parser(
        "chainlab decode",
        "Decode a Kaldi data directory with a Kaldi graph, and print the word error rate.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a checkpoint, training directory or bundle")
    add("graph", type=Path, metavar="GRAPH", help="a directory with HCLG.fst and words.txt")
    add("data", type=Path, metavar="DATA", help="a data directory with feats.scp and text")
    add("--output-dir", type=Path, metavar="DIR", help="default: decode_DATA, beside the model")
    add("--dev-dir", type=Path, metavar="DIR", help="take the LM weight from this earlier result")
    add("--ivectors", type=Path, metavar="SCP", help="default: DATA/ivector_online.scp")
    add("--force", action="store_true", help="replace an earlier result")
    add_config_options(parser)
    add_jobs_option(parser, _MAX_THREADS)
    add_device_option(parser)
    add_trust_option(parser)
    return parser
