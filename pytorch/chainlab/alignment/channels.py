"""Finds the channel of each speaker who has a microphone of their own."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from chainlab.audio.pauses import LEVELS_PER_SECOND, cut_at_pauses, levels
from chainlab.audio.tracks import open_audio
from chainlab.transcripts.recordings import Recording
from chainlab.transcripts.timed.cue import Cue

_MIN_LEAD_DB = 6
_RATE = 8000


def lines_by_channel(recording: Recording, cues: Mapping[int, Cue]) -> dict[int | None, list[int]]:
    """The lines that are to be aligned on each channel. None stands for their mixture."""
    speakers = defaultdict(list)
    for line, cue in cues.items():
        speakers[cue.speaker].append(line)
    if len(speakers) < 2 or recording.source.channel is not None:
        return {None: list(cues)}
    with open_audio(recording.source) as audio:
        channels = next((len(block.samples) for block in audio.blocks()), 1)
    if channels == 1:
        return {None: list(cues)}

    powers = np.stack([_powers(recording, channel) for channel in range(channels)])
    found: dict[int | None, list[int]] = defaultdict(list)
    for lines in speakers.values():
        spans = (
            slice(*(max(0, round(x * LEVELS_PER_SECOND)) for x in cues[line][:2])) for line in lines
        )
        heard = np.concatenate([powers[:, span] for span in spans], 1).sum(1)
        second, best = np.sort(heard)[-2:]
        found[int(heard.argmax()) if best > second * 10 ** (_MIN_LEAD_DB / 10) else None] += lines
    if len(speakers) == channels == 2 and len(found) == 2 and None in found:
        (taken,) = found.keys() - {None}  # one who speaks only over the other has the other side
        found[1 - int(taken or 0)] = found.pop(None)
    return {channel: sorted(lines) for channel, lines in found.items()}


def _powers(recording: Recording, channel: int) -> np.ndarray:
    blocks = replace(recording, source=recording.source.on_channel(channel)).blocks(_RATE)
    whole = np.concatenate([np.zeros(0), *(levels(x, _RATE) for x in cut_at_pauses(blocks, _RATE))])
    return 10 ** (whole / 10)
