"""Runs a bundle's networks."""
