"""Copies of a bundle, changed for a test."""

import json
import shutil

from chainlab.bundle.manifest import write_manifest
from chainlab.bundling.network import write_network
from chainlab.training.checkpoint import load_checkpoint


def in_float(bundle, target):
    """With its network in float32, so that it computes just what torch does."""
    shutil.copytree(bundle, target)
    stored = load_checkpoint(bundle / "network.pt")
    manifest = json.loads((target / "bundle.json").read_text())
    write_manifest(target, **manifest | write_network(stored, target, trust_code=True))
    return target
