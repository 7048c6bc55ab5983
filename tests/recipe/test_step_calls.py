"""Every call from shell to a step's Python half fits that half's parameters."""

import re
import runpy
import shlex
import warnings
from unittest import mock

import pytest

from chainlab.steps.lib import command
from prerequisites import ROOT

SCRIPTS = [ROOT / "run.sh", *ROOT.glob("steps/**/*.sh"), *ROOT.glob("local/*.sh")]
HALVES = ROOT / "pytorch/chainlab/steps"
NOT_ACTIONS = ("__init__", "command", "events", "settings")


def calls_in(script):
    """Each call's module and arguments, with 1 for whatever the shell or a job would expand."""
    text = re.sub(r"\$\{\w+:\+(--[^}]*)\}", r"\1", script.replace("\\\n", " "))
    text = re.sub(r"\$\(\(.*?\)\)|\$\{[^}]*\}|\$\w+|\bJOB\b", "1", text)
    call = r'python -m (chainlab\.steps\.[\w.]+)((?: +(?:"[^"\n]*"|[^\s"|>);\\&]+)+)*)'
    found = re.findall(call, text)
    return [(name, shlex.split(rest)) for name, rest in found if not name.endswith(NOT_ACTIONS)]


def actions_of(module):
    with mock.patch.object(command, "main") as main, warnings.catch_warnings(action="ignore"):
        runpy.run_module(module, run_name="__main__")  # it warns if another test has imported it
    return main.call_args.args


def check(script):
    for module, arguments in calls_in(script):
        command.parser_for(actions_of(module)).parse_args(arguments)


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: str(path.relative_to(ROOT)))
def test_a_scripts_calls_are_accepted(script):
    check(script.read_text())


@pytest.mark.parametrize(
    "arguments",
    [
        'write_info --egs "$dir"',
        'write-info --egs-dir "$dir"',
        "write-info",
        'write-info --egs "$dir" \\\n  "$more"',
        "plan --data d --split s --egs e --context wide",
    ],
)
def test_a_wrong_call_is_not(arguments):
    with pytest.raises(SystemExit):
        check(f"x=$(python -m chainlab.steps.get_egs {arguments})")


def test_every_half_has_a_script_and_every_action_has_help_and_a_caller():
    calls = [call for script in SCRIPTS for call in calls_in(script.read_text())]
    assert {path.stem for path in HALVES.glob("[a-z]*.py")} <= {path.stem for path in SCRIPTS}
    for path in HALVES.rglob("*.py"):
        if path.stem not in NOT_ACTIONS:
            module = ".".join(path.relative_to(ROOT / "pytorch").with_suffix("").parts)
            called = {arguments[0].replace("-", "_") for name, arguments in calls if name == module}
            assert {each.__name__ for each in actions_of(module) if each.__doc__} == called, module
