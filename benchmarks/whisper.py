"""A model with an encoder beside faster-whisper: speed, memory, WER, and words heard in noise.

usage: OMP_NUM_THREADS=1 python benchmarks/whisper.py MODEL CORPUS NOISE_DIR

It needs `pip install faster-whisper`. Both recognise CORPUS's test set on one thread, each in a
process of its own, and both are scored after Whisper's English normaliser. faster-whisper runs the
same base model in int8, with greedy search and no timestamps, which is its fastest way.
"""

import argparse
import multiprocessing
import tempfile
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from chainlab.audio.distortion import Signal
from chainlab.audio.reading import find_audio, read_signal
from chainlab.audio.source import AudioSource
from chainlab.audio.waveforms import source_of
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.scoring.error_rate import count_errors

RATE, WHISPER = 16000, "openai/whisper-base"


def load_chainlab(model: str) -> Callable[[Signal], str]:
    import chainlab

    recognizer = chainlab.Recognizer.load(model, device="cpu")
    return lambda samples: recognizer.transcribe(samples, RATE).text


def load_whisper(model: str) -> Callable[[Signal], str]:
    from faster_whisper import WhisperModel

    whisper = WhisperModel(model, device="cpu", compute_type="int8", cpu_threads=1)
    options = {"language": "en", "beam_size": 1, "temperature": 0, "without_timestamps": True}
    return lambda samples: "".join(x.text for x in whisper.transcribe(samples, **options)[0])


def measure(
    load: Callable[[str], Callable[[Signal], str]], model: str, files: Sequence[Path]
) -> tuple[list[str], float, int]:
    """The texts, the processor time of all files but the last, and the peak memory in MB."""
    transcribe, texts = load(model), list[str]()
    began = time.process_time()
    for path in files:
        seconds = time.process_time() - began
        texts.append(transcribe(np.load(path)))
    # Unlike getrusage's, this peak does not start from the parent's.
    status = dict(line.split(":", 1) for line in Path("/proc/self/status").read_text().splitlines())
    return texts, seconds, int(status["VmHWM"].split()[0]) // 1024


def noise_and_silence(folder: Path) -> Signal:
    """Ten minutes: each clip, and then as long of digital silence or of faint hiss."""
    generator, parts = np.random.default_rng(0), list[Signal]()
    for number, path in enumerate(find_audio(folder)):
        clip = read_signal(AudioSource.of_file(path), RATE)
        parts += [clip, generator.normal(0, 0.002 * (number % 2), len(clip))]
    return np.resize(np.concatenate(parts), 600 * RATE).astype(np.float32)


def main() -> None:
    from ctranslate2.converters import TransformersConverter
    from transformers import WhisperTokenizer

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("noise_dir", type=Path)
    given = parser.parse_args()
    clips = list(read_corpus(given.corpus)[1].sets["test"].values())
    signals = [read_signal(source_of(clip), RATE) for clip in clips]
    normalise = WhisperTokenizer.from_pretrained(WHISPER).normalize
    said = {clip.id: normalise(" ".join(clip.words)).split() for clip in clips}
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"{number}.npy") for number in range(len(clips) + 1)]
        for path, samples in zip(
            files, [*signals, noise_and_silence(given.noise_dir)], strict=True
        ):
            np.save(path, samples)
        converter = TransformersConverter(WHISPER, copy_files=["tokenizer.json"])
        converted = converter.convert(f"{folder}/whisper", quantization="int8")
        for name, load, model in (
            ("chainlab", load_chainlab, given.model),
            ("faster-whisper", load_whisper, converted),
        ):
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                (*texts, in_noise), seconds, peak = pool.submit(
                    measure, load, model, files
                ).result()
            heard = {key: normalise(text).split() for key, text in zip(said, texts, strict=True)}
            speed = sum(map(len, signals)) / RATE / seconds
            print(f"{name}: {speed:.1f} times real time, {peak} MB, {count_errors(said, heard)}")
            print(f"  {len(in_noise.split())} word(s) in noise: {in_noise[:200]}", flush=True)


if __name__ == "__main__":
    main()
