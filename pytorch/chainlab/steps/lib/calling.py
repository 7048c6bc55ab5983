"""Calls a function of the package from a command line: `MODULE.FUNCTION --parameter VALUE...`.

The function's parameters are the options, with the types and defaults that they are declared with.
An empty value is None. A parameter whose type is `Config`, or a section of it, is given the step's
settings. What the function returns is printed, a list with a line for each item.
"""

import argparse
import inspect
from collections.abc import Callable, Sequence
from importlib import import_module
from types import NoneType
from typing import Any, get_args, get_origin

Function = Callable[..., object]


def call(arguments: Sequence[str]) -> int:
    name, *words = arguments
    function = find_function(name)
    if _takes_words(function):
        result = function(*words)
    else:
        result = function(**vars(parser_for(function).parse_args(words)), **settings_for(function))
    if result is not None:
        print(*result if isinstance(result, list) else [result], sep="\n")
    return 0


def find_function(name: str) -> Function:
    """`name` leaves out the package, as in `lang.directory.prepare_lang`."""
    module, _, own_name = name.rpartition(".")
    function: Function = getattr(import_module(f"chainlab.{module}"), own_name)
    return function


def parser_for(function: Function) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        function.__name__, description=inspect.getdoc(function), allow_abbrev=False
    )
    for parameter in inspect.signature(function).parameters.values():
        if not _is_config(parameter):
            parser.add_argument(f"--{parameter.name.replace('_', '-')}", **_option(parameter))
    return parser


def settings_for(function: Function) -> dict[str, object]:
    """The arguments that `function` takes from the step's config."""
    if not (wanted := [*filter(_is_config, inspect.signature(function).parameters.values())]):
        return {}
    from chainlab.steps.lib.settings import step_config  # slow, and most jobs need none

    config = step_config()
    by_type = {type(each): each for each in (config, *vars(config).values())}
    return {parameter.name: by_type[parameter.annotation] for parameter in wanted}


def _takes_words(function: Function) -> bool:
    """One that is declared with `*words` reads its own options."""
    return bool(inspect.getfullargspec(function).varargs)


def _is_config(parameter: inspect.Parameter) -> bool:
    return getattr(parameter.annotation, "__module__", "").startswith("chainlab.config.")


def _option(parameter: inspect.Parameter) -> dict[str, Any]:
    kind, *rest = get_args(parameter.annotation) or [parameter.annotation]

    def convert(text: str) -> Any:
        return None if not text and NoneType in rest else kind(text)

    convert.__name__ = kind.__name__  # for argparse's messages
    return {
        "type": convert,
        "metavar": kind.__name__.upper(),
        "nargs": "+" if get_origin(parameter.annotation) in (list, Sequence) else None,
        "required": parameter.default is parameter.empty,
        "default": parameter.default,
    }
