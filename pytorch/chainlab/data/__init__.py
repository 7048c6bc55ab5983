"""Data directories and egs: validating, splitting, perturbing and batching them."""
