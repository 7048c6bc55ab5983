"""The `epoch-N-info` files: a `name: value` on each line. Reading them needs no torch."""

import math
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from chainlab.errors import InputError
from chainlab.files.text import read_entries
from chainlab.training.writing import write_whole

INFO_VERSION = 1
_EPOCH_INFO = re.compile(r"epoch-(\d+)(-interrupted)?-info")

Info = dict[str, str | int | float | None]


@dataclass(frozen=True)
class EpochSummary:
    epoch: int
    learning_rate: float
    objf: float
    validation_objf: float
    """NaN if the epoch was interrupted."""
    frames: float
    seconds: float
    step: int
    skipped_sequences: int
    skipped_steps: int


def best_of(history: Sequence[EpochSummary]) -> EpochSummary | None:
    """The epoch with the highest validation objective, or the latest if none has one."""
    scored = [summary for summary in history if not math.isnan(summary.validation_objf)]
    latest = history[-1] if history else None
    return max(scored, key=lambda summary: summary.validation_objf, default=latest)


def write_info(path: Path, model: Path, summary: EpochSummary, best: EpochSummary | None) -> None:
    fields = {
        "model_path": model,
        "epoch": summary.epoch,
        "learning rate": f"{summary.learning_rate:.10g}",
        "objf": summary.objf,
        "best objf": best.validation_objf if best else math.nan,
        "best epoch": best.epoch if best else -1,
        "validation objf": summary.validation_objf,
        "frames": round(summary.frames),
        "frames per second": round(summary.frames / summary.seconds) if summary.seconds else 0,
        "seconds": round(summary.seconds, 1),
        "step": summary.step,
        "skipped sequences": summary.skipped_sequences,
        "skipped steps": summary.skipped_steps,
        "version": INFO_VERSION,
    }
    write_whole(path, os.fsencode("".join(f"{name}: {value}\n" for name, value in fields.items())))


def read_info(path: Path) -> Info:
    """Names have `_` for spaces, and a number that is not finite is None."""
    info: Info = {}
    for number, line in read_entries(path):
        name, _, value = line.partition(": ")
        try:
            info[name.replace(" ", "_")] = value if name == "model_path" else _number(value)
        except ValueError:
            problem = "expected NAME: NUMBER. Delete the file; resuming writes an epoch's anew."
            raise InputError(path, problem, line=number) from None
    return info


def read_epochs(directory: Path) -> list[Info]:
    """Each epoch's info, in order: its interrupted one only if that has come further."""
    found = filter(None, (_EPOCH_INFO.fullmatch(path.name) for path in directory.iterdir()))
    infos = [(int(m[1]), read_info(directory / m[0]) | {"interrupted": bool(m[2])}) for m in found]
    infos.sort(key=lambda pair: (pair[0], pair[1].get("step") or 0, not pair[1]["interrupted"]))
    return list(dict(infos).values())


def read_training(directory: Path) -> list[Info]:
    """As `read_epochs`, for a directory that the user has named."""
    epochs = read_epochs(directory) if directory.is_dir() else []
    if not epochs and not any(directory.glob("log/train.*.log")):
        raise InputError(directory, "holds no training; name a directory such as exp/chain")
    return epochs


def _number(text: str) -> int | float | None:
    number = int(text) if text.lstrip("-").isdecimal() else float(text)
    return number if math.isfinite(number) else None
