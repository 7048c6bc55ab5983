"""LF-MMI training on Kaldi's chain egs."""
