"""Kaldi's files: data directories, archives, FSTs and egs."""
