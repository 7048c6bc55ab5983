import itertools
import os
import random
import re
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import soundfile

from chainlab import Recognizer
from chainlab.acoustics.scores import Acoustics
from chainlab.adaptation.concatenation import score_copy
from chainlab.adaptation.fine_tuning import FineTuning
from chainlab.adaptation.language import Language
from chainlab.adaptation.screening import Screen
from chainlab.adaptation.speech import Speech
from chainlab.alignment.garbage_model import GarbageModel
from chainlab.bundle.checksums import checksums
from chainlab.bundle.lexicon import lexicon_lines
from chainlab.bundle.manifest import Bundle
from chainlab.bundle.opening import find_bundle, open_bundle
from chainlab.config.loading import load_config
from chainlab.files.text import write_lines
from chainlab.kaldi.tables import read_symbols, read_table, write_table
from chainlab.search.vocabulary import Vocabulary
from speech import error_rate, learnt


def lexicon_of(model):
    return {re.sub("_[BEIS]", "", line) for line in lexicon_lines(Bundle(model, {}))}


def errors(model, utterances):
    transcribe = Recognizer.load(model).transcribe
    return error_rate(utterances, {x.id: transcribe(x.audio).text.split() for x in utterances})


def test_a_new_word_that_the_text_favours_is_recognised(chainlab, bundle, tiny_run, tmp_path):
    before = checksums(bundle, [bundle])
    old = lexicon_of(bundle)
    new = {each.replace("MESSAGES", "MISSIVES") for each in old} - old
    typed = "\r\n".join([*new, "message"]).replace("MISSIVES", "Missives")
    (tmp_path / "words").write_text(typed, "utf-16")
    (tmp_path / "text").write_text("Missives.\n\n" * 20)
    output = tmp_path / "new $(model)"

    flags = ("--words", tmp_path / "words", "--text", tmp_path / "text")
    assert "1 word(s) are new" in chainlab("adapt", bundle, output, *flags).out

    clip = next(each for each in learnt(tiny_run) if each.words == ("MESSAGES",))
    assert Recognizer.load(output).transcribe(clip.audio).text == "MISSIVES"
    assert lexicon_of(output) == old | new
    assert read_symbols(bundle / "lang/phones.txt").items() <= (
        read_symbols(output / "lang/phones.txt").items()
    )
    assert checksums(bundle, [bundle]) == before and not list(output.glob(".*"))
    chainlab("export", "--format=vosk", output, tmp_path / "vosk")


