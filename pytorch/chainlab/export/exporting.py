"""Writes a model in a format, whole or not at all."""

import tempfile
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from chainlab.bundle.manifest import BUNDLED_NETWORK, MANIFEST, Bundle, write_manifest
from chainlab.bundle.opening import find_bundle, open_bundle
from chainlab.errors import InputError, require_training
from chainlab.files.disk import explaining_full_disk
from chainlab.files.merging import move_into
from chainlab.lang.lm.symbols import has_subwords

Exporter = Callable[[Path, Bundle | None, Path], None]
"""Takes a checkpoint, the bundle that holds it if there is one, and the path to write."""

_USED_IF_FOUND = dict.fromkeys(
    ("vosk", "vosk-static"), ("am/global_cmvn.stats", "ivector/final.ie", "rescore/G.carpa")
)


def export(source: Path, format: str, target: Path) -> None:
    """Nothing is written to `target` until the export is whole. Other files there are kept."""
    write = partial(_copy, open_bundle(source)) if format == "bundle" else _writer(source, format)
    target.parent.mkdir(parents=True, exist_ok=True)
    same_disk = target if target.is_dir() else target.parent
    with (
        tempfile.TemporaryDirectory(dir=same_disk, prefix=".export-") as scratch,
        explaining_full_disk(same_disk),
    ):
        draft = Path(scratch, target.name).absolute()
        write(draft)
        _check_leftovers(format, draft, target)
        for weights in set(draft.parent.iterdir()) - {draft}:  # of a very large ONNX file
            if (beside := target.with_name(weights.name)).exists() and not target.exists():
                raise InputError(beside, "is where the export's weights are to go; move it away")
            move_into(weights, beside)
        move_into(draft, target, last=MANIFEST)


def _copy(bundle: Bundle, target: Path) -> None:
    """In today's format, and with all that the starter model fetches or builds on first use."""
    bundle.copy_files(target)
    write_manifest(target, **bundle.manifest)


def _writer(source: Path, format: str) -> Callable[[Path], None]:
    require_training(f"exporting to {format}")
    from chainlab.training.checkpoint import load_checkpoint
    from chainlab.training.directory import checkpoint_at

    bundle = open_bundle(source) if format.startswith("vosk") else find_bundle(source)
    checkpoint = bundle.file(BUNDLED_NETWORK) if bundle else checkpoint_at(source)
    task = load_checkpoint(checkpoint, verify=False)["task"]["name"]
    if format not in (exporters := _exporters().get(task, {})):
        formats = " or ".join(exporters) or "no format"
        raise InputError(source, f"is a model for {task}, which exports to {formats}")
    if bundle and format != "onnx" and has_subwords(bundle.path / "lang"):
        problem = "spells rare words in subword units, which Kaldi and Vosk would give as words"
        cure = "run from stage 1 with --set lm.subwords=0, which trains no network again"
        raise InputError(source, f"{problem}; {cure}")
    return partial(exporters[format], checkpoint, bundle)


def _exporters() -> Mapping[str, Mapping[str, Exporter]]:
    """By task, and then by format."""
    from chainlab.export import kaldi, onnx, vosk

    return {
        "chain": {
            "kaldi": kaldi.export,
            "vosk": vosk.export,
            "vosk-static": vosk.export_static,
            "onnx": onnx.export_chain,
        },
        "ctc": {"onnx": onnx.export_ctc},
    }


def _check_leftovers(format: str, draft: Path, target: Path) -> None:
    for name in _USED_IF_FOUND.get(format, ()):
        if (target / name).exists() and not (draft / name).exists():
            problem = "is from another model, and Vosk would use it with this one"
            raise InputError(target / name, f"{problem}; move it away, or choose another place")
