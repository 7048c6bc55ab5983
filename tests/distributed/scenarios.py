"""What the ranks do in the tests of groups."""

import copy
import os
import signal
import time
from pathlib import Path

import psutil
import torch
from torch import nn

from chainlab.training.distributed import watchdog
from chainlab.training.distributed.sync_batch_norm import convert_batch_norm
from jobs.processes import wait_for


def collectives(group):
    strided = torch.full((2, 2), group.rank + 1.0)
    group.sum_(strided[:, 0])
    group.barrier()
    group.check_lock()
    return {
        "sum": strided[0].tolist(),
        "broadcast": group.broadcast_(torch.tensor([group.rank + 7])).item(),
        "share": group.share({"é": (group.rank, None)}),
        "gather": group.gather("x" * group.rank),
        "leader": group.is_leader,
    }


def listening_addresses(group):
    sockets = psutil.Process().net_connections()
    group.barrier()
    return {entry.laddr.ip for entry in sockets if entry.status == psutil.CONN_LISTEN}


def count_when_released(group):
    Path(f"joined.{group.rank}").touch()
    wait_for(Path("release").exists)
    return group.sum_(torch.ones(1)).item()


def last_rank_dies(group):
    _signal_last_rank(group, signal.SIGKILL)
    group.barrier()


def last_rank_freezes(group):
    _signal_last_rank(group, signal.SIGSTOP)
    group.barrier()


def last_rank_dies_while_the_rest_are_stuck(group):
    watchdog.GRACE_SECONDS = 0.2
    _signal_last_rank(group, signal.SIGKILL)
    time.sleep(600)


def leader_lingers(group):
    watchdog.GRACE_SECONDS = 0.0
    group.barrier()
    time.sleep(1 if group.is_leader else 0)
    return "done"


def _signal_last_rank(group, signum):
    group.barrier()
    if group.rank == group.world_size - 1:
        os.kill(os.getpid(), signum)


class ChannelsLast(nn.BatchNorm1d):
    def forward(self, values):
        return super().forward(values.transpose(1, 2)).transpose(1, 2)


def batch_norm_against_one_process(group):
    """Checks each kind of layer against torch's on the joined batch; returns how many passed."""
    cases = [
        (nn.BatchNorm1d(3), (3,), [4, 1]),
        (nn.BatchNorm1d(3, affine=False), (3, 5), [2, 3]),
        (nn.BatchNorm1d(3, momentum=None), (3, 5), [3, 0]),
        (nn.BatchNorm2d(3, track_running_stats=False), (3, 2, 4), [0, 2]),
        (nn.BatchNorm3d(3), (3, 2, 2, 2), [1, 2]),
        (ChannelsLast(3), (5, 3), [2, 1]),
    ]
    torch.manual_seed(0)
    for layer, shape, sizes in cases:
        whole = nn.Sequential(nn.Linear(shape[-1], shape[-1]), layer, nn.Tanh()).double()
        part = copy.deepcopy(whole)
        convert_batch_norm(part, group)
        for _ in range(2):
            inputs, weights = 3 * torch.randn(2, sum(sizes), *shape, dtype=torch.float64) + 1
            expected, output = whole(inputs), part(inputs.split(sizes)[group.rank])
            torch.testing.assert_close(output, expected.split(sizes)[group.rank])
            (expected * weights).sum().backward()
            (output * weights.split(sizes)[group.rank]).sum().backward()
        for ours, theirs in zip(part.parameters(), whole.parameters(), strict=True):
            torch.testing.assert_close(group.sum_(ours.grad), theirs.grad)
        torch.testing.assert_close(part.state_dict(), whole.state_dict())
        if group.is_leader:  # evaluation must not wait for other ranks
            torch.testing.assert_close(part.eval()(inputs), whole.eval()(inputs))
    return len(cases)


def batch_norm_in_low_precision(group):
    """The output's deviation where the mean dwarfs it, and the output's type for bfloat16."""
    layer = nn.BatchNorm1d(1)
    convert_batch_norm(layer, group)
    values = torch.tensor([[1e4 + 1], [1e4 - 1]])
    return layer(values).abs().mean().item(), layer(values.bfloat16()).dtype
