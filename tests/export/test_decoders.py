"""An exported bundle, moved, recognises what `chainlab transcribe` does."""

import pytest

from benchmarks.streaming import best_paths, stream_with_kaldi, stream_with_vosk
from chainlab.kaldi.pipes import run_kaldi
from speech import error_rate, learnt, parse_text


def decode_with_kaldi(folder, data):
    (folder / "feats.scp").write_text((data.with_name("train_sp_hires") / "feats.scp").read_text())
    decoder = ["nnet3-latgen-faster", "--config=conf/decode.conf", "final.mdl", "graph/HCLG.fst"]
    run_kaldi([*decoder, "scp:feats.scp", "ark:lattices"], cwd=folder)
    return best_paths(folder)


@pytest.mark.parametrize(
    ("format", "decode"),
    [("vosk", stream_with_vosk), ("kaldi", stream_with_kaldi), ("kaldi", decode_with_kaldi)],
)
def test_within_a_few_errors_of_transcribe(chainlab, bundle, tiny_run, tmp_path, format, decode):
    data = tiny_run / "data/train"
    ours = error_rate(learnt(tiny_run), parse_text(chainlab("transcribe", bundle, data).out))

    chainlab("export", "--format", format, bundle, tmp_path / "first")

    theirs = error_rate(
        learnt(tiny_run), decode((tmp_path / "first").rename(tmp_path / "2 #"), data)
    )
    assert theirs == pytest.approx(ours, abs=1.5)


def test_vosk_needs_a_bundle(chainlab, tiny_run, tmp_path):
    command = ("export", "--format=vosk", tiny_run / "exp/chain/final.pt", tmp_path / "out")
    assert "no model bundle" in chainlab(*command, status=1).err
