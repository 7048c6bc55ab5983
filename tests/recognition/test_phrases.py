"""Grammars and hotwords."""

import json
import random
import shutil
import tracemalloc

import numpy as np
import pytest

from chainlab import ChainlabError, Recognizer
from chainlab.bundle.opening import open_bundle
from chainlab.kaldi.tables import read_symbols
from chainlab.recognition.chain.decoder import LmDecoder
from chainlab.recognition.chain.grammar import GrammarDecoder
from chainlab.search.phrases import MAX_PHRASES, Phrases
from chainlab.search.vocabulary import Vocabulary
from speech import RATE, join_with_gaps, learnt, parse_text


def text_of(utterance):
    return " ".join(utterance.words)


@pytest.fixture(scope="module")
def model(bundle, tmp_path_factory):
    """It looks up new words in CMUdict. Its scores are flatter than a full-size network's."""
    model = shutil.copytree(bundle, tmp_path_factory.mktemp("phrases") / "model")
    manifest = json.loads((model / "bundle.json").read_text())
    manifest |= {"lexicon_source": "cmudict", "grammar_leniency": 2}
    (model / "bundle.json").write_text(json.dumps(manifest))
    return model


@pytest.fixture(scope="module")
def sentences(bundle, tiny_run):
    known = read_symbols(bundle / "lang/words.txt").keys()
    return [each for each in learnt(tiny_run) if len(each.words) > 2 and known >= {*each.words}]


def test_a_grammar_gives_its_phrases_and_no_others(model, sentences):
    phrases = [text_of(each) for each in sentences[::2]]
    recognizer = Recognizer.load(model, grammar=[f"{each.capitalize()}." for each in phrases])

    heard = [(text_of(each), recognizer.transcribe(each.audio).text) for each in sentences]

    assert np.mean([found == said for said, found in heard if said in phrases]) >= 0.8
    others = [found for said, found in heard if said not in phrases]
    assert len(others) > 8 and others.count("") >= 0.6 * len(others)
    assert {found for _, found in heard} <= {"", *phrases}


@pytest.mark.parametrize("kind", ["grammar", "hotwords"])
def test_one_long_line_takes_no_more_memory_than_many_short_ones(model, sentences, kind):
    words = random.Random(0).choices([word for each in sentences for word in each.words], k=3000)

    def peak_bytes(per_line):
        lines = [" ".join(words[at : at + per_line]) for at in range(0, len(words), per_line)]
        bundle = open_bundle(model)
        vocabulary, phrases = Vocabulary(bundle), Phrases(kind, None, dict(enumerate(lines)))
        spoken = vocabulary.speak(phrases)
        tracemalloc.start()
        try:
            if kind == "grammar":
                GrammarDecoder(bundle, phrases, vocabulary, 0.03)
            else:
                LmDecoder(bundle, spoken)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    Recognizer.load(model)  # the kernels are loaded once, and should not count
    assert peak_bytes(len(words)) < 1.5 * peak_bytes(30)


def test_commands_among_other_speech_are_found_and_timed(model, sentences):
    command, other = sentences[1], sentences[-1]
    samples, spans = join_with_gaps([other, command] * 5)
    recognizer = Recognizer.load(model, grammar=[text_of(command)])
    stream = recognizer.stream(sample_rate=RATE)
    streamed = [word for each in (*stream.accept(samples), stream.finish()) for word in each.words]

    assert len(samples) > 20 * RATE
    for words in (recognizer.transcribe(samples, RATE).words, streamed):
        assert [word.text for word in words] == [*command.words] * 5
        starts = [word.start for word in words[:: len(command.words)]]
        assert starts == pytest.approx([start for start, _ in spans[1::2]], abs=0.15)


def test_speech_that_only_begins_like_a_phrase_is_not_that_phrase(model, sentences):
    utterance = max(sentences, key=lambda each: len(each.words))
    grammar = [f"{text_of(utterance)} for more options", " ".join(utterance.words[:2])]
    assert Recognizer.load(model, grammar=grammar).transcribe(utterance.audio).text == ""


@pytest.mark.parametrize("has_word_boundaries", [True, False])
def test_a_hotword_that_the_model_never_saw_is_found_in_open_speech(
    model, tiny_run, tmp_path, has_word_boundaries
):
    """Its homophones are in the vocabulary, but unlikely in this order."""
    model = shutil.copytree(model, tmp_path / "model")
    if not has_word_boundaries:
        manifest = json.loads((model / "bundle.json").read_text())
        del manifest["files"]["lang/phones/word_boundary.int"]
        (model / "bundle.json").write_text(json.dumps(manifest))
        (model / "lang/phones/word_boundary.int").unlink()
    clips = {text_of(each): each for each in learnt(tiny_run)}
    said = ("PLEASE TRY AGAIN", "NEW", "WORK", "FOLDER FIVE")
    samples, _ = join_with_gaps([clips[each] for each in said])

    plain = Recognizer.load(model).transcribe(samples, RATE)
    favoured = Recognizer.load(model, hotwords=["Knew work", "zebra"]).transcribe(samples, RATE)

    assert plain.text == " ".join(said) and favoured.text == plain.text.replace("NEW", "KNEW")
    assert [each.start for each in favoured.words] == pytest.approx(
        [each.start for each in plain.words], abs=0.05
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("\n \r\n", ": is empty"),
        ("yes\n\n...\n", ":3: '...' has no words"),
        ("yes\r\nmess jiz\r\n", ":2: in 'mess jiz', this model cannot pronounce JIZ"),
        ("[unk]\n", ":1: .*unk"),
        ("yes\n" * (MAX_PHRASES + 1), ": has more than 10,000 phrases"),
    ],
    ids=["empty", "no words", "unknown", "a note", "too many"],
)
@pytest.mark.parametrize("kind", ["grammar", "hotwords"])
def test_a_bad_file_is_named_with_its_line(model, tmp_path, kind, content, message):
    (tmp_path / "phrases").write_text(content)
    with pytest.raises(ChainlabError, match=f"phrases{message}"):
        Recognizer.load(model, **{kind: tmp_path / "phrases"})


def test_a_bad_list_is_explained(model):
    with pytest.raises(ChainlabError, match=r"grammar\[1\]: in 'jiz'"):
        Recognizer.load(model, grammar=["yes", "jiz"])
    with pytest.raises(ValueError, match="a list of phrases"):
        Recognizer.load(model, hotwords="yes")
    with pytest.raises(ValueError, match="one of the two"):
        Recognizer.load(model, grammar=["yes"], hotwords=["no"])


def test_the_command_takes_a_file_as_windows_saves_it(chainlab, model, sentences, tmp_path):
    first, other = sentences[1], sentences[-1]
    (tmp_path / "g.txt").write_text(f"goodbye\r\n\r\n“{text_of(first).title()}!”", "utf-16")
    output = chainlab(
        "transcribe", model, first.audio, other.audio, "--grammar", tmp_path / "g.txt"
    )
    assert list(parse_text(output.out).values()) == [[*first.words], []]
