"""Time stage 0 on a corpus and on one ten times its size, and cuts against one whole decoding."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from chainlab.audio.cutting import cut
from chainlab.audio.reading import encode_wav, sample_blocks
from chainlab.audio.source import AudioSource
from chainlab.cli.parsing import positive_int
from joined_corpus import RATE, write_compressed

_CUTS, _CUT_SECONDS = 1000, 5
_CLIPS_OF_SPEAKER = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--utterances", type=positive_int, default=100_000)
    parser.add_argument("--minutes", type=positive_int, default=120)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        # First, since a child's peak memory starts from its parent's.
        for count in (options.utterances // 10, options.utterances):
            time_stage_0(Path(folder, str(count)), count)
        for name, codec in {"long.mp3": "mp3", "long.m4a": "aac"}.items():
            time_cuts(Path(folder, name), codec, options.minutes)


def time_cuts(path: Path, codec: str, minutes: int) -> None:
    generator = np.random.default_rng(0)
    minute = generator.normal(0, 3000, 60 * RATE).astype(np.int16)
    write_compressed(path, codec, [minute] * minutes)
    source, began = AudioSource.of_file(path), time.process_time()
    for _ in sample_blocks(source, RATE):
        pass
    decoded, worst = time.process_time(), 0
    starts = generator.integers(0, (60 * minutes - _CUT_SECONDS) * RATE, _CUTS)
    cuts = [np.array(cut(source, RATE, at / RATE, at / RATE + _CUT_SECONDS)) for at in starts]
    ratio = (time.process_time() - decoded) / (decoded - began)
    for at, piece in zip(starts, cuts, strict=True):
        expected = minute.take(range(at, at + 2000), mode="wrap").astype(float)
        lag = np.correlate(piece[:2000].astype(float), expected, "full").argmax() - 1999
        worst = max(worst, abs(int(lag)))
    print(
        f"{path.name}: {_CUTS} cuts take {ratio:.2f} times one decoding ({decoded - began:.1f} s); "
        f"the worst is out by {1000 * worst / RATE:.1f} ms"
    )


def time_stage_0(folder: Path, count: int) -> None:
    """With Windows' paths, which cost the most to find."""
    clip, rows = encode_wav(np.ones(RATE // 5, np.int16), RATE), ["path,text,speaker"]
    for number in range(count):
        speaker, name = divmod(number, _CLIPS_OF_SPEAKER)
        (folder / f"corpus/{speaker}").mkdir(parents=True, exist_ok=True)
        (folder / f"corpus/{speaker}/{name}.wav").write_bytes(clip)
        rows.append(f'C:\\corpus\\{speaker}\\{name}.wav,"Room {name}, as I said.",{speaker}')
    (folder / "corpus/list.csv").write_text("\n".join(rows))
    flags = "run --recipe custom --corpus-dir corpus --work-dir work --stop-stage 0"
    command = [sys.executable, "-m", "chainlab", *flags.split()]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("stage 0 failed")
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    print(f"stage 0, {count} utterances: {seconds:.0f} s, {megabytes:.0f} MB")


if __name__ == "__main__":
    main()
