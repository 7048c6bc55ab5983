"""One checkpoint file: written whole or not at all, and read without running any of it."""

import io
import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch

from chainlab.errors import InputError
from chainlab.training.writing import write_whole

CHECKPOINT_VERSION = 1

Checkpoint = dict[str, Any]


class DamagedCheckpoint(InputError):
    """A file that is cut short or corrupt, where an older one may still serve."""


def save_checkpoint(path: Path, content: Checkpoint) -> None:
    # Through memory, because torch reports a full disk as an assertion of its own.
    serialised = io.BytesIO()
    torch.save({"version": CHECKPOINT_VERSION, **content}, serialised)
    write_whole(path, serialised.getbuffer())


def load_checkpoint(path: Path, *, verify: bool = True) -> Checkpoint:
    """Without `verify`, the tensors are neither read nor checked, which makes a look quick."""
    if not path.is_file():
        raise InputError(path, "there is no such checkpoint; check the path")
    try:
        with zipfile.ZipFile(path) as archive:
            for member in archive.namelist():  # reading one compares its checksum
                if verify or "/data/" not in member:
                    archive.read(member)
        content = torch.load(path, map_location="cpu", weights_only=True, mmap=not verify)
    except PermissionError:
        raise
    except pickle.UnpicklingError:
        problem = "is damaged, or holds more than tensors and plain data, and is not loaded"
        raise DamagedCheckpoint(path, problem) from None
    except Exception as error:  # corrupt bytes can trip any part of zipfile or of unpickling
        raise DamagedCheckpoint(path, f"is damaged, or is no checkpoint ({error})") from None
    if not (isinstance(content, dict) and {"version", "state_dict", "task"} <= content.keys()):
        raise InputError(path, "is not a chainlab checkpoint; name one that chainlab wrote")
    if content["version"] > CHECKPOINT_VERSION:
        problem = f"has format version {content['version']}, from a newer chainlab; upgrade"
        raise InputError(path, problem)
    return content
