"""`chainlab report`."""

from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import Parser
from chainlab.cli.results import check_targets, is_stream, write_result

# The page's generator, and a line of the style sheet of release 0.1.0, whose pages name none.
_OUR_MARKS = (b'<meta name="generator" content="chainlab">', b"--line: #8883; --faint: #7b8494; }")
_HEAD_BYTES = 4096


def main(arguments: Sequence[str]) -> int:
    parser = Parser(
        "chainlab report",
        "Write one HTML page with a training's curves, times and errors. It may still be running.",
    )
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR", help="such as exp/chain")
    add("--output", type=Path, metavar="FILE", help="default: DIR/report.html")
    add("--metric", choices=("wer", "cer", "uer"), help="default: decode.metric, as in stage 8")
    add("--force", action="store_true", help="replace FILE even if it is not an earlier report")
    given = parser.parse_args(arguments)
    output = given.output or given.directory / "report.html"
    check_targets([output], given.force or _is_report(output))

    from chainlab.report.page import render_report

    write_result(output, render_report(given.directory, given.metric))
    if not is_stream(output):
        print(f"wrote {output}")
    return 0


def _is_report(path: Path) -> bool:
    if is_stream(path) or not path.exists():
        return False
    with path.open("rb") as page:
        head = page.read(_HEAD_BYTES)
    return any(mark in head for mark in _OUR_MARKS)
