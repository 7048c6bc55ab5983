"""Gathers what a training directory holds, and fills in `page.html`."""

import json
from pathlib import Path

from chainlab.bundle.manifest import MANIFEST
from chainlab.files.experiments import Experiment
from chainlab.files.folders import is_work_dir
from chainlab.files.text import read_entries
from chainlab.report.charts import Curve, line_chart
from chainlab.report.comparison import as_table, compare
from chainlab.report.results import SetResults, read_results, scored_metric
from chainlab.report.stage_times import read_stage_times
from chainlab.report.templates import TEMPLATES
from chainlab.training.event_files import read_scalars
from chainlab.training.info import Info, read_training

_CURVES = {
    "train/batch_objf": "objf",
    "validation/objf": "validation_objf",
    "train/learning_rate": "learning_rate",
}
"""TensorBoard's tags, and the fields of the info files that stand in if it has none."""


def render_report(directory: Path, metric: str | None) -> str:
    epochs, directory = read_training(directory), directory.absolute()
    training, validation, rate = _curves(directory, epochs)
    work_dir = next(filter(is_work_dir, directory.parents), None)
    experiment = Experiment.read(directory) or Experiment()
    metric = metric or scored_metric(directory)
    results = read_results(directory, metric)
    summaries = compare(work_dir, metric) if work_dir else []
    return TEMPLATES.get_template("page.html").render(
        title=directory.relative_to(work_dir.parent) if work_dir else directory.name,
        metric=metric.upper(),
        name=directory.name,
        comparison=as_table(summaries) if len(summaries) > 1 else None,
        epochs=epochs,
        objective=line_chart({"training": training, "validation": validation}, "step", zoom=True),
        learning_rate=line_chart({"": rate}, "step"),
        stages=read_stage_times(work_dir / experiment.stage_times) if work_dir else {},
        qualities={
            path.parent.name.removeprefix("scores_"): [
                row.split()[::2] for _, row in read_entries(path)
            ]
            for path in sorted(directory.glob("scores_*/quality"))
        },
        reliability=_reliability_chart(directory / "model" / MANIFEST),
        sets=[(each, _grid_chart(each)) for each in results],
    )


def _curves(directory: Path, epochs: list[Info]) -> list[Curve]:
    logged = read_scalars(directory / "tensorboard", _CURVES)

    def by_epoch(field: str) -> Curve:
        pairs = ((info.get("step"), info.get(field)) for info in epochs)
        return [(float(step), float(value)) for step, value in pairs if step and value is not None]

    return [logged.get(tag) or by_epoch(field) for tag, field in _CURVES.items()]


def _reliability_chart(manifest: Path) -> str | None:
    """Older bundles, and those of other tasks, have no calibration."""
    try:
        on_dev = json.loads(manifest.read_bytes())["confidence"]["on_dev"]
    except (FileNotFoundError, KeyError, ValueError):
        return None
    curves: dict[str, Curve] = {
        name: [(100 * confidence, 100 * right) for confidence, right, _ in on_dev[name]]
        for name in ("calibrated", "posterior")
    }
    return line_chart(curves | {"ideal": [(0, 0), (100, 100)]}, "confidence, %")


def _grid_chart(results: SetResults) -> str | None:
    curves = {f"penalty {penalty:g}": list(row.items()) for penalty, row in results.grid.items()}
    return (
        line_chart(curves, "LM weight") if any(len(each) > 1 for each in curves.values()) else None
    )
