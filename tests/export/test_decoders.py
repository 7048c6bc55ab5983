"""An exported bundle, moved, recognises what `chainlab transcribe` does."""

import json
import shutil
from itertools import groupby

import pytest
import soundfile
import vosk

from benchmarks.streaming import best_paths, stream_with_kaldi, stream_with_vosk
from chainlab.kaldi.pipes import run_kaldi
from speech import RATE, error_rate, learnt, parse_text


def decode_with_kaldi(folder, data):
    (folder / "feats.scp").write_text((data.with_name("train_sp_hires") / "feats.scp").read_text())
    decoder = ["nnet3-latgen-faster", "--config=conf/decode.conf", "final.mdl", "graph/HCLG.fst"]
    run_kaldi([*decoder, "scp:feats.scp", "ark:lattices"], cwd=folder)
    return best_paths(folder)


@pytest.mark.parametrize(
    ("format", "decode"),
    [
        ("vosk", stream_with_vosk),
        ("vosk-static", stream_with_vosk),
        ("kaldi", stream_with_kaldi),
        ("kaldi", decode_with_kaldi),
    ],
)
def test_within_a_few_errors_of_transcribe(chainlab, bundle, tiny_run, tmp_path, format, decode):
    data = tiny_run / "data/train"
    ours = error_rate(learnt(tiny_run), parse_text(chainlab("transcribe", bundle, data).out))

    chainlab("export", "--format", format, bundle, tmp_path / "first")

    theirs = error_rate(
        learnt(tiny_run), decode((tmp_path / "first").rename(tmp_path / "2 #"), data)
    )
    assert theirs == pytest.approx(ours, abs=1.5)


def test_vosk_obeys_a_grammar_at_run_time(chainlab, bundle, tiny_run, tmp_path):
    chainlab("export", "--format=vosk", bundle, tmp_path)
    model = vosk.Model(str(tmp_path))
    utterance = next(each for each in learnt(tiny_run) if each.words == ("MESSAGE", "DELETED"))

    def heard(*grammar):
        recognizer = vosk.KaldiRecognizer(model, RATE, *map(json.dumps, grammar))
        recognizer.SetWords(True)
        recognizer.AcceptWaveform(soundfile.read(utterance.audio, dtype="int16")[0].tobytes())
        return [word["word"] for word in json.loads(recognizer.FinalResult())["result"]]

    assert heard() == heard(["GOODBYE", "MESSAGE DELETED", "[unk]"]) == ["MESSAGE", "DELETED"]
    forced = heard(["GOODBYE", "MESSAGES DELETED"])  # Vosk's grammar lets a word repeat
    assert [word for word, _ in groupby(forced)] == ["MESSAGES", "DELETED"]


@pytest.mark.parametrize(
    ("format", "rescores", "scale", "lattice_beam"),
    [("vosk", True, 0.75, 2), ("vosk", False, 1, 2), ("vosk-static", True, 1, 4)],
)
def test_vosk_gets_narrow_beams_and_the_weight_that_suits_its_lm(
    chainlab, bundle, tmp_path, monkeypatch, format, rescores, scale, lattice_beam
):
    model = tmp_path / "model"
    if rescores:
        monkeypatch.setattr("chainlab.bundle.graphs.GRAPH_NGRAMS", 100)
        (tmp_path / "text").write_text("Goodbye messages.\n\n" * 20)
        chainlab("adapt", bundle, model, "--text", tmp_path / "text")
    else:
        shutil.copytree(bundle, model)
    manifest = json.loads((model / "bundle.json").read_text())
    manifest |= {"beam": 15, "first_pass": {"lm_weight": 12, "insertion_penalty": 0}}
    (model / "bundle.json").write_text(json.dumps(manifest))

    said = chainlab("export", "--format", format, model, tmp_path / "out").out

    lines = (tmp_path / "out/conf/model.conf").read_text().split()
    options = dict(line.split("=") for line in lines)
    found = [float(options[f"--{key}"]) for key in ("acoustic-scale", "beam", "lattice-beam")]
    assert found == [scale, 13, lattice_beam]
    assert ("rescoring LM is left out" in said) == (format == "vosk" and rescores)


def test_vosk_needs_a_bundle(chainlab, tiny_run, tmp_path):
    command = ("export", "--format=vosk", tiny_run / "exp/chain/final.pt", tmp_path / "out")
    assert "no model bundle" in chainlab(*command, status=1).err
