"""Pretrained speech encoders as a front end: the Whisper and wav2vec 2.0 families."""
