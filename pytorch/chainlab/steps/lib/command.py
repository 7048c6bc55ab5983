"""The command line of a step's Python half: `python -m chainlab.steps.STEP ACTION --name VALUE`.

An action is a function. Its parameters are the options, with the types and defaults that they are
declared with; an empty value is None. A parameter called `config` is given the step's settings.
"""

import argparse
import inspect
import sys
from collections.abc import Callable, Sequence
from types import NoneType
from typing import Any, NoReturn, get_args, get_origin

from chainlab.errors import exit_status

Action = Callable[..., None]


def main(*actions: Action) -> NoReturn:
    def run(arguments: Sequence[str]) -> int:
        options = vars(parser_for(actions).parse_args(arguments))
        action = options.pop("action")
        if "config" in inspect.signature(action).parameters:
            from chainlab.steps.lib.settings import step_config  # slow, and most need none

            options["config"] = step_config()
        action(**options)
        return 0

    sys.exit(exit_status(run, sys.argv[1:]))


def parser_for(actions: Sequence[Action]) -> argparse.ArgumentParser:
    module = actions[0].__globals__
    name = f"python -m {module['__spec__'].name}"
    parser = argparse.ArgumentParser(name, description=module["__doc__"])
    choices = parser.add_subparsers(metavar="ACTION", required=True)
    for action in actions:
        text = inspect.getdoc(action) or ""
        summary = text.partition("\n\n")[0].replace("%", "%%")
        own = choices.add_parser(
            _dashed(action.__name__), help=summary, description=text, allow_abbrev=False
        )
        own.set_defaults(action=action)
        for parameter in inspect.signature(action).parameters.values():
            if parameter.name != "config":
                own.add_argument(f"--{_dashed(parameter.name)}", **_option(parameter))
    return parser


def _option(parameter: inspect.Parameter) -> dict[str, Any]:
    kind, *rest = get_args(parameter.annotation) or [parameter.annotation]

    def convert(text: str) -> Any:
        return None if not text and NoneType in rest else kind(text)

    convert.__name__ = kind.__name__  # for argparse's messages
    return {
        "type": convert,
        "metavar": kind.__name__.upper(),
        "nargs": "+" if get_origin(parameter.annotation) is list else None,
        "required": parameter.default is parameter.empty,
        "default": parameter.default,
    }


def _dashed(name: str) -> str:
    return name.replace("_", "-")
