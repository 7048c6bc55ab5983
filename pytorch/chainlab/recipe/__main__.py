"""`python -m chainlab.recipe MODULE:FUNCTION ARGUMENT...`: how the shell steps call Python.

Each argument is converted to its parameter's annotated type, and an empty one is None. A number
that the function returns is the exit status.
"""

import importlib
import inspect
import sys
from collections.abc import Sequence
from typing import Any, get_args

from chainlab.errors import exit_status


def call(arguments: Sequence[str]) -> int:
    module, _, name = arguments[0].partition(":")
    function = getattr(importlib.import_module(module), name)
    signature = inspect.signature(function)
    call = signature.bind(*arguments[1:])
    for key, given in call.arguments.items():
        kind = signature.parameters[key].annotation
        if isinstance(given, tuple):
            call.arguments[key] = tuple(_convert(text, kind) for text in given)
        else:
            call.arguments[key] = _convert(given, kind)
    return function(*call.args) or 0


def _convert(text: str, kind: Any) -> Any:
    if optional := get_args(kind):
        return optional[0](text) if text else None
    return kind(text)


if __name__ == "__main__":
    sys.exit(exit_status(call, sys.argv[1:]))
