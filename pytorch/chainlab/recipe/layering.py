"""Puts what the user gave on top of a set of defaults, which an encoder or LM text may change."""

from pathlib import Path
from typing import Any

from chainlab.config.loading import Setting, as_settings, config_from, read_settings
from chainlab.config.schema import Config
from chainlab.config.tasks import TASK_RULES
from chainlab.recipe.work_dir import Memory
from chainlab.tasks.definition import TaskDefinition
from chainlab.tasks.registry import TASKS

Values = dict[str, Any]


class Layers:
    """From the bottom: the defaults, the `base` file, what is remembered, and what was typed."""

    def __init__(
        self,
        shipped: list[Setting],
        base: list[Setting],
        remembered: Values,
        typed: list[Setting],
        earlier: Memory | None,
    ) -> None:
        """`shipped` is the recipe's config.yaml, from which `base` was copied."""
        typed = as_settings(remembered, "remembered from an earlier run (see --forget)") + typed
        self._settings, self._earlier = base + typed, earlier
        self._shipped, self._typed, self._given = map(_values, (shipped, typed, self._settings))

    def load(self, defaults: Values) -> Config:
        settings, task = list(self._settings), self._task(defaults)
        if task and self._given.get("model.encoder"):
            with_encoder = self.encoder_defaults(defaults)
            defaults = defaults | with_encoder
            if task.needs_spectra(self._given):
                settings += as_settings(self._in_place_of_the_recipes(with_encoder))
        if task and self._given.get("lm.text"):
            defaults = defaults | dict(TASK_RULES[task.name].lm_text_settings or {})
        corpus = self._earlier.corpus_dir if self._earlier else None
        return config_from(as_settings(defaults | {"corpus.dir": corpus}) + settings)

    def encoder_defaults(self, defaults: Values) -> Values:
        """Those of an earlier run stay for as long as its other defaults do."""
        earlier = self._earlier
        if earlier and earlier.encoder_defaults and earlier.defaults.items() <= defaults.items():
            return earlier.encoder_defaults
        task = self._task(defaults) if self._given.get("model.encoder") else None
        return task.encoder_settings(defaults | self._shipped) if task else {}

    def _task(self, defaults: Values) -> TaskDefinition | None:
        return TASKS.get(str(self._given.get("task", defaults["task"])))

    def _in_place_of_the_recipes(self, with_encoder: Values) -> Values:
        """The recipe's own network gives way to the encoder's. What the user changed stays."""
        return {
            key: with_encoder[key]
            for key in sorted(with_encoder.keys() & self._shipped.keys() - self._typed.keys())
            if self._given.get(key) == self._shipped[key] and not key.startswith("train.")
        }


def read_if_there(path: Path) -> list[Setting]:
    return read_settings([path], []) if path.exists() else []


def _values(settings: list[Setting]) -> Values:
    return {each.key: each.value for each in settings}
