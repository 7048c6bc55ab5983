"""Kaldi's chain egs as minibatches: streamed in order, or drawn through an index."""

from chainlab.egs.batch import Batch
from chainlab.egs.indexed import EgsSet
from chainlab.egs.stream import read_egs

__all__ = ["Batch", "EgsSet", "read_egs"]
