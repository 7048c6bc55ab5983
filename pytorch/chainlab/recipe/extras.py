"""The libraries that only one task, or a pretrained encoder, needs."""

import subprocess
import sys
from importlib import invalidate_caches
from importlib.util import find_spec
from pathlib import Path

from chainlab.config.schema import Config
from chainlab.errors import require_extra
from chainlab.recipe.environment import ROOT


def provide_extras(config: Config) -> None:
    """Before the first stage. The checkout's own environment is ours to add to; others are not."""
    extras = {config.task: config.task_rules.extra_modules}
    if config.model.encoder:
        extras["encoder"] = ("transformers",)
    for extra, modules in extras.items():
        if not all(map(find_spec, modules)) and Path(sys.prefix).resolve() == ROOT / ".venv":
            subprocess.run([ROOT / "local/setup.sh", f"--{extra}"], check=False)
            invalidate_caches()
        require_extra(extra, *modules)
