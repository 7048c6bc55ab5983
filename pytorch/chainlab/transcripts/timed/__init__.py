"""Transcripts with times: subtitles, Praat TextGrids and ELAN files."""
