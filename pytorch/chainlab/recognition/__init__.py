"""Using a bundle on audio: transcription and forced alignment."""
