"""Where each setting's value comes from."""

from chainlab.config.loading import Setting, as_settings, flatten
from chainlab.config.schema import Config
from chainlab.config.tasks import TASK_RULES
from chainlab.recipe.defaults import RECIPE_ORIGIN
from chainlab.recipe.work_dir import StoredDefaults
from chainlab.tasks.registry import TASKS


def layered_settings(
    stored: StoredDefaults, in_file: list[Setting], typed: list[Setting]
) -> list[Setting]:
    """All of a run's settings, each with its origin. Of two with one key, the later wins.

    `in_file` are those of the work directory's config file, or of its experiment's, and `typed`
    are those of `--config` and `--set`.
    """
    remembered = as_settings(stored.settings, "remembered from an earlier run (see --forget)")
    given = {each.key: each.value for each in [*in_file, *remembered, *typed]}
    defaults = flatten(Config()) | stored.defaults
    task = str(given.get("task", defaults["task"]))
    with_encoder = stored.with_encoder.get(task, {}) if given.get("model.encoder") else {}
    with_text = TASK_RULES[task].lm_text_settings if task in TASKS and given.get("lm.text") else {}

    def is_the_recipes_network(setting: Setting) -> bool:
        is_unchanged = setting.value == defaults.get(key := setting.key)
        is_replaced = key in with_encoder and not key.startswith("train.")
        return is_unchanged and is_replaced and stored.origins.get(key) == RECIPE_ORIGIN

    if with_encoder and TASKS[task].needs_spectra(given):  # so it gives way to the encoder's
        in_file = [each for each in in_file if not is_the_recipes_network(each)]
    return [
        *(Setting(k, value, stored.origins.get(k, "default")) for k, value in defaults.items()),
        *as_settings(with_encoder, "default with model.encoder"),
        *as_settings(with_text or {}, "default with lm.text"),
        *as_settings({"corpus.dir": stored.corpus_dir}, "remembered from an earlier run"),
        *in_file,
        *remembered,
        *typed,
    ]
