"""Stored models: checkpoints, and the bundles that hold all that recognition needs."""
