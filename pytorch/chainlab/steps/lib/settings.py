"""The config as a step sees it: the run's resolved settings, then the step's own flags."""

import argparse
import os
import shlex
from functools import cache
from pathlib import Path

from chainlab.config.loading import flatten, load_config, write_config
from chainlab.config.schema import Config

RESOLVED_CONFIG = Path("conf", "resolved.yaml")
_FLAGS, _BETWEEN_FLAGS = "CHAINLAB_STEP_FLAGS", "\x1f"


def step_config() -> Config:
    resolved = os.environ.get("CHAINLAB_RESOLVED_CONFIG", RESOLVED_CONFIG)
    return _config_with(Path(resolved), os.environ.get(_FLAGS, ""))


def as_shell_array(config: Config) -> list[str]:
    """The shell lines that fill `${config[KEY]}`."""
    return [f"config[{key}]={shlex.quote(text)}" for key, text in as_shell_text(config).items()]


def print_paths(key: str, config: Config) -> None:
    """Print the paths in the setting `key`, each ended by a NUL, as they may hold spaces."""
    for path in flatten(config)[key]:
        print(path, end="\0")


def write_settings(target: Path, config: Config) -> None:
    """Write the step's settings for its jobs, which may not get its environment."""
    write_config(target, config)


def as_shell_text(config: Config) -> dict[str, str]:
    """By dotted key, as the shell sees the settings and as steps record them."""
    return {key: _shell_text(value) for key, value in flatten(config).items()}


@cache
def _config_with(resolved: Path, flags: str) -> Config:
    parser = argparse.ArgumentParser()
    parser.add_argument("--config", type=Path, action="append", default=[])
    parser.add_argument("--set", action="append", default=[])
    given = parser.parse_args(flags.split(_BETWEEN_FLAGS)[:-1])
    return load_config([resolved, *given.config] if resolved.exists() else given.config, given.set)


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
