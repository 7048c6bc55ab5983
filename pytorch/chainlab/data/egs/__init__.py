"""Kaldi's chain egs as minibatches: streamed in order, or drawn through an index."""

from chainlab.data.egs.batch import Batch
from chainlab.data.egs.indexed import EgsSet
from chainlab.data.egs.stream import read_egs

__all__ = ["Batch", "EgsSet", "read_egs"]
