"""The `triton` back end.

Each kernel gives a sequence to one thread block, which loops over the frames. Sequences never
interact, so a barrier within the block is the only synchronisation, and one launch does it all.
"""
