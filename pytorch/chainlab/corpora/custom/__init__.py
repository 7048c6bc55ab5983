"""The user's own corpus, in any of the layouts that docs/own-data.md lists."""
