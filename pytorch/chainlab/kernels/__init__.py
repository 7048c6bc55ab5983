"""What all Numba kernels share: how they are compiled, and the threads that run them."""
