"""Beam search in a decoding graph, and what is done with its lattices. The loops are Numba's.

A kernel allocates nothing and checks no bounds. Its caller checks the input, lends it arrays, and
calls again with larger ones if they fill up.
"""
