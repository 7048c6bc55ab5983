"""Runs a chain bundle's front end and network: from samples to the scores of a search."""
