"""Chooses what to write for a model and a format."""

import tempfile
from pathlib import Path

import torch

from chainlab.errors import InputError
from chainlab.export import kaldi, onnx, vosk
from chainlab.formats.bundle import Bundle
from chainlab.tasks.chain.acoustic_model import AcousticModel


def export(source: Path, format: str, target: Path) -> None:
    """`target` appears whole or not at all."""
    bundle = Bundle.open(source) if format == "vosk" else Bundle.find(source)
    if bundle and bundle["task"] != "chain":
        raise InputError(source, f"is a model for {bundle['task']}, which has no {format} form")
    model = AcousticModel(bundle.path if bundle else source, torch.device("cpu"))
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".export-") as scratch:
        draft = Path(scratch, "draft").absolute()
        if format == "onnx":
            onnx.write_onnx(onnx.chain_interface(model, bundle), draft)
        else:
            draft.mkdir()
            if bundle:
                {"kaldi": kaldi, "vosk": vosk}[format].export_bundle(bundle, model, draft)
            else:
                kaldi.export_network(model, source if source.is_dir() else source.parent, draft)
        draft.replace(target)
