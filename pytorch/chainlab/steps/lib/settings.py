"""The config as a step sees it: the run's resolved settings, then the step's own flags."""

import argparse
import os
import shlex
from collections.abc import Sequence
from pathlib import Path

from chainlab.config.loading import flatten, load_config, write_config
from chainlab.config.schema import Config

RESOLVED_CONFIG = Path("conf", "resolved.yaml")


def step_config(flags: Sequence[str]) -> Config:
    parser = argparse.ArgumentParser()
    parser.add_argument("--config", type=Path, action="append", default=[])
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args(flags)
    resolved = Path(os.environ.get("CHAINLAB_RESOLVED_CONFIG", RESOLVED_CONFIG))
    return load_config([resolved, *given.config] if resolved.exists() else given.config, given.set)


def print_for_shell(*flags: str) -> None:
    for key, value in flatten(step_config(flags)).items():
        print(f"config[{key}]={shlex.quote(_shell_text(value))}")


def write(target: Path, *flags: str) -> None:
    write_config(target, step_config(flags))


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
