"""Finds the commands that Kaldi's programs would run for a file, before they are given it."""

import re
from itertools import chain
from pathlib import Path

from chainlab.files.text import read_entries
from chainlab.files.trust import is_trusted, refusal

# Kaldi cuts a range such as [0:9] off an entry before it looks for the bar.
_PIPE = re.compile(r"\|\s*(\[.*\])?\s*(\0|$)")
_OPTION_WITH_A_TABLE = re.compile(r"[^#]*=[^#]*(ark|scp)[^#]*:")


def check_script(script: Path) -> None:
    """Refuse a table such as `feats.scp` if an entry is a command, unless code is trusted."""
    if is_trusted():
        return
    # Kaldi is given either our clean copy or the file itself, which it neither unpacks nor decodes.
    with script.open("rb") as file:
        raw_lines = enumerate((line.decode(errors="replace") for line in file), 1)
        entries = chain(read_entries(script), raw_lines)
        commands = [(line, entry) for line, entry in entries if _PIPE.search(entry)]
    for line, entry in commands:
        raise refusal(script, line, entry.strip().split(maxsplit=1)[-1])


def check_options(config: Path) -> None:
    """Refuse a file such as `mfcc.conf` if an option names a table, which may hold commands."""
    if is_trusted():
        return
    for line, entry in enumerate(config.read_bytes().decode(errors="replace").split("\n"), 1):
        if _OPTION_WITH_A_TABLE.match(entry):
            raise refusal(config, line, entry.strip())
