"""Corpora: fetching them, and making, checking, perturbing and splitting data directories."""
