"""Subtitles from words with times: where text may break, the cues, and their files."""
