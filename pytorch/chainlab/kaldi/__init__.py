"""Kaldi: finding its programs, piping them, and its file formats."""
