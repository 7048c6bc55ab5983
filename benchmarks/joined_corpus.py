"""Save a corpus of clips as a podcaster has it: one M4A for each speaker, with an SRT beside it."""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pysubs2
from numpy.typing import NDArray

from chainlab.audio.reading import read_samples
from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.layouts import read_corpus

RATE = 16000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", type=Path)
    parser.add_argument("output", type=Path, help="a new directory")
    options = parser.parse_args()
    options.output.mkdir(parents=True)
    for name, utterances in read_corpus(options.clips)[1].sets.items():
        (options.output / name).mkdir()
        by_speaker = defaultdict(list)
        for utterance in utterances.values():
            by_speaker[utterance.speaker].append(utterance)
        for speaker, own in by_speaker.items():
            clips = [read_samples(source_of(each), RATE) for each in own]
            times = np.cumsum([0, *map(len, clips)]) * 1000 // RATE
            subtitles = pysubs2.SSAFile()
            for each, start, end in zip(own, times.tolist(), times[1:].tolist(), strict=False):
                subtitles.append(pysubs2.SSAEvent(start, end, " ".join(each.words).capitalize()))
            subtitles.save(str(options.output / name / f"{speaker}.srt"))
            write_compressed(options.output / name / f"{speaker}.m4a", "aac", clips)


def write_compressed(path: Path, codec: str, pieces: Iterable[NDArray[np.int16]]) -> None:
    with av.open(str(path), "w") as container:
        track = container.add_stream(codec, RATE, layout="mono", bit_rate=64000)
        assert isinstance(track, av.AudioStream)
        written = 0
        for piece in pieces:
            frame = av.AudioFrame.from_ndarray(piece[None], "s16", "mono")
            # Without times, the file would not record the encoder's delay.
            frame.rate, frame.time_base, frame.pts = RATE, Fraction(1, RATE), written
            written += len(piece)
            container.mux(track.encode(frame))
        container.mux(track.encode())


if __name__ == "__main__":
    main()
