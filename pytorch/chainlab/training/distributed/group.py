"""The ranks of one training, and what they do together."""

import json
import os
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from datetime import timedelta
from pathlib import Path
from typing import Any, TypeVar, cast

import torch
import torch.distributed as dist

from chainlab.errors import ChainlabError
from chainlab.jobs.failures import FROZEN_RANK, PeerError
from chainlab.jobs.lock import DirectoryLock
from chainlab.training.distributed.addresses import interface_towards
from chainlab.training.distributed.devices import Choice, check_choices, choose_device
from chainlab.training.distributed.placement import Placement
from chainlab.training.distributed.rendezvous import LOCK_NAME, Rendezvous
from chainlab.training.distributed.watchdog import Watchdog

T = TypeVar("T")


class Group:
    """A group of one process, for which every collective is trivial.

    In a larger group, all ranks must make the same calls in the same order.
    """

    def __init__(self, lock: DirectoryLock | None = None) -> None:
        self.rank = 0
        self.world_size = 1
        self.device = torch.device("cpu")
        self._lock = lock

    @property
    def is_leader(self) -> bool:
        """Whether this is rank 0, which alone writes to the training's directory."""
        return self.rank == 0

    def sum_(self, tensor: torch.Tensor) -> torch.Tensor:
        """Overwrite `tensor` with its sum over all ranks, and return it."""
        return tensor

    def broadcast_(self, tensor: torch.Tensor) -> torch.Tensor:
        """Overwrite `tensor` with rank 0's, and return it."""
        return tensor

    def barrier(self) -> None:
        """Wait for all ranks."""
        self.sum_(torch.zeros(1))

    def share(self, value: T) -> T:
        """Rank 0's value, as it comes back from JSON: on every rank, tuples become lists."""
        return cast(T, self.gather(value if self.is_leader else None)[0])

    def gather(self, value: Any) -> list[Any]:
        """Every rank's JSON-able value, in the order of the ranks."""
        text = bytearray(json.dumps(value).encode())
        sizes = torch.zeros(self.world_size, dtype=torch.int64)
        sizes[self.rank] = len(text)
        texts = torch.zeros(int(self.sum_(sizes).sum()), dtype=torch.uint8)
        pieces = texts.split(sizes.tolist())
        pieces[self.rank].copy_(torch.frombuffer(text, dtype=torch.uint8))
        self.sum_(texts)
        return [json.loads(piece.numpy().tobytes()) for piece in pieces]

    def for_gradients(self) -> Any:
        """A process group for DDP alone, whose collectives then need no order among ours."""
        raise NotImplementedError("one process reduces no gradients")

    def explaining_peer_errors(self) -> AbstractContextManager[None]:
        return nullcontext()

    def check_lock(self) -> None:
        """Raise, in rank 0, if another training has taken the directory over."""
        if self._lock is not None:
            self._lock.check()

    def use_gpu(self, index: int) -> None:
        """Make this rank's GPU the current one. All ranks must call this, or none."""
        self.device = torch.device("cuda", index)
        torch.cuda.set_device(self.device)
        # It would compile its kernels anew for each length of utterance.
        torch.backends.cuda.enable_cudnn_sdp(False)


