"""Kaldi's chain egs as minibatches: streamed in order, or drawn through an index."""
