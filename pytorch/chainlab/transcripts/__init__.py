"""Words with times, the recordings that they belong to, and their file formats."""
