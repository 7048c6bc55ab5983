"""From audio to words: the recogniser, its streams, and an engine for each kind of model."""
