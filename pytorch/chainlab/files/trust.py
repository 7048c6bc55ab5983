"""Whether code that comes with data, such as a command in a `wav.scp`, may run.

The answer is in the environment, so that steps and jobs on other hosts inherit it.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike

from chainlab.errors import InputError

TRUST_VARIABLE = "CHAINLAB_TRUST_CODE"
_SHOWN_CHARACTERS = 1000


class UntrustedCode(InputError):
    """A file holds a command, and the user has not said that it may run."""


def is_trusted() -> bool:
    return os.environ.get(TRUST_VARIABLE) == "1"


def set_trust(trusts_code: bool) -> None:
    os.environ[TRUST_VARIABLE] = "1" if trusts_code else ""


@contextmanager
def trusting(trusts_code: bool) -> Iterator[None]:
    """Set the answer for this block. The former one holds again after it."""
    former = is_trusted()
    set_trust(trusts_code)
    try:
        yield
    finally:
        set_trust(former)


def refusal(
    path: str | PathLike[str], line: int, command: str, cure: str = "--trust-code"
) -> UntrustedCode:
    # Control characters are escaped, or the command could hide part of itself on a terminal.
    shown = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in command)
    if len(shown) > _SHOWN_CHARACTERS:
        shown = f"{shown[:_SHOWN_CHARACTERS]} ..."
    problem = (
        f"this line would run a command:\n  {shown}\n"
        f"It was not run. If you trust whoever wrote the file, give {cure}."
    )
    return UntrustedCode(path, problem, line=line)
