"""Writes the networks of a bundle, from what training leaves or from an older bundle."""
