"""Has a model's task write it in a format."""

import tempfile
from pathlib import Path

from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.manifest import BUNDLED_NETWORK, Bundle
from chainlab.errors import InputError
from chainlab.files.disk import explaining_full_disk
from chainlab.files.merging import move_into
from chainlab.tasks.registry import stored_task
from chainlab.training.directory import checkpoint_at

_USED_IF_FOUND = dict.fromkeys(
    ("vosk", "vosk-static"), ("am/global_cmvn.stats", "ivector/final.ie", "rescore/G.carpa")
)


def export(source: Path, format: str, target: Path) -> None:
    """Nothing is written to `target` until the export is whole. Other files there are kept."""
    bundle = Bundle.open(source) if format.startswith("vosk") else Bundle.find(source)
    checkpoint = bundle.file(BUNDLED_NETWORK) if bundle else checkpoint_at(source)
    task = stored_task(load_checkpoint(checkpoint, verify=False)["task"]["name"], source)
    exporters = task.exporters()
    if format not in exporters:
        formats = " or ".join(exporters) or "no format"
        raise InputError(source, f"is a model for {task.name}, which exports to {formats}")
    target.parent.mkdir(parents=True, exist_ok=True)
    same_disk = target if target.is_dir() else target.parent
    with (
        tempfile.TemporaryDirectory(dir=same_disk, prefix=".export-") as scratch,
        explaining_full_disk(same_disk),
    ):
        draft = Path(scratch, "draft").absolute()
        exporters[format](checkpoint, bundle, draft)
        _check_leftovers(format, draft, target)
        move_into(draft, target)


def _check_leftovers(format: str, draft: Path, target: Path) -> None:
    for name in _USED_IF_FOUND.get(format, ()):
        if (target / name).exists() and not (draft / name).exists():
            problem = "is from another model, and Vosk would use it with this one"
            raise InputError(target / name, f"{problem}; move it away, or choose another place")
