"""Fetches pretrained encoders of the Whisper and wav2vec 2.0 families, and converts them."""
