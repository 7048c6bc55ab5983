"""Kaldi chain (LF-MMI) speech recognisers, trained with PyTorch."""
