"""All that runs a trained model: transcription, alignment and enhancement."""
