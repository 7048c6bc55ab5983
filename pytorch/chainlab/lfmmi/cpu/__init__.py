"""The `numba` back end."""
