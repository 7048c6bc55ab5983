"""One module for each data set, and for each layout of a user's own."""
