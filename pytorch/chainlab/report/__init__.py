"""What people read: the page on how a training went, and the files of an alignment."""
