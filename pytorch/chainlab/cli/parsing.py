"""What all commands share: the spelling of options, and how an error ends the program."""

import argparse
import signal
import sys
from collections.abc import Callable, Sequence
from typing import Any

from chainlab.errors import ChainlabError


class Parser(argparse.ArgumentParser):
    """Takes Kaldi's `--stop_stage` for `--stop-stage`, and no abbreviations.

    An abbreviation that worked once would have to keep working when an option is added.
    """

    def __init__(self, prog: str, description: str, **options: Any) -> None:
        super().__init__(prog, description=description, allow_abbrev=False, **options)

    def add_argument(self, *names: str, **options: Any) -> argparse.Action:
        action = super().add_argument(*names, **options)
        for name in action.option_strings:
            # Registered for look-up only, so that --help lists each option once.
            self._option_string_actions.setdefault(name[:2] + name[2:].replace("-", "_"), action)
        return action


def positive_int(text: str) -> int:
    """An argparse type for counts."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a whole number of at least 1, not {text!r}")
    return int(text)


def exit_status(command: Callable[[Sequence[str]], int], arguments: Sequence[str]) -> int:
    """Run `command`, turning the errors that a user can mend into a message and a status."""
    try:
        return command(arguments)
    except BrokenPipeError:
        return 128 + signal.SIGPIPE
    except (ChainlabError, OSError) as error:
        print(f"chainlab: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
