"""Networks for CTC.

Each takes [sequences, frames, dim] and the sequences' lengths, and gives hidden frames with their
lengths. Padding is zeroed before whatever looks at its neighbours, so it changes no output.
"""
