"""Connectionist temporal classification: no lexicon, no alignments."""
