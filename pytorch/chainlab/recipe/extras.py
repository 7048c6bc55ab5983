"""The libraries that only one task needs."""

import subprocess
import sys
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from chainlab.errors import require_extra
from chainlab.recipe.environment import ROOT
from chainlab.tasks.definition import TaskDefinition


def provide_extras(task: TaskDefinition) -> None:
    """Before the first stage. The checkout's own environment is ours to add to; others are not."""
    modules = task.extra_modules
    if not all(map(find_spec, modules)) and Path(sys.prefix).resolve() == ROOT / ".venv":
        subprocess.run([ROOT / "local/setup.sh", f"--{task.name}"], check=False)
        invalidate_caches()
    require_extra(task.name, *modules)
