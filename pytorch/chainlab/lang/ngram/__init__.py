"""N-gram models of large texts: counted, smoothed, mixed and pruned, an order at a time.

Words are numbers, and each order's n-grams are rows of a few arrays, so that all the work is
NumPy's.
"""
