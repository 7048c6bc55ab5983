"""Lexicons, lang directories and language models."""
