"""The Python of those shell steps that need any, under the step's name. See `lib/calling.py`."""
