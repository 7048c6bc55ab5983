"""Tasks: what a batch is, what its loss is, and how the trained model is run."""
