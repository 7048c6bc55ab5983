"""The spelling of options, which all commands share."""

import argparse
from pathlib import Path
from typing import Any

from chainlab.files.trust import is_trusted, set_trust
from chainlab.kernels.cores import usable_cores

_TRACK_HELP = "read this sound track, counted from 0 (default: the first with speech)"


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


def add_model_argument(parser: Parser) -> None:
    help = "a bundle, such as exp/chain/model; or english, the starter model"
    parser.add_argument("model", type=Path, metavar="MODEL", help=help)


def add_second_pass_option(parser: Parser) -> None:
    parser.add_argument(
        "--no-second-pass",
        dest="second_pass",
        action="store_false",
        help="the first pass alone: faster, less accurate, and in the lexicon's spelling",
    )


def add_device_option(parser: Parser) -> None:
    choices = ("auto", "cpu", "cuda")
    parser.add_argument("--device", choices=choices, default="auto", help="default: auto")


def add_channel_option(parser: Parser) -> None:
    help = "use this channel alone: 0, 1 ..., or left or right (default: mix them)"
    parser.add_argument("--channel", type=_channel, metavar="N", help=help)


def _channel(text: str) -> int:
    from chainlab.kaldi.data_dir import CHANNELS

    if text.lower() not in CHANNELS:
        raise argparse.ArgumentTypeError(f"expected 0, 1 ..., left or right, not {text!r}")
    return CHANNELS[text.lower()]


def add_track_option(parser: Parser) -> None:
    parser.add_argument("--track", type=_track, metavar="N", help=_TRACK_HELP)


def add_corpus_track_option(parser: Parser) -> None:
    """`--track N`, as short for `--set corpus.track=N`. Add it after `add_config_options`."""
    parser.add_argument(
        "--track",
        dest="set",
        action="append",
        type=lambda text: f"corpus.track={_track(text)}",
        metavar="N",
        help=_TRACK_HELP,
    )


def _track(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected 0, 1 ..., not {text!r}")
    return int(text)


def add_trust_option(parser: Parser) -> None:
    """`--trust-code`, which sets `trust_code`, and holds for all that the command starts."""
    parser.add_argument(
        "--trust-code",
        action=_Trust,
        nargs=0,
        default=is_trusted(),
        help="run code that comes with the input, such as the commands in a wav.scp",
    )


class _Trust(argparse.Action):
    def __call__(self, parser: Any, namespace: argparse.Namespace, *_: Any, **__: Any) -> None:
        namespace.trust_code = True
        set_trust(True)


def add_jobs_option(parser: Parser, most: int) -> None:
    parser.add_argument(
        "--nj",
        type=positive_int,
        metavar="N",
        default=min(usable_cores(), most),
        help="parallel jobs (default: %(default)s, from this machine's cores)",
    )


def add_config_options(parser: Parser) -> None:
    """Both may be repeated; later ones win."""
    parser.add_argument(
        "--config", type=Path, action="append", default=[], metavar="FILE", help="settings in YAML"
    )
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="one setting; wins over FILE",
    )