class _DistributedGroup(Group):
    """Several processes: CPU tensors travel over Gloo, CUDA tensors over NCCL."""

    def __init__(self, placement: Placement, lock: DirectoryLock | None, timeout: float) -> None:
        super().__init__(lock)
        self.rank = placement.rank
        self.world_size = placement.world_size
        self._timeout = timedelta(seconds=timeout)
        self._watchdog: Watchdog | None = None
        self._nccl: Any = None

    @contextmanager
    def connected(self, rendezvous: Rendezvous) -> Iterator[None]:
        # Left alone, Gloo listens wherever the host name resolves, which is often loopback.
        if interface := interface_towards(rendezvous.wait_for_all()):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", interface)
            os.environ.setdefault("NCCL_SOCKET_IFNAME", f"={interface}")  # "=": not as a prefix
        store, timeout = rendezvous.store, self._timeout
        store.set_timeout(timeout)
        with self.explaining_peer_errors():
            dist.init_process_group("gloo", None, timeout, self.world_size, self.rank, store)
            self._watchdog = Watchdog(dist.new_group(backend="gloo", timeout=timeout))
        failed = False
        try:
            yield
        except Exception:
            failed = True
            raise
        finally:
            self._watchdog.close(finished=not failed)
            # After a failure, this could wait for collectives that can never finish.
            if not failed:
                dist.destroy_process_group()

    def sum_(self, tensor: torch.Tensor) -> torch.Tensor:
        return self._collective(tensor, dist.all_reduce)

    def broadcast_(self, tensor: torch.Tensor) -> torch.Tensor:
        return self._collective(tensor, dist.broadcast, src=0)

    def use_gpu(self, index: int) -> None:
        super().use_gpu(index)
        self._nccl = dist.new_group(backend="nccl", timeout=self._timeout)
        try:
            self.sum_(torch.zeros(1, device=self.device)).item()
        except RuntimeError as error:
            raise ChainlabError(
                f"NCCL cannot connect the ranks' GPUs ({error}). A scheduler may hide each rank's "
                "GPU from the others: under Slurm, give --gpus-per-node in place of "
                "--gpus-per-task. Otherwise set NCCL_P2P_DISABLE=1 and NCCL_SHM_DISABLE=1."
            ) from error

    def for_gradients(self) -> Any:
        return dist.new_group(backend="nccl" if self._nccl else "gloo", timeout=self._timeout)

    def _collective(
        self, tensor: torch.Tensor, operation: Callable[..., object], **options: int
    ) -> torch.Tensor:
        dense = tensor.detach().contiguous()  # the back ends ignore strides
        with self.explaining_peer_errors():
            operation(dense, group=self._nccl if tensor.is_cuda else None, **options)
        if not tensor.is_contiguous():
            tensor.detach().copy_(dense)
        return tensor

    @contextmanager
    def explaining_peer_errors(self) -> Iterator[None]:
        """Explain an error that another rank caused. Gloo has no exception types to go by."""
        try:
            yield
        except RuntimeError as error:
            text = str(error).lower()
            if message := self._watchdog and self._watchdog.describe_failure():
                raise PeerError(message) from error
            if "timed out" in text or "timeout" in text:
                seconds = self._timeout.total_seconds()
                raise PeerError(f"timed out after {seconds:g} s. {FROZEN_RANK}.") from error
            if (
                isinstance(error, dist.DistNetworkError)
                or "by peer" in text
                or "broken pipe" in text
            ):
                raise PeerError("a rank has left the training; see the ranks' logs") from error
            raise


@contextmanager
def join_group(
    placement: Placement | None,
    directory: Path,
    device: str,
    timeout: float,
    join_timeout: float,
    cancelled: Callable[[], bool],
) -> Iterator[Group]:
    """Lock `directory`, meet the other ranks and take a device: "auto", "cpu" or "cuda".

    We wait `join_timeout` seconds for the ranks to start, and `timeout` for each collective. If
    `cancelled()` becomes true before all have come, KeyboardInterrupt is raised.
    """

    def check_cancelled() -> None:
        if cancelled():
            raise KeyboardInterrupt

    def take_lock(note: object = None) -> DirectoryLock:
        lock = DirectoryLock(directory, LOCK_NAME, note=note, while_waiting=check_cancelled)
        return stack.enter_context(lock)

    with ExitStack() as stack:
        if placement is None or placement.world_size == 1:
            group = Group(take_lock())
            local_rank = None
        else:
            rendezvous, lock = Rendezvous(placement, join_timeout, check_cancelled), None
            if placement.rank == 0:
                lock = take_lock(rendezvous.host())
            else:
                rendezvous.join(directory)
            group = _DistributedGroup(placement, lock, timeout)
            stack.enter_context(group.connected(rendezvous))
            local_rank = placement.local_rank

        choice = choose_device(device, local_rank, stack)
        check_choices(device, [Choice(*fields) for fields in group.gather(choice)])
        if choice.index_on_host is not None:
            group.use_gpu(choice.index_on_host)
        yield group
