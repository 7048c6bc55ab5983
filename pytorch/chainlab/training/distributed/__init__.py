"""Training on several processes: starting them, bringing them together, and their collectives.

`placement` and `launcher` do not import torch, so a launcher costs neither its time nor its memory.
"""
