"""`chainlab report`."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import Parser
from chainlab.cli.results import write_result


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "chainlab report",
        "Write one HTML page with a training's curves, times and errors. It may still be running.",
    )
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR", help="such as exp/chain")
    add("--output", type=Path, metavar="FILE", help="default: DIR/report.html")
    add("--metric", choices=("wer", "cer", "uer"), help="default: decode.metric, as in stage 8")
    given = parser.parse_args(arguments)

    from chainlab.report.page import render_report

    output = given.output or given.directory / "report.html"
    write_result(output, render_report(given.directory, given.metric))
    if output.is_file():
        print(f"wrote {output}")
    return 0
