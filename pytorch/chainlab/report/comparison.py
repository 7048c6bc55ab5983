"""A work directory's experiments side by side."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from chainlab.config.loading import flatten, load_config
from chainlab.files.experiments import Experiment, named_experiments
from chainlab.files.folders import visible_files
from chainlab.report.results import scored_metric
from chainlab.scoring.error_rate import ErrorCounts
from chainlab.tasks.registry import TASKS
from chainlab.training.info import read_epochs

_SETS = ("dev", "test")
# The others are taken as they were when the network was trained.
_SET_AFTER_TRAINING = ("decode.", "lm.", "lexicon.extra_words")


class Score(NamedTuple):
    rate: float
    low: float | None = None
    high: float | None = None
    """In per cent, with the ends of the 95% interval if there is one."""

    def __str__(self) -> str:
        interval = "" if self.low is None else f" ({self.low:.1f} to {self.high:.1f})"
        return f"{self.rate:.2f}{interval}"


@dataclass(frozen=True)
class Summary:
    name: str
    settings: dict[str, Any]
    """Those in which the experiments differ."""
    metric: str
    scores: dict[str, Score]
    bundle_bytes: int | None
    training_seconds: float

    @classmethod
    def read(cls, directory: Path, settings: dict[str, Any], metric: str) -> Self:
        scores = {}
        for name in _SETS:
            with suppress(OSError):  # it has not come so far, or is being scored now
                scores[name] = _read_score(directory / f"decode_{name}", metric)
        bundle = sum(path.stat().st_size for path in visible_files(directory / "model"))
        seconds = sum(float(epoch.get("seconds") or 0) for epoch in read_epochs(directory))
        return cls(directory.name, settings, metric, scores, bundle or None, round(seconds, 1))

    def to_plain(self) -> dict[str, Any]:
        return vars(self) | {"scores": {name: each._asdict() for name, each in self.scores.items()}}


def compare(work_dir: Path, metric: str | None = None) -> list[Summary]:
    """The run with no name comes first, under the name of its directory."""
    unnamed = (Experiment(task=task) for task in TASKS)
    found = {}
    for experiment in (*unnamed, *named_experiments(work_dir)):
        directory = work_dir / experiment.own_path(Path("exp", experiment.task))
        if experiment.name or (directory / "config.yaml").exists():
            found[directory] = _settings(work_dir / experiment.resolved_config, directory)
    differing = _differing_keys(found.values())
    metric = metric or next(map(scored_metric, found), "wer")
    return [
        Summary.read(directory, {key: settings[key] for key in differing}, metric)
        for directory, settings in found.items()
    ]


def as_table(summaries: list[Summary]) -> list[list[str]]:
    """A row of headings, then one for each experiment."""
    first = summaries[0]
    rates = (f"{name} {first.metric.upper()} % (95% interval)" for name in _SETS)
    rows = [["experiment", *first.settings, *rates, "size", "training time"]]
    for each in summaries:
        minutes, seconds = divmod(round(each.training_seconds), 60)
        rows.append(
            [
                each.name,
                *map(_shown, each.settings.values()),
                *(str(each.scores.get(name, "-")) for name in _SETS),
                f"{each.bundle_bytes / 1e6:,.1f} MB" if each.bundle_bytes else "-",
                f"{minutes // 60}:{minutes % 60:02}:{seconds:02}" if each.training_seconds else "-",
            ]
        )
    return rows


def _settings(resolved: Path, directory: Path) -> dict[str, Any]:
    latest, trained = (
        flatten(load_config([path])) if path.exists() else {}
        for path in (resolved, directory / "config.yaml")
    )
    later = {key: value for key, value in latest.items() if key.startswith(_SET_AFTER_TRAINING)}
    return (
        flatten(load_config()) | latest | trained | later | {"corpus.dir": latest.get("corpus.dir")}
    )


def _differing_keys(everyones: Iterable[dict[str, Any]]) -> list[str]:
    first, *others = list(everyones) or [{}]
    return [key for key, value in first.items() if any(each[key] != value for each in others)]


def _read_score(decode_dir: Path, metric: str) -> Score:
    interval = (decode_dir / f"scoring_kaldi/{metric}_details/interval").read_text()
    rate = ErrorCounts.parse((decode_dir / metric).read_text()).rate
    return Score(round(rate, 2), *map(float, re.findall(r"\d+\.\d+", interval)))


def _shown(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
