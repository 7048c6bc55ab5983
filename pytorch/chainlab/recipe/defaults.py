"""The defaults that a work directory takes at its first run, from its recipe and its corpus."""

from typing import TYPE_CHECKING, Any, NamedTuple

from chainlab.config.loading import as_settings, config_from, flatten, read_if_there
from chainlab.recipe.environment import ROOT
from chainlab.tasks.registry import TASKS

if TYPE_CHECKING:
    from chainlab.tasks.survey import Survey

Values = dict[str, Any]
RECIPE_ORIGIN = "the recipe"

# The schema's defaults for these are what a stored config that lacks them was made with.
NEWER_DEFAULTS: Values = {
    "text.rules": 3,
    "encoder.tuning_rate": 1.5e-4,
    "decode.decoder": "own",
    **dict.fromkeys(("decode.beam", "decode.lattice_beam", "decode.max_active")),
}


class Defaults(NamedTuple):
    values: Values
    origins: dict[str, str]
    """For the values that are not the schema's."""
    with_encoder: dict[str, Values]
    """By task, those that take their place in a run with `model.encoder`."""


def choose_defaults(recipe: str, task: str = "", survey: "Survey | None" = None) -> Defaults:
    """Only the user's own corpus has a `survey`, by which the defaults of `task` are sized."""
    folder = ROOT / "egs" / recipe
    of_recipe = read_if_there(folder / "defaults.yaml") + read_if_there(folder / "config.yaml")
    settings = [
        *as_settings(NEWER_DEFAULTS, "default"),
        *as_settings(TASKS[task].settings_for(survey) if survey else {}, "sized for the corpus"),
        *as_settings(
            {"text.language": survey.language} if survey and survey.language else {},
            "seen in the transcripts",
        ),
        *as_settings({each.key: each.value for each in of_recipe}, RECIPE_ORIGIN),
    ]
    values = flatten(config_from(settings))
    with_encoder = encoder_defaults(values, survey.hours if survey else 0)
    for each in read_if_there(folder / "encoder_defaults.yaml"):
        with_encoder[values["task"]][each.key] = each.value
    return Defaults(values, {each.key: each.origin for each in settings}, with_encoder)


def encoder_defaults(values: Values, hours: float) -> dict[str, Values]:
    return {name: task.encoder_settings(values, hours) for name, task in TASKS.items()}
