"""Batch norm and its neighbours as single operations, for training in float32 on the CPU.

Import them late: recognition starts faster without Numba.
"""
