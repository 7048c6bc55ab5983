"""Puts what the user gave on top of a set of defaults, which an encoder or LM text may change."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from chainlab.config.loading import load_config, read_settings
from chainlab.config.schema import Config
from chainlab.recipe.work_dir import Memory
from chainlab.tasks.definition import TaskDefinition
from chainlab.tasks.registry import TASKS

Values = dict[str, Any]


class Layers:
    """From the bottom: the defaults, the `base` file, `--config` and `--set`."""

    def __init__(
        self,
        shipped: Path,
        base: Path,
        files: Sequence[Path],
        assignments: Sequence[str],
        earlier: Memory | None,
    ) -> None:
        """`shipped` is the recipe's config.yaml, from which `base` was copied."""
        self._files = [base, *files] if base.exists() else files
        self._assignments, self._earlier = assignments, earlier
        self._shipped, self._typed = _values([shipped], []), _values(files, assignments)
        self._given = _values(self._files, assignments)

    def load(self, defaults: Values) -> Config:
        assignments, task = list(self._assignments), self._task(defaults)
        if task and self._given.get("model.encoder"):
            with_encoder = self.encoder_defaults(defaults)
            defaults = defaults | with_encoder
            if task.needs_spectra(self._given):
                assignments += self._in_place_of_the_recipes(with_encoder)
        if task and self._given.get("lm.text"):
            defaults = defaults | dict(task.lm_text_settings or {})
        remembered = self._earlier.corpus_dir if self._earlier else None
        return load_config(self._files, assignments, defaults | {"corpus.dir": remembered})

    def encoder_defaults(self, defaults: Values) -> Values:
        """Those of an earlier run stay for as long as its other defaults do."""
        earlier = self._earlier
        if earlier and earlier.encoder_defaults and earlier.defaults.items() <= defaults.items():
            return earlier.encoder_defaults
        task = self._task(defaults) if self._given.get("model.encoder") else None
        return task.encoder_settings(defaults | self._shipped) if task else {}

    def _task(self, defaults: Values) -> TaskDefinition | None:
        return TASKS.get(str(self._given.get("task", defaults["task"])))

    def _in_place_of_the_recipes(self, with_encoder: Values) -> list[str]:
        """The recipe's own network gives way to the encoder's. What the user changed stays."""
        return [
            f"{key}={with_encoder[key]}"
            for key in sorted(with_encoder.keys() & self._shipped.keys() - self._typed.keys())
            if self._given.get(key) == self._shipped[key] and not key.startswith("train.")
        ]


def _values(files: Sequence[Path], assignments: Sequence[str]) -> Values:
    return {each.key: each.value for each in read_settings(files, assignments)}
