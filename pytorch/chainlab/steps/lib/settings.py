"""The config as a step sees it: the run's resolved settings, then the step's own flags.

Run as a program, with those flags, it prints the shell lines that fill `${config[KEY]}`.
"""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path

from chainlab.config.loading import flatten, load_config
from chainlab.config.schema import Config
from chainlab.errors import exit_status

RESOLVED_CONFIG = Path("conf", "resolved.yaml")
_FLAGS = "CHAINLAB_STEP_FLAGS"


def step_config() -> Config:
    return _config_with(shlex.split(os.environ.get(_FLAGS, "")))


def as_shell_text(config: Config) -> dict[str, str]:
    """By dotted key, as the shell sees the settings and as steps record them."""
    return {key: _shell_text(value) for key, value in flatten(config).items()}


def _config_with(flags: Sequence[str]) -> Config:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, action="append", default=[])
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args(flags)
    resolved = Path(os.environ.get("CHAINLAB_RESOLVED_CONFIG", RESOLVED_CONFIG))
    return load_config([resolved, *given.config] if resolved.exists() else given.config, given.set)


def _print_for_shell(flags: Sequence[str]) -> int:
    for key, text in as_shell_text(_config_with(flags)).items():
        print(f"config[{key}]={shlex.quote(text)}")
    print(f"export {_FLAGS}={shlex.quote(shlex.join(flags))}")
    return 0


def _shell_text(value: object) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case list():
            return " ".join(map(str, value))
        case dict():
            return str(sorted(value.items()))
    return str(value)


if __name__ == "__main__":
    sys.exit(exit_status(_print_for_shell, sys.argv[1:]))
