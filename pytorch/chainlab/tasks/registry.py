"""All tasks, by name."""

from os import PathLike

from chainlab.errors import InputError
from chainlab.tasks.chain.definition import ChainDefinition
from chainlab.tasks.ctc.definition import CtcDefinition
from chainlab.tasks.definition import TaskDefinition
from chainlab.tasks.enhance.definition import EnhanceDefinition

TASKS: dict[str, TaskDefinition] = {
    task.name: task for task in (ChainDefinition(), CtcDefinition(), EnhanceDefinition())
}


def stored_task(name: object, source: str | PathLike[str]) -> TaskDefinition:
    """The task that the bundle or checkpoint `source` names."""
    if not (isinstance(name, str) and name in TASKS):
        raise InputError(source, f"is a model for {name}, a task that this chainlab lacks; upgrade")
    return TASKS[name]
