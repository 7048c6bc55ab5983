"""The options of Kaldi's programs, as a command line or a config file has them."""

from collections.abc import Iterable


def parse_options(lines: Iterable[str]) -> dict[str, str]:
    """`--num_ceps=13 # why` gives `num-ceps` and `13`. A bare option has an empty value."""
    pairs = (line.partition("#")[0].strip().partition("=") for line in lines)
    return {key.strip("- ").replace("_", "-"): value.strip() for key, _, value in pairs if key}


def is_true(value: str) -> bool:
    return value.lower() in ("", "true", "t", "1")
