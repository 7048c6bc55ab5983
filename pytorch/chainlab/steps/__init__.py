"""The Python half of each shell step, under the step's name. See `lib/command.py`."""
