"""The second pass: its parts on made-up words, and the starter model's on real speech."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch

from chainlab import Recognizer
from chainlab.bundle.opening import STARTER, open_bundle
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.recognition.chain.engine import ChainEngine
from chainlab.recognition.second_pass.comparison import Comparison, Dispute
from chainlab.recognition.second_pass.decoder import ROOT, TokenTree, log_softmax
from chainlab.recognition.second_pass.disputes import passages
from chainlab.recognition.second_pass.proposal import ProposedWord, Step, propose, proposed_words
from chainlab.recognition.second_pass.verdict import choose_words
from chainlab.recognition.second_pass.weights import Evidence, Weights
from chainlab.scoring.calibration import are_right
from chainlab.scoring.error_rate import count_errors
from chainlab.tasks.chain.second_pass_tuning import compare_passes, tune_weights
from chainlab.transcripts.words import Word, as_spoken

RATE = 16000
BY_THE_NETWORK = Weights(dispute=(1, *[0] * len(Evidence._fields)))


def written(text):
    """`$5=FIVE_DOLLARS` is a word that is not said as it is written."""
    pairs = (word.partition("=") for word in text.split())
    return [
        ProposedWord(word, range(0), (said or word.strip(",.?").upper()).split("_"))
        for word, _, said in pairs
    ]


def settled(heard, proposed, network_leads, favoured=()):
    heard, proposed = heard.split(), written(proposed)
    parts = list(passages(heard, proposed))
    disputes = {
        part: Dispute(
            tuple(heard[place].lower() for place in part.heard),
            None if lead is None else Evidence(lead, 0, 0, 0, 0, 0.5, 0.5, 0.5, 0.5),
        )
        for part, lead in zip([x for x in parts if not x.is_agreed], network_leads, strict=True)
    }
    found = Comparison([Word(each, 0, 1) for each in heard], proposed, parts, disputes, None)
    return " ".join(word.text for word in choose_words(found, BY_THE_NETWORK, favoured))


@pytest.mark.parametrize("seed", range(20))
def test_passages_cover_both_passes_in_order(seed):
    generator = np.random.default_rng(seed)
    heard = generator.choice(list("ABCD"), generator.integers(12)).tolist()
    kinds = ["a", "b,", "c.", "ab=A_B", "e"]
    proposed = written(" ".join(generator.choice(kinds, generator.integers(12))))
    parts = list(passages(heard, proposed))
    assert [n for part in parts for n in part.heard] == list(range(len(heard)))
    assert [n for part in parts for n in part.proposed] == list(range(len(proposed)))
    for part in parts:
        sides = (
            [heard[n] for n in part.heard],
            [x for n in part.proposed for x in proposed[n].spoken],
        )
        assert sides[0] == sides[1] or not part.is_agreed
    assert all(one.is_agreed or other.is_agreed for one, other in pairwise(parts))


@pytest.mark.parametrize(
    ("heard", "proposed", "leads", "expected"),
    [
        ("PAY FIVE DOLLARS NOW", "Pay $5=FIVE_DOLLARS now.", [], "Pay $5 now."),
        ("A CAT SAT ON IT", "A hat, sat in it.", [-1, 1], "A cat, sat in it."),
        ("GO ON", "Go on. Go on.", [None], "Go on."),
        ("IT IS", "It is so.", [-1], "It is."),
        ("WE WENT HOME THEN", "We went.", [-1], "We went home then."),
        ("YES HE DID", "Yes. She did.", [-1], "Yes. He did."),
        ("TALL MEN", "Uh, tall men.", [-1], "Tall men."),
    ],
)
def test_each_dispute_is_settled_alone_and_the_text_stays_written(heard, proposed, leads, expected):
    assert settled(heard, proposed, leads) == expected


@pytest.mark.parametrize(("lead", "expected"), [(5, "Ask siobhan."), (20, "Ask Shivon.")])
def test_a_favoured_word_wins_unless_it_was_plainly_not_said(lead, expected):
    assert settled("ASK SIOBHAN", "Ask Shivon.", [lead], {"SIOBHAN"}) == expected


@pytest.fixture(scope="module")
def engine():
    return ChainEngine(open_bundle(Path(STARTER)), "cpu")


@pytest.fixture(scope="module")
def clips(shared, engine):
    """Of Common Voice's dev: what was said, and the samples."""
    dev = sorted(read_corpus(shared / "corpora/common-voice")[1].sets["dev"].items())[::4]
    normalise = engine._vocabulary.normalise
    return [
        (normalise(" ".join(x.words)), soundfile.read(x.audio, dtype="float32")[0]) for _, x in dev
    ]


