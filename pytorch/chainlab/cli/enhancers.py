"""The enhancer that a command line names."""

from pathlib import Path

from chainlab.bundle.opening import open_bundle
from chainlab.enhancement.enhancer import Enhancer
from chainlab.errors import require_training


def load_enhancer(model: Path, device: str, clean_snr: float | None = None) -> Enhancer:
    """`model` is a bundle, or a checkpoint, which needs torch."""
    if not model.is_file():
        return Enhancer.of_bundle(open_bundle(model), device, clean_snr)
    require_training(f"{model} is no bundle, and running a checkpoint")
    from chainlab.tasks.enhance.conversion import checkpoint_enhancer

    return checkpoint_enhancer(model, device, clean_snr)
