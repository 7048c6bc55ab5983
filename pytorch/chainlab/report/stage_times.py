"""How long each stage of a work directory has worked, summed over all its runs."""

import json
from pathlib import Path

from chainlab.files.atomic import write_text
from chainlab.files.folders import STATE_DIR

_FILE = STATE_DIR / "times.json"
TIMES_VERSION = 1


def read_stage_times(work_dir: Path) -> dict[str, float]:
    """Seconds by the stage's title. They are only shown, so a damaged file counts as none."""
    try:
        stored = json.loads((work_dir / _FILE).read_bytes())["seconds"]
        return {title: float(stored[title]) for title in sorted(stored)}
    except (OSError, ValueError, KeyError, TypeError):
        return {}


def add_stage_time(work_dir: Path, title: str, seconds: float) -> None:
    times = read_stage_times(work_dir)
    times[title] = round(times.get(title, 0) + seconds, 1)
    write_text(work_dir / _FILE, json.dumps({"version": TIMES_VERSION, "seconds": times}, indent=1))