@pytest.fixture(scope="module")
def decoder(engine):
    return engine.second_pass.compare.decoder


def test_the_decoder_gives_what_transformers_does(engine, decoder, clips):
    import transformers

    samples = np.pad(clips[0][1], (0, 480_080 - len(clips[0][1])))
    frames = engine.acoustics.front_end.network(samples=samples[None])["frames"][0]
    tokens = [*decoder.shape.prompt, *decoder.encode(" Subsequently, his tenure spanned")]
    model = transformers.WhisperForConditionalGeneration.from_pretrained("openai/whisper-base")
    with torch.no_grad():
        heard = (torch.tensor(frames[None, :, -512:]),)
        logits = model(encoder_outputs=heard, decoder_input_ids=torch.tensor([tokens])).logits[0]
    ours = np.exp(log_softmax(decoder.listen(frames).logits([(ROOT, tokens)])))
    assert np.abs(ours - logits.softmax(1).numpy()).max() < 0.1


def test_a_branch_sees_only_its_ancestors(engine, decoder, clips):
    frames, prompt = engine.acoustics.frames(clips[0][1]), decoder.shape.prompt
    one, other = decoder.encode(" Subsequently his"), decoder.encode(" Cheese and pickles")
    tree = decoder.listen(frames)
    tree.logits([(ROOT, prompt)])
    together = tree.logits([(len(prompt) - 1, other), (len(prompt) - 1, one)])
    alone, after = (decoder.listen(frames).logits([(ROOT, prompt + x + one)]) for x in ([], other))
    together, alone, after = (np.exp(log_softmax(x[-len(one) :])) for x in (together, alone, after))
    assert np.abs(together - alone).sum() < np.abs(after - alone).sum() / 2


def test_a_draft_saves_steps_and_changes_next_to_nothing(engine, decoder, clips, monkeypatch):
    steps, logits, texts, counts = [], TokenTree.logits, ({}, {}), [0, 0]
    monkeypatch.setattr(TokenTree, "logits", lambda *x: steps.append(1) or logits(*x))
    for key, (said, samples) in enumerate(clips[:10]):
        frames = engine.acoustics.frames(samples)
        for kind, draft in enumerate((["xyzzy"] * 20, [word.lower() for word in said])):
            steps.clear()
            found = propose(decoder, decoder.listen(frames), draft, follows_draft=False)
            texts[kind][key] = decoder.decode([step.token for step in found]).split()
            counts[kind] += len(steps)
    assert counts[1] < 0.6 * counts[0]
    assert count_errors(*texts).rate < 15  # int8 rounds differently in a longer step


def test_written_words_keep_their_spoken_ones(engine, decoder):
    tokens = decoder.encode(" - Dr. Lee paid $3 million in 1984, didn't he?")
    logs = np.zeros(decoder.shape.end + 1)
    steps = [Step(token, 0, logs) for token in (*tokens, decoder.shape.end)]
    words = proposed_words(decoder, steps, engine._vocabulary.normalise)
    assert [(word.text, " ".join(word.spoken)) for word in words] == [
        *[("- Dr.", "DOCTOR"), ("Lee", "LEE"), ("paid", "PAID")],
        *[("$3 million", "THREE MILLION DOLLARS"), ("in", "IN"), ("1984,", "NINETEEN EIGHTY FOUR")],
        *[("didn't", "DIDN'T"), ("he?", "HE")],
    ]
    assert [n for word in words for n in word.steps] == list(range(len(tokens)))


