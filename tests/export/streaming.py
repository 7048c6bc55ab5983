"""Exported models in the programs that they are for. Each gives the words by utterance."""

import json

import vosk

from chainlab.audio.reading import encode_wav, read_samples
from chainlab.audio.source import AudioSource
from chainlab.formats.data_dir import read_data_dir
from chainlab.formats.tables import read_table
from chainlab.jobs.kaldi_pipes import kaldi_pipe, run_kaldi

RATE = 16000  # twice the models', as a microphone may be


def stream_with_vosk(folder, data):
    model, results = vosk.Model(str(folder)), {}
    for key, samples in _audio(data).items():
        recognizer, parts = vosk.KaldiRecognizer(model, RATE), []
        for start in range(0, len(samples), RATE // 5):
            if recognizer.AcceptWaveform(samples[start : start + RATE // 5].tobytes()):
                parts.append(recognizer.Result())
        parts.append(recognizer.FinalResult())
        results[key] = " ".join(json.loads(part)["text"] for part in parts).split()
    return results


def stream_with_kaldi(folder, data):
    audio = _audio(data)
    (folder / "spk2utt").write_text("".join(f"{key} {key}\n" for key in audio))
    decoder = ["online2-wav-nnet3-latgen-faster", "--config=conf/online.conf", "final.mdl"]
    tables = ["graph/HCLG.fst", "ark:spk2utt", "ark:-", "ark:lattices"]
    with kaldi_pipe("to", decoder + tables, cwd=folder) as stream:
        for key, samples in audio.items():
            stream.write(f"{key} ".encode() + encode_wav(samples, RATE))
    return best_paths(folder)


def best_paths(folder):
    words = {number: word for word, number in read_table(folder / "graph/words.txt").items()}
    listing = run_kaldi(["lattice-best-path", "ark:lattices", "ark,t:-"], cwd=folder).decode()
    return {key: [words[n] for n in rest] for key, *rest in map(str.split, listing.splitlines())}


def _audio(data):
    audio = {}
    for each in read_data_dir(data):
        samples = read_samples(AudioSource.parse(each.audio), RATE)
        start, end = each.segment[1:] if each.segment else (0, len(samples))
        audio[each.id] = samples[round(start * RATE) : round(end * RATE)]
    return audio
