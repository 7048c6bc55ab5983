"""The public interface, a fact on each line. Run this to add new ones to interface.txt."""

import inspect
import json
import re
import subprocess
import tempfile
import typing
from contextlib import suppress
from pathlib import Path
from unittest import mock

import chainlab
from chainlab import cli
from chainlab.cli.parsing import Parser
from chainlab.config.fields import Section
from chainlab.config.loading import flatten
from chainlab.config.schema import Config
from chainlab.data.egs.batch import Batch
from chainlab.jobs.cluster.site import Site
from chainlab.lfmmi.loss import ChainResult
from chainlab.recipe.work_dir import recipe_names
from chainlab.recognition.stream import Stream
from chainlab.tasks.registry import TASKS
from chainlab.training.info import EpochSummary, read_info, write_info
from chainlab.transcripts.words import Transcript, Word
from prerequisites import ROOT

PINNED = Path(__file__).with_name("interface.txt")


def current():
    yield from (f"recipe {name}" for name in recipe_names())
    for command in cli.COMMANDS:
        yield from (f"chainlab {command} {fact}" for fact in _arguments(command))
    yield from _scripts()
    for key, default in flatten(Config()).items():
        yield f"config {key} = {json.dumps(default)}"
    yield from (f"config {key} takes {value}" for key, value in _choices(Config))
    yield from (f"config task takes {name}" for name in TASKS)
    yield from (f"site {name}" for name in typing.get_type_hints(Site))
    yield from (f"info {name}" for name in _info_fields())
    yield from (f"python {fact}" for fact in _python())


def _arguments(command):
    with mock.patch.object(Parser, "print_help", autospec=True) as shown, suppress(SystemExit):
        cli.main([command, "--help"])
    actions = shown.call_args.args[0]._actions
    positional = [action for action in actions if not action.option_strings]
    for place, action in enumerate(positional, 1):
        yield f"argument {place}: {action.metavar or action.dest}"
    for action in actions:
        for flag in action.option_strings[-1:]:
            value = "" if action.nargs == 0 else " VALUE"
            yield f"{flag}{value}{', required' if action.required else ''}"
            yield from (f"{flag} takes {choice}" for choice in action.choices or ())


def _scripts():
    """Each step's arguments by their places, and the options that all steps share."""
    for script in sorted([*ROOT.glob("steps/*.sh"), *ROOT.glob("local/*_data.sh")]):
        name, *arguments = re.search(r"^# usage: (.*)", script.read_text(), re.M)[1].split()
        yield f"{name} needs {sum(not each.startswith('[') for each in arguments)} argument(s)"
        yield from (f"{name} argument {place}: {each}" for place, each in enumerate(arguments, 1))
    shown = subprocess.check_output([ROOT / "steps/decode.sh", "--help"], text=True)
    yield from (f"steps take {flag}" for flag in re.findall(r"^  (--[\w-]+)", shown, re.M))


def _choices(section, prefix=""):
    for name, field in section.model_fields.items():
        if inspect.isclass(field.annotation) and issubclass(field.annotation, Section):
            yield from _choices(field.annotation, f"{prefix}{name}.")
        else:
            yield from ((prefix + name, value) for value in _literals(field.annotation))


def _literals(annotation):
    if typing.get_origin(annotation) is typing.Literal:
        return typing.get_args(annotation)
    return [value for part in typing.get_args(annotation) for value in _literals(part)]


def _info_fields():
    with tempfile.NamedTemporaryFile() as file:
        write_info(Path(file.name), Path(), EpochSummary(*[1] * 9), None)
        return list(read_info(Path(file.name)))


def _python():
    yield from (f"chainlab.{name}" for name in chainlab.__all__)
    for function in (
        chainlab.ChainLoss.__init__,
        chainlab.ChainLoss.forward,
        chainlab.DenominatorGraph.read,
        chainlab.Recognizer.load,
        chainlab.Recognizer.stream,
        chainlab.Recognizer.transcribe,
        Stream.accept,
        Stream.finish,
        chainlab.read_egs,
        Batch.to,
    ):
        for place, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
            bare = parameter.replace(annotation=parameter.empty)
            where = "keyword" if parameter.kind is parameter.KEYWORD_ONLY else f"argument {place}"
            yield f"{function.__qualname__} {where}: {bare}"
    for result in (Batch, ChainResult, Stream, Transcript, Word):
        properties = (name for name, each in vars(result).items() if isinstance(each, property))
        names = (*typing.get_type_hints(result), *properties)
        yield from (f"{result.__name__}.{name}" for name in names if not name.startswith("_"))


if __name__ == "__main__":
    facts = {*PINNED.read_text().splitlines(), *current()}
    PINNED.write_text("".join(f"{fact}\n" for fact in sorted(facts)))
