"""Merging the ranks' running statistics."""

import torch
from torch import nn

from chainlab.training.distributed.group import Group
from chainlab.training.replica import Buffers
from chainlab.training.totals import Tally

CPU = torch.device("cpu")


class OneOfTwo(Group):
    def __init__(self, others_terms=0):
        super().__init__()
        self.world_size, self.others_terms = 2, others_terms

    def sum_(self, tensor):
        self.own_terms = tensor.clone()
        return tensor.add_(self.others_terms)


def merge(buffers, frames, others_terms=0):
    """Return what this rank adds to the sum."""
    tally, group = Tally([], CPU), OneOfTwo(others_terms)
    tally["weight"].add_(frames)
    assert buffers.merge(group, tally)
    buffers.accept()
    return group.own_terms


def test_merging_remembers_nothing_that_a_checkpoint_lacks():
    torch.manual_seed(0)
    ours, theirs = nn.BatchNorm1d(100), nn.BatchNorm1d(100)
    unbroken, others = Buffers(ours, CPU), Buffers(theirs, CPU)
    ours(torch.randn(3, 100))
    theirs(torch.randn(7, 100))
    merge(unbroken, 3, merge(others, 7))

    resumed = Buffers(ours, CPU)
    assert torch.equal(merge(unbroken, 5), merge(resumed, 5))
