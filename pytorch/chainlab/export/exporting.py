"""Chooses what to write for a model and a format."""

import tempfile
from pathlib import Path

import torch

from chainlab.bundle.checkpoint import load_checkpoint
from chainlab.bundle.manifest import BUNDLED_NETWORK, Bundle
from chainlab.errors import InputError
from chainlab.export import kaldi, onnx, vosk
from chainlab.inference.chain.acoustic_model import AcousticModel
from chainlab.training.directory import checkpoint_at


def export(source: Path, format: str, target: Path) -> None:
    """`target` appears whole or not at all."""
    bundle = Bundle.open(source) if format == "vosk" else Bundle.find(source)
    checkpoint = bundle.file(BUNDLED_NETWORK) if bundle else checkpoint_at(source)
    task = load_checkpoint(checkpoint, verify=False)["task"]["name"]
    if task != "chain" and (task, format) != ("ctc", "onnx"):
        problem = "chain models export to every format, and CTC models to onnx"
        raise InputError(source, f"is a model for {task}; {problem}")
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export-") as scratch:
        draft = Path(scratch, "draft").absolute()
        if task == "ctc":
            onnx.write_onnx(onnx.ctc_interface(checkpoint), draft)
        else:
            _export_chain(checkpoint, bundle, format, draft)
        draft.replace(target)


def _export_chain(checkpoint: Path, bundle: Bundle | None, format: str, target: Path) -> None:
    model = AcousticModel(checkpoint, torch.device("cpu"))
    if format == "onnx":
        onnx.write_onnx(onnx.chain_interface(model, bundle), target)
        return
    target.mkdir()
    if bundle:
        {"kaldi": kaldi, "vosk": vosk}[format].export_bundle(bundle, model, target)
    else:
        kaldi.export_network(model, checkpoint.parent, target)
