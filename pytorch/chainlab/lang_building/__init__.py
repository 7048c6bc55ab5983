"""Builds a recipe's lexicon and language models from its corpus, its texts and its settings."""
