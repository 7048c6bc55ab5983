"""Makes a new bundle from an old one and some words, text or speech, with no work directory."""
