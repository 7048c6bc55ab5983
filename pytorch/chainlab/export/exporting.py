"""Has a model's task write it in a format."""

import tempfile
from pathlib import Path

from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.manifest import BUNDLED_NETWORK, Bundle
from chainlab.errors import InputError
from chainlab.tasks.registry import stored_task
from chainlab.training.directory import checkpoint_at


def export(source: Path, format: str, target: Path) -> None:
    """`target` appears whole or not at all."""
    bundle = Bundle.open(source) if format == "vosk" else Bundle.find(source)
    checkpoint = bundle.file(BUNDLED_NETWORK) if bundle else checkpoint_at(source)
    task = stored_task(load_checkpoint(checkpoint, verify=False)["task"]["name"], source)
    exporters = task.exporters()
    if format not in exporters:
        formats = " or ".join(exporters) or "no format"
        raise InputError(source, f"is a model for {task.name}, which exports to {formats}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export-") as scratch:
        draft = Path(scratch, "draft").absolute()
        exporters[format](checkpoint, bundle, draft)
        draft.replace(target)
