"""Checks that this machine can run chainlab, and says how to mend what it cannot."""
