"""Calls from the shell to the package: each fits its function, and has a process of its own."""

import re
import shlex
import sys

import pytest

from chainlab.steps.lib.calling import find_function, parser_for
from jobs.processes import run
from prerequisites import ROOT

SCRIPTS = [ROOT / "run.sh", *ROOT.glob("steps/**/*.sh"), *ROOT.glob("local/*_data.sh")]
CALL = (
    r"""(?:\bcall|python -m chainlab\.steps) (\w+\.[\w.]+)((?: +(?:"[^"\n]*"|[^\s"|>);\\&]+)+)*)"""
)


def calls_in(script):
    """Each call's function and arguments, with 1 for whatever the shell or a job would expand."""
    text = re.sub(r"\$\{\w+:\+(--[^}]*)\}", r"\1", script.replace("\\\n", " "))
    text = re.sub(r"(?m)^ *#.*", "", text)
    text = re.sub(r"\$\(\(.*?\)\)|\$\{[^}]*\}|\$\w+|\bJOB\b", "1", text)
    text = re.sub(r'="(python -m [^"]*)"', r"= \1", text)
    found = re.findall(CALL, text)
    return [(name, shlex.split(rest)) for name, rest in found if name != "recipe.tracking.track"]


def check(calls):
    for name, arguments in calls:
        parser_for(find_function(name)).parse_args(arguments)


def test_every_call_in_the_scripts_fits_its_function_and_every_module_of_steps_is_called():
    calls = [call for script in SCRIPTS for call in calls_in(script.read_text())]
    check(calls)
    modules = {path.stem for path in ROOT.glob("pytorch/chainlab/steps/[a-z]*.py")}
    assert modules == {name.split(".")[1] for name, _ in calls if name[:6] == "steps."} - {"lib"}


@pytest.mark.parametrize(
    "arguments",
    [
        'write_info --egs-dir "$dir"',
        "write_info",
        'write_info --egs "$dir" \\\n  "$more"',
        "plan --data d --split s --egs e --context wide --subsampling 3",
    ],
)
def test_a_wrong_call_does_not_fit(arguments):
    with pytest.raises(SystemExit):
        check(calls_in(f"x=$(call steps.get_egs.{arguments})"))


def served(script, folder):
    script = f"source {shlex.quote(str(ROOT))}/steps/lib/common.sh; {script}"
    server = [sys.executable, "-m", "chainlab.steps.lib.call_server"]
    return run([*server, "bash", "-c", script], cwd=folder)


def test_a_call_has_its_callers_folder_streams_and_status(tmp_path):
    (tmp_path / "inner").mkdir()
    (tmp_path / "inner/lengths").write_text("u 4\n")
    resample = "call steps.get_egs.resample_alignments --step 1/2 --lengths"

    result = served(
        f"cd inner; echo u a b | {resample} lengths | tr a-z A-Z; {resample} absent",
        tmp_path,
    )

    assert (result.stdout.split(), result.returncode) == (list("UAABB"), 1)
    assert "absent" in result.stderr and "Traceback" not in result.stderr


def test_a_call_that_waits_holds_up_no_other(tmp_path):
    (tmp_path / "lengths").write_text("u 2\n")
    resample = "call steps.get_egs.resample_alignments --step 1 --lengths lengths"
    assert served(f"echo u a b | {resample} | {resample}", tmp_path).stdout.split() == list("uab")
