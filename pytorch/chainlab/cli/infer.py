"""`chainlab infer`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import Parser, add_device_option, add_trust_option
from chainlab.cli.results import check_targets
from chainlab.kaldi.wspecifier import WSPECIFIER, written_files


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_args(arguments)
    if not WSPECIFIER.fullmatch(given.output):
        parser.error("OUTPUT must be a Kaldi wspecifier, such as ark,scp:out.ark,out.scp or ark:-")
    check_targets(written_files(given.output), given.force)

    from chainlab.bundle.manifest import MANIFEST
    from chainlab.bundle.opening import checked_bundle
    from chainlab.tasks.chain.acoustic_model import AcousticModel
    from chainlab.tasks.chain.output import write_output
    from chainlab.tasks.devices import inference_device

    if (given.model / MANIFEST).exists():
        checked_bundle(given.model)
    model = AcousticModel(given.model, inference_device(given.device))
    written = write_output(model, given.data, given.output, given.compress, given.ivectors)
    print(f"chainlab infer: wrote {written} utterance(s)", file=sys.stderr)
    return 0


def _parser() -> Parser:
    parser = Parser(
        "chainlab infer",
        "Write a network's output, for Kaldi's latgen-faster-mapped. If the egs had CMVN applied, "
        "it is applied here too.",
    )
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL", help="a checkpoint, training directory or bundle")
    add("data", type=Path, metavar="DATA", help="a data directory with feats.scp")
    add("output", metavar="OUTPUT", help="a Kaldi wspecifier: ark,scp:out.ark,out.scp or ark:-")
    add("--compress", action="store_true", help="write compressed matrices, a quarter of the size")
    add("--ivectors", type=Path, metavar="SCP", help="default: DATA/ivector_online.scp")
    add("--force", action="store_true", help="replace the files that OUTPUT names")
    add_device_option(parser)
    add_trust_option(parser)
    return parser
