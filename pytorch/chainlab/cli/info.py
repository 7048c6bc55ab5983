"""`chainlab info`."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path

from chainlab.cli.parsing import Parser
from chainlab.files.folders import is_work_dir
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
    parser = Parser(
        "chainlab info",
        "Show the epochs of a training, which may still be running; or compare the experiments of "
        "a work directory.",
    )
    add = parser.add_argument
    add("directory", type=Path, metavar="DIR", help="such as exp/chain, or a work directory")
    add("--json", action="store_true", help="print a list with an object per epoch or experiment")
    given = parser.parse_args(arguments)
    directory = given.directory
    if work_dir := _work_dir_at(directory):
        return _show_experiments(work_dir, given.json)
    epochs = read_training(directory)
    if given.json:
        print(json.dumps(epochs, indent=2))
        return 0
    print(_table(epochs) if epochs else "No epoch has finished yet.")
    if progress := read_progress(directory):
        print(f"Last seen at {progress.label}: {progress.done / progress.total:.0%} of training")
    return 0


def _work_dir_at(directory: Path) -> Path | None:
    """Its `exp` will do too. `chainlab train` may leave a state folder where it trained."""
    top = directory.resolve().parent if directory.resolve().name == "exp" else directory
    is_training = any(directory.glob("log/train.*.log")) or any(directory.glob("epoch-*-info"))
    return top if is_work_dir(top) and not is_training else None


def _show_experiments(work_dir: Path, as_json: bool) -> int:
    from chainlab.report.comparison import as_table, compare  # the schema is slow to load

    summaries = compare(work_dir)
    if as_json:
        print(json.dumps([each.to_plain() for each in summaries], indent=2))
    else:
        print(_aligned(as_table(summaries), str.ljust) if summaries else "Nothing is trained yet.")
    return 0


def _table(epochs: list[Info]) -> str:
    rows, best = [[*(title for title, _ in _COLUMNS.values()), ""]], epochs[-1].get("best_epoch")
    for info in epochs:
        cells = ((info.get(key), style) for key, (_, style) in _COLUMNS.items())
        remark = (
            "interrupted" if info["interrupted"] else "best" if info.get("epoch") == best else ""
        )
        rows.append(
            [*("-" if value is None else format(value, style) for value, style in cells), remark]
        )
    return _aligned(rows, str.rjust)


def _aligned(rows: list[list[str]], justify: Callable[[str, int], str]) -> str:
    """The last column is left as it is."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join([*map(justify, row[:-1], widths), row[-1]]).rstrip() for row in rows)
