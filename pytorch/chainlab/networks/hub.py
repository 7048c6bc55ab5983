"""Fetches a model's files from the Hugging Face hub, and no more of them than are needed."""

import json
import sys
from pathlib import Path

from chainlab.errors import ChainlabError

_WEIGHTS_BY_PREFERENCE = ("model.safetensors", "pytorch_model.bin")


def fetch_files(name: str, *files: str, revision: str | None = None) -> Path:
    """Return the folder with those of `files` that the model has. Its name is the revision."""
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils import disable_progress_bars

    if not sys.stderr.isatty():
        disable_progress_bars()
    try:
        return Path(snapshot_download(name, revision=revision, allow_patterns=[*files]))
    except Exception as error:  # the hub's client and its transport share no narrower base
        raise HubError(first_line(error)) from None


def fetch_weights(name: str, revision: str) -> list[Path]:
    """One file, or its shards. A model may also have other copies, as in another precision."""
    for whole in _WEIGHTS_BY_PREFERENCE:
        folder = fetch_files(name, whole, f"{whole}.index.json", revision=revision)
        if files := weights_in(folder):
            fetch_files(name, *(file.name for file in files), revision=revision)
            return files
    raise HubError(f"it has no {' or '.join(_WEIGHTS_BY_PREFERENCE)}")


def weights_in(folder: Path) -> list[Path]:
    """The file of weights that it has, or the shards that its index lists."""
    for whole in _WEIGHTS_BY_PREFERENCE:
        if (folder / whole).exists():
            return [folder / whole]
        if (index := folder / f"{whole}.index.json").exists():
            shards = json.loads(index.read_bytes())["weight_map"].values()
            return [folder / each for each in sorted(set(shards))]
    return []


class HubError(ChainlabError):
    """Why the hub did not give a model. The caller knows the cure."""


def first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:200] or type(error).__name__