def test_a_word_alone_leaves_the_rest_as_it_was_and_force_keeps_other_files(
    chainlab, bundle, tiny_run, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    Path("words").write_text("jiz JH IH Z\n")
    command = ("adapt", os.path.relpath(bundle), output := Path("new"), "--words", "words")
    chainlab(*command)
    (output / "lang/notes.txt").write_text("mine")

    assert "give --force" in chainlab(*command, status=1).err
    chainlab(*command, "--force")

    assert (output / "lang/notes.txt").read_text() == "mine"
    assert errors(output, learnt(tiny_run)) == pytest.approx(
        errors(bundle, learnt(tiny_run)), abs=2
    )


@pytest.fixture
def corpus(tiny_run, tmp_path):
    for name in ("text", "wav.scp"):
        tables = (read_table(tiny_run / "data" / part / name) for part in ("train", "dev", "test"))
        (tmp_path / "corpus").mkdir(exist_ok=True)
        write_table(tmp_path / "corpus" / name, {k: v for each in tables for k, v in each.items()})
    return tmp_path / "corpus"


def test_a_network_learns_from_speech_and_an_interrupted_run_goes_on(
    chainlab, tiny_run, corpus, tmp_path, monkeypatch
):
    model, output = tiny_run / "exp/chain/model", tmp_path / "new"
    command = ("adapt", model, output, "--corpus-dir", corpus, "--nj=1")
    command += ("--set", "train={epochs: 12, learning_rate: 0.01}")

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patched:
        patched.setattr(Language, "write", interrupt)
        assert "epoch 11" in chainlab(*command, status=130).out
    assert find_bundle(output) is None
    monkeypatch.setattr(FineTuning, "prepare", interrupt)
    said = chainlab(*command).out

    assert "epoch" not in said and re.search(r"before: %WER .*\nafter: +%WER", said)
    assert errors(output, learnt(tiny_run)) < 0.7 * errors(model, learnt(tiny_run))


@pytest.fixture
def sentences(tiny_run):
    """Each with other words, in an order in which neighbours have nothing in common."""
    distinct = list({x.words: x for x in learnt(tiny_run) if len(x.words) > 2}.values())
    return random.Random(0).sample(distinct, len(distinct))


def test_transcripts_of_other_clips_are_refused_and_the_old_output_stays(
    chainlab, bundle, sentences, tmp_path
):
    output = shutil.copytree(bundle, tmp_path / "output")
    before = checksums(output, [output])
    pairs = list(enumerate(itertools.pairwise(sentences)))
    (corpus := tmp_path / "corpus").mkdir()
    write_table(corpus / "wav.scp", {f"u{n}": str(own.audio) for n, (own, _) in pairs})
    write_table(corpus / "text", {f"u{n}": " ".join(other.words) for n, (_, other) in pairs})

    error = chainlab("adapt", bundle, output, "--corpus-dir", corpus, "--force", status=1).err

    assert "transcripts do not fit their audio" in error
    assert checksums(output, [output]) == before and not (output / ".adapting").exists()


def test_a_few_wrong_transcripts_are_left_out_and_counted(bundle, sentences, tmp_path):
    first, second, *rest = sentences
    swapped = [replace(first, words=second.words), replace(second, words=first.words)]
    model, said = open_bundle(bundle), []
    tuning = FineTuning(model, Vocabulary(model), load_config([], [], {}), tmp_path, 1)

    tuning.prepare(Speech(swapped + rest, [], [], []), said.append)

    assert said[-1].startswith(f"warning: 2 of {len(sentences)} transcripts do not fit")


def test_the_right_words_of_hard_speech_are_kept_and_others_are_not(bundle, sentences):
    model = open_bundle(bundle)
    acoustics = Acoustics(model, "cpu")
    hmms, texts = GarbageModel(model, acoustics.num_pdfs), [each.words for each in sentences]
    lexicon = Vocabulary(model).pronounce({word for words in texts for word in words})
    texts = [words for words in texts if lexicon.keys() >= {*words}]
    screen, clips = Screen(hmms, lexicon, texts), []
    for each in (each for each in sentences if each.words in texts):
        clips.append(score_copy(acoustics, hmms, soundfile.read(each.audio, dtype="float32")[0], 1))
        clips[-1].scores[:, -1] += 3  # in hard speech, garbage fits far better than the words

    assert not any(map(screen.agrees, texts, clips))
    assert np.mean(list(map(screen.passes, texts, clips))) > 0.9
    assert not any(map(screen.passes, texts[1:], clips))


def test_a_model_that_got_worse_is_said_to_have(chainlab, bundle, corpus, tmp_path):
    ruin = ("--set=train={epochs: 1, learning_rate: 3, warmup_steps: 0}", "--set=features.speeds=1")
    said = chainlab("adapt", bundle, tmp_path / "new", "--corpus-dir", corpus, *ruin).out
    assert "warning: the new model is worse" in said


@pytest.mark.parametrize(
    ("flag", "lines", "problem"),
    [
        ("--words", ["message", "", "jiz JH IH ZZ"], r"given:3: the phone 'ZZ' is not one of"),
        ("--words", ["message", "漢字"], r"given:2: found no pronunciation of '.'; write one"),
        ("--words", [""], "given: holds no words"),
        ("--text", ["\0"], "given: is a binary file"),
        ("--text", ["漢字 かな"], "100% of its words are left out"),
    ],
)
def test_bad_input_is_refused_before_anything_is_written(
    chainlab, bundle, tmp_path, flag, lines, problem
):
    write_lines(tmp_path / "given", lines)
    error = chainlab("adapt", bundle, tmp_path / "new", flag, tmp_path / "given", status=1).err
    assert re.search(problem, error) and not (tmp_path / "new").exists()


def test_the_model_is_never_the_output(chainlab, bundle, tmp_path):
    model = shutil.copytree(bundle, tmp_path / "model")
    (tmp_path / "link").symlink_to(model)
    for output in (tmp_path / "link", model / "lang"):
        flags = ("--words", __file__, "--force")
        assert "is the model itself" in chainlab("adapt", model, output, *flags, status=1).err


def test_a_model_with_a_rescoring_lm_adapts(chainlab, bundle, tiny_run, tmp_path, monkeypatch):
    monkeypatch.setattr("chainlab.bundle.graphs.GRAPH_NGRAMS", 100)
    (text := tmp_path / "text").write_text("Goodbye messages.\n\n" * 20)
    chainlab("adapt", bundle, tmp_path / "first", "--text", text)
    assert (tmp_path / "first/lm/rescoring.lm").exists()

    chainlab("adapt", tmp_path / "first", tmp_path / "second", "--text", text)

    clips = learnt(tiny_run)
    assert errors(tmp_path / "second", clips) < errors(bundle, clips) + 10
