"""A model with subword units, which hears words that no text had. A letter is a tone."""

import json
import re
import shutil
from itertools import pairwise, product

import numpy as np
import pytest
import soundfile

from chainlab import Recognizer
from compatibility.tones import PITCHES, RATE
from jobs.processes import succeed
from prerequisites import ROOT

SETTINGS = """
lexicon: {source: graphemes}
features: {sample_rate: 8000, speeds: 1}
lm: {order: 2, subwords: 3}
gmm: {models: [mono], mono: {iterations: 8, gaussians: 40}}
tree: {leaves: 30}
egs: {chunk_widths: [60]}
model: {network: tdnnf, input: lda, hidden_dim: 32, bottleneck_dim: 16, prefinal_dim: 16,
        kernel_sizes: [3, 3], subsampling_factors: [3, 1]}
train: {epochs: 8, minibatch_size: 4, learning_rate: 0.01, warmup_steps: 0, average_last: 1}
decode: {checkpoint: last}
"""
NEW, LETTER, PAUSE = ["aeoa", "oeae"], 0.15, 0.3


def write_sentence(path, words):
    times, pause = np.arange(LETTER * RATE) / RATE, np.zeros(round(PAUSE * RATE))
    parts = [pause]
    for word in words:
        parts += [*(0.3 * np.sin(2 * np.pi * PITCHES[letter] * times) for letter in word), pause]
    samples = np.concatenate(parts)
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(list(path.name.encode())).normal(0, 0.003, len(samples))
    soundfile.write(path, samples + noise, RATE)
    path.with_suffix(".txt").write_text(" ".join(words))


@pytest.fixture(scope="module")
def run(made_once):
    def fill(folder):
        spellings = ("".join(x) for length in (2, 3, 4, 5) for x in product(PITCHES, repeat=length))
        words = [x for x in spellings if x not in NEW and all(a != b for a, b in pairwise(x))]
        generator = np.random.default_rng(0)
        for number in range(44):
            part = "dev" if number < 4 else "train"
            write_sentence(folder / f"corpus/{part}/{number}.wav", generator.choice(words, 3))
        write_sentence(folder / "corpus/test/new.wav", NEW)
        (folder / "settings.yaml").write_text(SETTINGS)
        flags = ("--corpus-dir=corpus", "--work-dir=work", "--config=settings.yaml", "--nj=1")
        succeed([ROOT / "run.sh", "--recipe=custom", *flags], seconds=600, cwd=folder)

    return made_once("subwords", fill)


def test_new_words_are_recognised_whole_with_their_times(run):
    chain, audio = run / "work/exp/chain", run / "corpus/test/new.wav"
    assert not set(NEW) & set((chain / "model/lang/words.txt").read_text().split())
    assert (chain / "decode_test/hyp.txt").read_text().split()[1:] == NEW

    recognizer = Recognizer.load(chain / "model")
    words = recognizer.transcribe(audio).words
    assert [word.text for word in words] == NEW
    edges = [edge for word in words for edge in (word.start, word.end)]
    assert edges == pytest.approx([0.3, 0.9, 1.2, 1.8], abs=0.13)
    assert all(0.2 < word.confidence <= 1 for word in words)

    stream, shown = recognizer.stream(RATE), []
    for piece in np.array_split(soundfile.read(audio, dtype="float32")[0], 20):
        stream.accept(piece)
        shown.append(stream.partial)
    assert NEW[0] in shown and "@" not in "".join(shown)


@pytest.mark.parametrize("kind", ["hotwords", "grammar"])
def test_phrases_are_of_whole_words(run, kind):
    recognizer = Recognizer.load(run / "work/exp/chain/model", **{kind: [" ".join(NEW), "ao"]})
    assert recognizer.transcribe(run / "corpus/test/new.wav").text.split() == NEW


def test_it_aligns_and_adapts_but_is_not_exported_to_vosk(chainlab, run, tmp_path):
    model, audio = run / "work/exp/chain/model", run / "corpus/test/new.wav"
    chainlab("align", model, audio, "--output-dir", tmp_path)
    assert (tmp_path / "new.words.ctm").read_text().split()[4::5] == NEW

    (tmp_path / "text").write_text("aeoa ea oe\n")
    chainlab("adapt", model, tmp_path / "adapted", "--text", tmp_path / "text")
    assert "aeoa" in (tmp_path / "adapted/lang/words.txt").read_text().split()
    assert Recognizer.load(tmp_path / "adapted").transcribe(audio).text.split() == NEW

    refusal = chainlab("export", "--format=vosk", model, tmp_path / "vosk", status=1).err
    assert "subword units" in refusal and "lm.subwords=0" in refusal


def test_a_neural_lm_is_tried_on_dev_and_takes_no_hotword_away(chainlab, run, tmp_path):
    shutil.copytree(run / "work", work := tmp_path / "work", symlinks=True)
    (text := tmp_path / "text").write_text("aeoa oeaeo\n" * 900 + "oe aea eo\n")
    flags = (f"--work-dir={work}", f"--set=lm.text={text}", "--set=lm.neural=auto", "--nj=1")
    printed = succeed([ROOT / "run.sh", *flags], seconds=300)
    assert re.search(r"a neural LM takes dev's WER from [\d.]+ to", printed)
    assert (work / "exp/chain/decode_test/wer").exists()

    model, audio = work / "exp/chain/model", run / "corpus/test/new.wav"
    shutil.copytree(work / "data/neural_lm", model / "neural_lm", dirs_exist_ok=True)

    def heard(weight, **options):
        manifest = json.loads((model / "bundle.json").read_text())
        manifest |= {"neural_lm": {"weight": weight}, "lattice_beam": 15, "lm_weight": 100}
        (model / "bundle.json").write_text(json.dumps(manifest))
        return Recognizer.load(model, **options).transcribe(audio).text.split()

    assert heard(-5) != heard(0) == heard(0.5)
    assert NEW[0] in heard(-5, hotwords=NEW[:1])

    chainlab("export", "--format=bundle", model, copy := tmp_path / "copy")
    assert Recognizer.load(copy).transcribe(audio).text.split() == heard(-5)
