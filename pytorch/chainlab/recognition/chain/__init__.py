"""Running a chain model: its network, and the search of its graph."""
