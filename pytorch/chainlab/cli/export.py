"""`chainlab export`."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import Parser
from chainlab.cli.results import check_targets
from chainlab.errors import InputError

_FORMATS = ("kaldi", "vosk", "onnx")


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
    given = parser.parse_args(arguments)
    output = given.output.resolve()
    if output.exists() and (given.format == "onnx" or output.is_file() or any(output.iterdir())):
        raise InputError(given.output, "exists; remove it, or choose another name")

    check_targets([output], force=True)

    from chainlab.export.exporting import export

    export(given.model, given.format, output)
    print(f"wrote {given.output}")
    if (output / "conf/online.conf").exists():
        print("Its configs name files relative to it, so run Kaldi's decoders from there.")
    return 0
