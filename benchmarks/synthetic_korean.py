"""Have espeak-ng speak this system's Korean translations, into a LibriSpeech-style tree.

usage: python benchmarks/synthetic_korean.py FOLDER [SENTENCES]

No sentence occurs twice, even with other spacing. A tenth each go to dev and test.
"""

import gettext
import io
import random
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import soundfile
import soxr

from chainlab.files.text import write_lines

CATALOGUES = Path("/usr/share/locale/ko/LC_MESSAGES")
SENTENCE = re.compile(r"(?=.{12,36}$)[가-힣]+,?( [가-힣]+,?){2,}[.!?]?")
VOICES = ("m1", "m3", "m7", "f1", "f2", "f4")
RATE = 16000


def read_sentences() -> list[str]:
    found: dict[str, str] = {}
    for path in sorted(CATALOGUES.glob("*.mo")):
        if not path.name.startswith("iso"):  # lists of names
            with path.open("rb") as file:
                messages = vars(gettext.GNUTranslations(file))["_catalog"].values()
            lines = (line.strip() for message in messages for line in message.splitlines())
            found |= {
                re.sub("[^가-힣]", "", line): line for line in lines if SENTENCE.fullmatch(line)
            }
    return sorted(found.values())


def speak(folder: Path, sentences: list[str]) -> None:
    draw, listings = random.Random(0), defaultdict(list)
    for number, sentence in enumerate(sentences):
        part, speaker = {0: "test", 1: "dev"}.get(number % 10, "train"), draw.randrange(len(VOICES))
        manner = ["-s", str(draw.randint(140, 180)), "-p", str(draw.randint(35, 65))]
        command = ["espeak-ng", "-v", f"ko+{VOICES[speaker]}", *manner, "--stdout", sentence]
        samples, rate = soundfile.read(io.BytesIO(subprocess.check_output(command)))
        path = folder / part / str(speaker) / f"{speaker}_1_{number:05}.flac"
        path.parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(path, soxr.resample(samples, rate, RATE).clip(-1, 1), RATE)
        listings[path.with_name(f"{speaker}_1.trans.txt")].append(f"{path.stem} {sentence}")
    for path, lines in listings.items():
        write_lines(path, lines)


if __name__ == "__main__":
    sentences, wanted = read_sentences(), int(sys.argv[2]) if len(sys.argv) > 2 else 2500
    if len(sentences) < wanted:
        sys.exit(f"{CATALOGUES} has only {len(sentences)} sentences; install more translations")
    speak(Path(sys.argv[1]), random.Random(0).sample(sentences, wanted))
