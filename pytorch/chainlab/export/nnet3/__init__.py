"""Translates a PyTorch network, ours or the user's, into nnet3.

The network is run once. Each tensor that comes from its input is shadowed by `Frames`, which says
how nnet3 would compute it; `rules` has a rule for each layer and operation that nnet3 shares.
"""
