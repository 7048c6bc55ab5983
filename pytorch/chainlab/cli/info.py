"""`chainlab info`."""

import json
from collections.abc import Sequence
from pathlib import Path

from chainlab.cli.parsing import Parser
from chainlab.training.info import Info, read_training
from chainlab.training.progress import read_progress

_COLUMNS = {
    "epoch": ("epoch", ".0f"),
    "learning_rate": ("learning rate", ".3g"),
    "objf": ("objf", ".4f"),
    "validation_objf": ("validation", ".4f"),
    "frames_per_second": ("frames/s", ",.0f"),
    "seconds": ("seconds", ".1f"),
    "skipped_steps": ("skipped steps", ".0f"),
}


def main(arguments: Sequence[str]) -> int:
    parser = Parser("chainlab info", "Show the epochs of a training, which may still be running.")
    parser.add_argument("directory", type=Path, metavar="DIR", help="such as exp/chain")
    parser.add_argument("--json", action="store_true", help="print a list with an object per epoch")
    given = parser.parse_args(arguments)
    directory = given.directory
    epochs = read_training(directory)
    if given.json:
        print(json.dumps(epochs, indent=2))
        return 0
    print(_table(epochs) if epochs else "No epoch has finished yet.")
    if progress := read_progress(directory):
        print(f"Last seen at {progress.label}: {progress.done / progress.total:.0%} of training")
    return 0


def _table(epochs: list[Info]) -> str:
    rows = [[title for title, _ in _COLUMNS.values()]]
    for info in epochs:
        cells = ((info.get(key), style) for key, (_, style) in _COLUMNS.items())
        rows.append(["-" if value is None else format(value, style) for value, style in cells])
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    best = epochs[-1].get("best_epoch")
    remarks = [
        "interrupted" if info["interrupted"] else "best" if info.get("epoch") == best else ""
        for info in epochs
    ]
    return "\n".join(
        "  ".join([*map(str.rjust, row, widths), remark]).rstrip()
        for row, remark in zip(rows, ["", *remarks], strict=True)
    )
