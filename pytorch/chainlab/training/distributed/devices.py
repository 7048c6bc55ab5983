"""Which GPU a rank takes."""

import logging
import socket
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from typing import NamedTuple

import torch

from chainlab.errors import ChainlabError

logger = logging.getLogger(__name__)


class Choice(NamedTuple):
    """A rank's device, in terms that ranks can compare. The CPU has no index and no UUID."""

    host: str
    index_on_host: int | None = None
    uuid: str | None = None


def visible_gpus() -> list[str]:
    """The UUIDs of the GPUs that CUDA_VISIBLE_DEVICES, if set, leaves to us."""
    count = torch.cuda.device_count() if torch.cuda.is_available() else 0
    return [str(torch.cuda.get_device_properties(index).uuid) for index in range(count)]


def choose_device(wanted: str, local_rank: int | None, reservations: ExitStack) -> Choice:
    """The local rank's GPU, or else the first that no other chainlab process has reserved.

    With too few GPUs, this picks one that is taken; `check_choices` then sees the whole picture.
    """
    host = socket.gethostname()
    gpus = [] if wanted == "cpu" else visible_gpus()
    if not gpus:
        return Choice(host)
    # Modulo, as a scheduler may show each rank no more than its own GPU.
    candidates = range(len(gpus)) if local_rank is None else [local_rank % len(gpus)]
    for index in candidates:
        if _reserve(gpus[index], reservations):
            return Choice(host, index, gpus[index])
    logger.warning(f"GPU {candidates[0]} of {host} is also in use by another chainlab process")
    return Choice(host, candidates[0], gpus[candidates[0]])


def check_choices(wanted: str, choices: Sequence[Choice]) -> None:
    """Raise unless all ranks, listed in order, are on the CPU or each has a GPU of its own."""
    lacking = [rank for rank, choice in enumerate(choices) if choice.uuid is None]
    if len(lacking) == len(choices) and wanted != "cuda":
        return
    if lacking:
        raise ChainlabError(
            f"rank {lacking[0]} finds no GPU on {choices[lacking[0]].host}. Ask the scheduler for "
            "one (--gpu 1 in train_cmd), check CUDA_VISIBLE_DEVICES, or set train.device=cpu."
        )
    for host, ranks in Counter(choice.host for choice in choices).items():
        gpus = len({choice.uuid for choice in choices if choice.host == host})
        if gpus < ranks:
            world_size = len({choice.uuid for choice in choices})
            raise ChainlabError(
                f"{ranks} ranks are on {host}, but have only {gpus} GPU(s) between them. Set "
                f"train.world_size={world_size}, and multiply train.accumulate by "
                f"{round(len(choices) / world_size)} for a step of about the same size."
            )


def _reserve(uuid: str, reservations: ExitStack) -> bool:
    """Take a host-wide lock. An abstract socket's name has no owner, and dies with its process."""
    lock = socket.socket(socket.AF_UNIX)
    try:
        lock.bind(f"\0chainlab-gpu-{uuid}")
    except OSError:
        lock.close()
        return False
    reservations.enter_context(lock)
    return True
