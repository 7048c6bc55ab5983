import ast
import subprocess
import sys

import pytest

from chainlab.config.loading import load_config
from chainlab.errors import ChainlabError
from chainlab.tasks.registry import TASKS, stored_task
from prerequisites import ROOT

PACKAGE = ROOT / "pytorch/chainlab"
TABLES = ("recognition/engines.py", "export/exporting.py")
"""Each says for all tasks what runs their models, or exports them."""


def tasks_asked_about(source):
    """The tasks' names that the code compares with, matches, or keeps in a table."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare() | ast.MatchValue():
                parts = list(ast.walk(node))
            case ast.Dict() if all(getattr(key, "value", None) in TASKS for key in node.keys):
                parts = node.keys
            case _:
                continue
        yield from (p.value for p in parts if isinstance(p, ast.Constant) and p.value in TASKS)


@pytest.mark.parametrize(
    "source",
    [
        'config.task == "ctc"',
        '(task, format) != ("ctc", "onnx")',
        'ENGINES = {"ctc": Engine}',
        'match task:\n case "ctc": pass',
    ],
)
def test_each_way_of_asking_is_noticed(source):
    assert list(tasks_asked_about(source)) == ["ctc"]


def test_no_code_outside_a_task_asks_which_task_it_is():
    """A task's own modules have its name in their path, and may check that a model is theirs."""
    asking = [
        f"{name} asks about {task}"
        for path in PACKAGE.rglob("*.py")
        for task in tasks_asked_about(path.read_text("utf-8"))
        if task not in (name := str(path.relative_to(PACKAGE))) and name not in TABLES
    ]
    assert not asking


def test_reading_a_config_loads_neither_torch_nor_numpy():
    code = (
        "import sys, chainlab.config.learning as m; m.learning_settings(m.Config());"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "chainlab.config.tasks" in loaded
    assert not {"torch", "numpy"} & set(loaded)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["task=rnnt"], "expected 'chain' or 'ctc' or 'enhance', not 'rnnt'"),
        (["decode.metric=uer"], "the chain task has no decode.metric uer"),
        (["task=ctc", "lm.order=1", "decode={use_lm: true, beam_size: 2}"], "lm.order of 2"),
        (["task=ctc", "augment.room_dir=rooms"], "room_dir is of no use"),
        (["task=enhance", "train.average_last=2"], "cannot be averaged"),
    ],
)
def test_a_task_checks_the_config(settings, message):
    with pytest.raises(ChainlabError, match=message):
        load_config(assignments=settings)


def test_one_tasks_rules_do_not_bind_another():
    for settings in (["task=ctc", "decode.metric=uer"], ["task=enhance", "augment.room_dir=a"]):
        assert load_config(assignments=settings).task_rules.name in settings[0]


def test_a_model_for_a_newer_task_is_refused():
    with pytest.raises(ChainlabError, match=r"model: is a model for rnnt.*upgrade"):
        stored_task("rnnt", "model")
