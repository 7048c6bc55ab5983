"""The `chainlab` command. Each subcommand is a module with `main(arguments) -> int`.

Only the chosen module is imported, so that a command loads no library that it does not need.
"""

import gc
import importlib
import io
import os
import sys
from collections.abc import Sequence

from chainlab.cli.parsing import Parser
from chainlab.errors import exit_status, require_training
from chainlab.files.trust import is_trusted, trusting
from chainlab.jobs.environment import limit_spinning

COMMANDS = {
    "run": "run a recipe, from audio to word error rate",
    "train": "train a network: on chain egs, with CTC, or to enhance speech",
    "infer": "write a network's output for a data directory",
    "decode": "go from a Kaldi graph and data directory to a word error rate",
    "transcribe": "turn audio into text, subtitles or words with times",
    "serve": "answer OpenAI's and Vosk's clients over the network",
    "align": "find the times of a transcript's words and phones",
    "adapt": "give a model new words, a domain's text, or a few minutes of speech",
    "score": "count a model's errors on a corpus",
    "enhance": "remove noise and reverberation from audio",
    "export": "write a model for Kaldi, Vosk or ONNX",
    "report": "write a page on how a training went",
    "info": "show the epochs of a training, or compare experiments",
    "doctor": "check this machine, and time training on it",
    "dispatch": "run an array of jobs here, on Grid Engine or on Slurm",
}
_TRAINING_COMMANDS = ("run", "train", "infer", "decode", "adapt", "report", "info", "doctor")
_OBJECTS_BETWEEN_COLLECTIONS = 100_000


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the subcommand that `arguments` (by default the command line) names."""
    arguments = sys.argv[1:] if arguments is None else arguments
    if not arguments or arguments[0] not in COMMANDS:
        _explain(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a word that the terminal cannot show is no error
        sys.stdout.reconfigure(errors="backslashreplace")
    limit_spinning()
    with trusting(is_trusted()):  # so that --trust-code holds for this command alone
        return exit_status(_run, arguments)


def _run(arguments: Sequence[str]) -> int:
    name, *rest = arguments
    if name in _TRAINING_COMMANDS:
        require_training(f"chainlab {name}")
    elif name != "dispatch":  # whose jobs would inherit the variable
        _start_quickly()
    status: int = importlib.import_module(f"chainlab.cli.{name}").main(rest)
    return status


def _start_quickly() -> None:
    """Call it before NumPy is loaded."""
    # These commands share out their own work. BLAS would start a thread to spin on every core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)  # importing makes many, and frees few


def _explain(arguments: Sequence[str]) -> None:
    """Print the help, the version or a usage error, and exit."""
    from importlib.metadata import version

    parser = Parser("chainlab", "Kaldi chain (LF-MMI) speech recognisers, trained with PyTorch.")
    parser.add_argument("--version", action="version", version=f"chainlab {version('chainlab')}")
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        commands.add_parser(name, help=summary, description=summary)
    parser.parse_args(arguments)
