"""The language model of a lang directory: from texts, or from an ARPA file."""
