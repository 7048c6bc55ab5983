"""A data directory through each decoder that a model can be used with."""

import json
import subprocess
from pathlib import Path

import vosk

from chainlab.audio.reading import encode_wav
from chainlab.data.waveforms import read_utterances
from chainlab.kaldi.pipes import kaldi_pipe, run_kaldi
from chainlab.kaldi.tables import read_table

RATE = 16000

Results = dict[str, list[str]]


def transcribe(model: Path, data: Path, *flags: str) -> Results:
    output = subprocess.check_output(["chainlab", "transcribe", model, data, *flags], text=True)
    return {key: words for key, *words in map(str.split, output.splitlines())}


def stream_with_vosk(folder: Path, data: Path) -> Results:
    vosk.SetLogLevel(-1)
    model, results = vosk.Model(str(folder)), {}
    for key, samples in dict(read_utterances(data, RATE)).items():
        recognizer, parts = vosk.KaldiRecognizer(model, RATE), []
        for start in range(0, len(samples), RATE // 5):
            if recognizer.AcceptWaveform(samples[start : start + RATE // 5].tobytes()):
                parts.append(recognizer.Result())
        parts.append(recognizer.FinalResult())
        results[key] = [word for part in parts for word in vosk_words(part)]
    return results


def vosk_words(result: str) -> list[str]:
    return [word for word in json.loads(result)["text"].split() if word not in ("[unk]", "<UNK>")]


def stream_with_kaldi(folder: Path, data: Path) -> Results:
    audio = dict(read_utterances(data, RATE))
    (folder / "spk2utt").write_text("".join(f"{key} {key}\n" for key in audio))
    decoder = ["online2-wav-nnet3-latgen-faster", "--config=conf/online.conf", "final.mdl"]
    tables = ["graph/HCLG.fst", "ark:spk2utt", "ark:-", "ark:lattices"]
    with kaldi_pipe("to", decoder + tables, cwd=folder) as stream:
        for key, samples in audio.items():
            stream.write(f"{key} ".encode() + encode_wav(samples, RATE))
    return best_paths(folder)


def best_paths(folder: Path) -> Results:
    words = {number: word for word, number in read_table(folder / "graph/words.txt").items()}
    listing = run_kaldi(["lattice-best-path", "ark:lattices", "ark,t:-"], cwd=folder).decode()
    return {key: [words[n] for n in rest] for key, *rest in map(str.split, listing.splitlines())}
