"""What differs from one cluster to the next: the file that `--config` names."""

import difflib
import re
import shlex
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

import yaml

from chainlab.errors import InputError
from chainlab.files.yaml_files import read_yaml
from chainlab.jobs.array import Resources
from chainlab.jobs.cluster.scheduler import Scheduler

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Site:
    """In the three `*_options`, {} stands for the amount; None keeps the scheduler's usual form."""

    version: int = FORMAT_VERSION
    queue: str = ""
    gpu_queue: str = ""
    options: str = ""
    gpu_options: str | None = None
    mem_options: str | None = None
    threads_options: str | None = None
    file_delay: float = 90.0  # seconds that a file written on a node may take to appear here

    @classmethod
    def read(cls, path: Path) -> Self:
        """Read a flat YAML mapping. Every value is taken as it is written, so `no` is a queue."""
        values = {}
        for key, value in read_yaml(path):
            try:
                values[key.value] = _convert(key.value, value)
            except ValueError as error:
                raise InputError(path, str(error), line=key.start_mark.line + 1) from None
        return cls(**values)

    def submit_options(self, scheduler: Scheduler, resources: Resources) -> list[str]:
        """The arguments that ask `scheduler` for these resources at this site."""
        requests = {
            "queue": (None, (resources.gpus and self.gpu_queue) or self.queue),
            "gpu": (self.gpu_options, resources.gpus),
            "mem": (self.mem_options, resources.megabytes),
            "threads": (self.threads_options, resources.threads != 1 and resources.threads),
        }
        words = shlex.split(self.options)
        for kind, (own_form, amount) in requests.items():
            if amount:
                form = scheduler.requests[kind] if own_form is None else own_form
                words += [word.replace("{}", str(amount)) for word in shlex.split(form)]
        return words


def _convert(key: object, node: yaml.Node) -> Any:
    known = [field.name for field in fields(Site)]
    if key not in known:
        nearest = difflib.get_close_matches(str(key), known, n=1)
        cure = f"did you mean {nearest[0]}?" if nearest else f"the keys are {', '.join(known)}"
        raise ValueError(f"unknown key {key!r}; {cure}")
    if not isinstance(node, yaml.ScalarNode):
        raise ValueError(f"{key} takes one line of text, not a list or a mapping")
    text: str = node.value
    if key == "version":
        if text != str(FORMAT_VERSION):
            raise ValueError(f"this chainlab reads version {FORMAT_VERSION}, not {text}; upgrade")
        return FORMAT_VERSION
    if key == "file_delay":
        if not re.fullmatch(r"\d+(\.\d+)?", text):
            raise ValueError(f"file_delay is a number of seconds, such as 90, not {text!r}")
        return float(text)
    if re.search(r"\{\w+\}", text):
        raise ValueError(f"in {key}, write the amount as a bare {{}}")
    try:
        shlex.split(text)
    except ValueError:
        raise ValueError(f"{key} has a quotation mark or backslash that is left open") from None
    return text