def test_it_makes_fewer_errors_with_times_and_honest_confidences(clips):
    said, errors = {str(n): words for n, (words, _) in enumerate(clips)}, []
    for second_pass in (False, True):
        recognizer = Recognizer.load("english", second_pass=second_pass)
        found = {key: recognizer.transcribe(x[1], RATE) for key, x in zip(said, clips, strict=True)}
        heard = {key: [word.text for word in as_spoken(x.words)] for key, x in found.items()}
        errors.append(count_errors(said, heard).errors)
        assert all(each.text.isupper() != second_pass for each in found.values())
    assert errors[1] < 0.9 * errors[0]
    for each in found.values():
        times = [time for word in each.words for time in (word.start, word.end)]
        assert times == sorted(times) and times[-1] <= each.duration + 0.01
        assert all(word.end > word.start for word in each.words)
    marks = [mark for key in said for mark in are_right(said[key], heard[key])]
    confidences = np.array([x.confidence for each in found.values() for x in as_spoken(each.words)])
    assert abs(confidences.mean() - np.mean(marks)) < 0.06
    assert confidences[marks].mean() > confidences[np.logical_not(marks)].mean() + 0.2


def test_text_that_nobody_said_is_dropped(engine, decoder, clips, monkeypatch):
    samples = clips[1][1]
    (honest,) = engine.recognise([samples])

    def inventive(decoder, tree, draft):
        text = (
            " ".join(word.text for word in honest) + " Thanks for watching, and please subscribe!"
        )
        tokens = [*decoder.encode(f" {text}"), decoder.shape.end]
        prompt = decoder.shape.prompt
        rows = tree.text_logits([(ROOT, prompt + tokens[:-1])])[len(prompt) - 1 :]
        logs = log_softmax(rows)
        logs[np.arange(len(tokens)), tokens] = 0  # and it is quite sure
        return list(map(Step, tokens, range(len(prompt) - 1, len(tree)), logs))

    monkeypatch.setattr("chainlab.recognition.second_pass.comparison.propose", inventive)
    assert [word.spoken for word in engine.recognise([samples])[0]] == [x.spoken for x in honest]


def test_tuning_learns_to_distrust_a_decoder_that_is_wrong(engine, clips):
    frames = [engine.acoustics.frames(samples) for _, samples in clips]
    trials = list(compare_passes(engine, (((), each) for each in frames), threads=2))
    # With the first pass's words as the truth, every proposal that differs is an error.
    trials = [x._replace(said=[word.text for word in x.found.heard]) for x in trials] * 4
    tuned = tune_weights(engine.second_pass, trials)
    assert np.mean([a == b for a, b in zip(tuned.first_pass, tuned.both_passes, strict=True)]) > 0.9


def test_the_commands_have_it_unless_told_otherwise(chainlab, shared, tmp_path):
    clip = shared / "corpora/librispeech/dev"
    clip = next(iter(sorted(clip.rglob("*.opus"))))
    both = json.loads(chainlab("transcribe", "english", clip, "--format=json").out)
    first = json.loads(
        chainlab("transcribe", "english", clip, "--format=json", "--no-second-pass").out
    )
    assert first["text"].isupper() and "spoken" not in first["words"][0]
    assert both["text"][0].isupper() and not both["text"].isupper()
    assert all(word["spoken"][0].isupper() for word in both["words"])

    (tmp_path / "grammar.txt").write_text(first["text"].lower())
    heard = chainlab("transcribe", "english", clip, "--grammar", tmp_path / "grammar.txt").out
    assert heard.split()[1:] == first["text"].split()


def test_a_hotword_keeps_the_users_spelling(shared):
    clip = shared / "corpora/common-voice/dev.csv"
    row = next(line for line in clip.read_text().splitlines() if "Arbroath" in line)
    audio = clip.parent / row.split(",")[0]
    assert "Wishart" in Recognizer.load("english", hotwords=["Wishart"]).transcribe(audio).text
