"""Kaldi's notation for a value that changes over training, such as `0,0@0.2,0.5@0.5,0`."""

from itertools import pairwise


def parse_schedule(text: str) -> tuple[list[float], list[float]]:
    """The fractions of training at which the schedule bends, and its dropout rates there.

    The first entry holds at the start and the last at the end; those between are VALUE@FRACTION.
    """
    first, *rest = text.split(",")
    try:
        between = [tuple(map(float, entry.split("@"))) for entry in rest[:-1]]
        points = [(float(first), 0.0), *between, (float(rest[-1] if rest else first), 1.0)]
        values, fractions = [value for value, _ in points], [fraction for _, fraction in points]
    except ValueError:
        raise ValueError("expected START,VALUE@FRACTION,...,END, as in 0,0.3@0.5,0") from None
    if not all(earlier <= later for earlier, later in pairwise(fractions)):
        raise ValueError("the fractions after @ must rise from 0 to 1")
    if not all(0 <= value <= 0.5 for value in values):
        raise ValueError("dropout rates must lie between 0 and 0.5")
    return fractions, values
