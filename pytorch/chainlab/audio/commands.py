"""Finds the commands in a `wav.scp`, before any of its audio is read."""

from pathlib import Path

from chainlab.audio.source import AudioSource
from chainlab.files.text import read_entries
from chainlab.files.trust import is_trusted, refusal


def check_audio_script(script: Path) -> None:
    """Refuse `script` if reading it would run a command, unless code is trusted.

    Our own conversions are done in process, so they count only if they wrap a command.
    """
    if is_trusted():
        return
    for line, entry in read_entries(script):
        if entry.endswith("|"):
            source = AudioSource.parse(entry.split(maxsplit=1)[-1])
            for location in (source.location, *(source.distortion or ())[:2]):
                if AudioSource(str(location)).is_command:
                    raise refusal(script, line, str(location))
