"""The `triton` back end. Each kernel loops over the frames itself, so one launch does a pass."""
