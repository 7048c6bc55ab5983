"""The training loop, and all around it that knows nothing of the task."""
