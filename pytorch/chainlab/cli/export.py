"""`chainlab export`."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import Parser
from chainlab.cli.results import check_targets, check_writable, exists_error
from chainlab.errors import InputError

_FORMATS = ("kaldi", "vosk", "vosk-static", "onnx")


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "chainlab export",
        "Write a model in a form that runs without chainlab. It is first run by nnet3-compute or "
        "onnxruntime, and compared with PyTorch.",
    )
    add = parser.add_argument
    add("--format", choices=_FORMATS, required=True, help="a folder; or for onnx, one file")
    add("model", type=Path, metavar="MODEL", help="a bundle; for the network alone, a checkpoint")
    add("output", type=Path, metavar="OUTPUT", help="a new folder or file")
    add("--force", action="store_true", help="replace the export's files in OUTPUT; keep the rest")
    given = parser.parse_args(arguments)
    output = given.output.resolve()
    if given.format == "onnx":
        check_targets([output], given.force)
    else:
        check_writable(output)
        if output.exists() and any(output.iterdir()) and not given.force:
            raise exists_error(given.output)
    if output == given.model.resolve():
        raise InputError(given.output, "is the model itself; choose another place")

    from chainlab.export.exporting import export

    if given.format == "vosk" and (output / "graph/HCLG.fst").exists():
        print("It has a graph/HCLG.fst, which Vosk would prefer, so it is written as vosk-static.")
        given.format = "vosk-static"
    export(given.model, given.format, output)
    print(f"wrote {given.output}")
    if (output / "conf/online.conf").exists():
        print("Its configs name files relative to it, so run Kaldi's decoders from there.")
    return 0
