"""Runs a trained enhancer."""
