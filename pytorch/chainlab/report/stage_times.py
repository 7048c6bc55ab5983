"""How long each stage of an experiment has worked, summed over all its runs."""

import json
from pathlib import Path

from chainlab.files.atomic import write_text

TIMES_VERSION = 1


def read_stage_times(path: Path) -> dict[str, float]:
    """Seconds by the stage's title. They are only shown, so a damaged file counts as none."""
    try:
        stored = json.loads(path.read_bytes())["seconds"]
        return {title: float(stored[title]) for title in sorted(stored)}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def add_stage_time(path: Path, title: str, seconds: float) -> None:
    times = read_stage_times(path)
    times[title] = round(times.get(title, 0) + seconds, 1)
    write_text(path, json.dumps({"version": TIMES_VERSION, "seconds": times}, indent=1))
