"""`chainlab export`."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.bundle.manifest import CONTENTS, MANIFEST
from chainlab.cli.parsing import Parser, add_trust_option
from chainlab.cli.results import check_targets, check_writable, exists_error
from chainlab.errors import InputError

_FORMATS = ("kaldi", "vosk", "vosk-static", "onnx", "bundle")


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "chainlab export",
        "Write a model in a form that runs without chainlab. It is first run by nnet3-compute or "
        "onnxruntime, and compared with PyTorch. The format `bundle` is chainlab's own: "
        "a complete copy in today's version, which needs no network and no torch.",
    )
    add = parser.add_argument
    add("--format", choices=_FORMATS, required=True, help="a folder; or for onnx, one file")
    add("model", type=Path, metavar="MODEL", help="a bundle; for the network alone, a checkpoint")
    add("output", type=Path, metavar="OUTPUT", help="a new folder or file")
    add("--force", action="store_true", help="replace the export's files in OUTPUT; keep the rest")
    add_trust_option(parser)
    given = parser.parse_args(arguments)
    output = given.output.resolve()
    _check_spares_bundles(output, given.model)
    if given.format == "onnx":
        check_targets([output], given.force)
    else:
        check_writable(output)
        if output.exists() and any(output.iterdir()) and not given.force:
            raise exists_error(given.output)

    from chainlab.export.exporting import export

    if given.format == "vosk" and (output / "graph/HCLG.fst").exists():
        print("It has a graph/HCLG.fst, which Vosk would prefer, so it is written as vosk-static.")
        given.format = "vosk-static"
    export(given.model, given.format, output)
    print(f"wrote {given.output}")
    if (output / "conf/online.conf").exists():
        print("Its configs name files relative to it, so run Kaldi's decoders from there.")
    return 0


def _check_spares_bundles(output: Path, model: Path) -> None:
    """An export has files of the same names as a bundle's, and would ruin it."""
    if output == model.resolve():
        raise InputError(output, "is the model itself; choose another place")
    if (output / MANIFEST).exists():
        raise InputError(output, "is a model, which an export would ruin; choose another place")
    for part in (output, *output.parents):
        if part.name in (MANIFEST, *CONTENTS) and (part.parent / MANIFEST).exists():
            raise InputError(output, f"is part of the model {part.parent}; choose another place")
