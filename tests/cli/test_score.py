import shutil

from chainlab.files.archives import unpack
from chainlab.scoring.details import aligned
from chainlab.scoring.summary import errors_of_unknown_words
from prerequisites import ROOT
from speech import error_rate, learnt, parse_text


def test_a_data_directory_scores_as_its_transcription_does(chainlab, bundle, tiny_run):
    data = tiny_run / "data/train"
    expected = error_rate(learnt(tiny_run), parse_text(chainlab("transcribe", bundle, data).out))

    first, second, *rest = chainlab("score", bundle, data).out.splitlines()

    assert first.startswith(f"%WER {expected:.2f} [") and second.startswith("95% interval ")
    assert f"  {learnt(tiny_run)[0].speaker} {first}" in rest


def test_a_manifest_is_normalised_and_its_test_set_is_chosen(chainlab, bundle, tiny_run, tmp_path):
    clips = {" ".join(each.words): each.audio for each in learnt(tiny_run)}
    for name, said in {"a": "MESSAGE DELETED", "b": "FOLDER FIVE", "c": "GOODBYE"}.items():
        shutil.copy(clips[said], tmp_path / f"{name}.wav")
    (tmp_path / "d.wav").write_text("not audio")
    rows = 'path,text,speaker\na.wav,"Message, deleted!",Ann\nb.wav,Binder five.,Bo\n'
    (tmp_path / "test.csv").write_text(rows)
    (tmp_path / "train.csv").write_text("path,text,speaker\nc.wav,Goodbye,Cy\nd.wav,No,Cy\n")

    output = chainlab("score", bundle, tmp_path).out

    assert output.startswith("%WER 25.00 [ 1 / 4, 0 ins, 0 del, 1 sub ]\n")
    for part in ("Bo %WER 50.00", "1  BINDER -> FOLDER", "25.0% of the words, and caused 100.0%"):
        assert part in output
    whole = chainlab("score", bundle, tmp_path, "--split=all", status=1)
    assert "2 / 6, 0 ins, 1 del" in whole.out and "train.csv:3" in whole.err
    assert "no dev set" in chainlab("score", bundle, tmp_path, "--split=dev", status=1).err


def test_a_ctc_model_is_scored_in_its_own_case(chainlab, tmp_path):
    unpack(ROOT / "tests/compatibility/stored/2/files.tar.xz", tmp_path)
    model, corpus = tmp_path / "transformer/exp/ctc/model", tmp_path / "corpus"
    corpus.mkdir()
    audio = shutil.copy(tmp_path / "sample.wav", corpus)
    (heard,) = parse_text(chainlab("transcribe", model, audio).out).values()
    (corpus / "sample.txt").write_text(f"{' '.join(heard).upper()}!")

    output = chainlab("score", model, corpus).out

    assert output.startswith(f"%WER 0.00 [ 0 / {len(heard)},") and "Unknown" not in output


def test_an_unknown_word_is_blamed_for_the_insertions_beside_it_and_no_others():
    columns = aligned(["a", "b", "X", "c", "d", "e"], ["z", "a", "b", "p", "q", "c", "d", "y"])
    assert errors_of_unknown_words(columns, set("abcde")) == 2
