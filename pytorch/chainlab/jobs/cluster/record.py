"""The folder that stands for a submitted job, from before it is queued until it has ended."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from chainlab.errors import InputError
from chainlab.files.atomic import write_text
from chainlab.jobs.array import JobArray
from chainlab.jobs.location import Location

FORMAT_VERSION = 1
# Not beside the logs, which are deleted when an unfinished step is redone.
JOBS_FOLDER = Path(".chainlab/jobs")
LOCK_NAME = "dispatch"
DESCRIPTION = "job.json"


@dataclass(frozen=True)
class JobRecord:
    folder: Path
    scheduler: str
    array: JobArray
    is_copy: bool = False
    """Whether it came with a copy of the work directory, so that its job is the original's."""
    clusters: str | None = None

    @classmethod
    def new(cls, scheduler: str, array: JobArray, clusters: str | None = None) -> Self:
        """A record under the current directory, named after the log so that queues read well."""
        word = re.search(r"[A-Za-z]\w*", Path(array.log).name, re.ASCII)
        name = f"{word[0][:24] if word else 'job'}-{os.urandom(6).hex()}"
        return cls(JOBS_FOLDER / name, scheduler, array, clusters=clusters)

    @classmethod
    def read(cls, folder: Path) -> Self:
        path = folder / DESCRIPTION
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] == FORMAT_VERSION:
                location = stored.get("location")
                is_copy = bool(location) and Location(*location).is_elsewhere(folder)
                array, clusters = JobArray(**stored["array"]), stored.get("clusters")
                return cls(folder, stored["scheduler"], array, is_copy, clusters)
        except (ValueError, TypeError, KeyError):
            pass
        raise InputError(
            path,
            "damaged, or from a later chainlab. Cancel any job named "
            f"{folder.name} yourself, and delete the folder.",
        )

    @property
    def name(self) -> str:
        """The job's name in the scheduler's queue."""
        return self.folder.name

    def result(self, number: int) -> Path:
        return self.folder / f"receipt.{number}"

    def start_up_log(self, number: int | str) -> Path:
        """Takes what a node says before the task's own log is open, such as errors in path.sh."""
        return self.folder / f"start-up.{number}"

    def write(self) -> None:
        stored = {
            "version": FORMAT_VERSION,
            "scheduler": self.scheduler,
            "array": self.array._asdict(),
            "clusters": self.clusters,
            "location": Location.of(self.folder),
        }
        write_text(self.folder / DESCRIPTION, json.dumps(stored))

    def remove(self) -> None:
        """Forget the job. A task that starts after this finds no command to run."""
        (self.folder / DESCRIPTION).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)  # NFS keeps files that are still open
