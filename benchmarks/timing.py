"""Timing of rivals side by side, so that a busy or throttled machine slows them all alike."""

import statistics
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Timing:
    seconds: list[float]

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)

    def __str__(self) -> str:
        low, high = min(self.seconds), max(self.seconds)
        return f"{1e3 * self.median:9.1f} ms ({1e3 * low:.1f} to {1e3 * high:.1f})"


def time_in_turn(rivals: Mapping[str, Callable[[], object]], rounds: int) -> dict[str, Timing]:
    """Run each rival once a round, by the wall clock. Warm them up first."""
    timings = {name: Timing([]) for name in rivals}
    for _ in range(rounds):
        for name, run in rivals.items():
            start = time.perf_counter()
            run()
            timings[name].seconds.append(time.perf_counter() - start)
    return timings
