"""One run over a corpus with every awkwardness at once, and with every option switched on."""

import io
import os
import re
import unicodedata

import numpy as np
import pytest
import soundfile
import soxr
import torch

from benchmarks.streaming import stream_with_kaldi, stream_with_vosk
from chainlab.acoustics.scores import Acoustics
from chainlab.bundle.front_end import read_front_end
from chainlab.bundle.opening import open_bundle
from chainlab.data.waveforms import read_utterances
from chainlab.features.cmvn import normalised
from chainlab.features.ivector_extractor import IvectorStream
from chainlab.files.text import write_lines
from chainlab.files.trust import TRUST_VARIABLE
from chainlab.kaldi.archive import read_matrices
from chainlab.kaldi.data_dir import Utterance, read_data_dir, write_data_dir
from chainlab.kaldi.tables import read_table
from chainlab.lang.lexicon import read_lexicon
from chainlab.recognition.chain.engine import ChainEngine
from chainlab.tasks.chain.acoustic_model import AcousticModel, Features
from chainlab.tasks.chain.stored_features import stored_utterances
from chainlab.training.checkpoint import load_checkpoint
from chainlab.training.info import read_epochs
from jobs.processes import CHAINLAB, succeed
from speech import parse_text
from tiny import recipe_command, set_flags

# Speakers 1, 13 and 134: their utterances' ids sort in the opposite order.
SPEAKERS = ("1", "13", "134")
FORMATS = [("wav", "PCM_24", 48000), ("flac", "PCM_16", 44100), ("ogg", "VORBIS", 8000)]
RESPELLED = {"MESSAGE": "MESSAGÉ", "PRESS": "押す", "YOUR": "당신의"}


def write_kaldi_corpus(folder, source):
    """50 utterances that can be used, some cut from one recording, and one that is missing."""
    utterances = read_data_dir(source / "train")[:50]
    tables = {name: [] for name in ("text", "wav.scp", "segments", "utt2spk")}
    joined = []
    for number, utterance in enumerate([*utterances, utterances[0]]):
        speaker, samples = SPEAKERS[number % 3], soundfile.read(utterance.audio)[0]
        key, start, recording = f"{speaker}_{number}", 0, f"r{number}"
        suffix, subtype, rate = FORMATS[number // 3 % 3]
        path = folder / f"it's {number}; $(touch ran).{suffix}"
        if number < 9:
            start, recording = sum(map(len, joined)) / 8000, "long"
            joined.append(samples)
        else:
            tables["wav.scp"].append(f"{recording} {path}")
        if 9 <= number < 50:
            stereo = np.tile(soxr.resample(samples, 8000, rate)[:, None], 2).clip(-1, 1)
            soundfile.write(path, stereo, rate, subtype)
        words = " ".join(RESPELLED.get(word, word) for word in utterance.words)
        tables["text"].append(f"{key}\t“{words.capitalize()}”; $ `.\r")
        tables["segments"].append(f"{key} {recording} {start} {start + len(samples) / 8000}")
        tables["utt2spk"].append(f"{key} {speaker}")
    soundfile.write(folder / "long.wav", np.concatenate(joined), 8000)
    tables["wav.scp"].append("long cat long.wav |")
    for name, lines in tables.items():
        write_lines(folder / name, lines)
    entries = read_lexicon(source / "lexicon.txt")
    lines = (" ".join([RESPELLED.get(word, word), *phones]) for word, phones in entries)
    write_lines(folder / "lexicon", (unicodedata.normalize("NFD", line) for line in lines))


@pytest.fixture(scope="module")
def outcome(tiny_run, tmp_path_factory):
    top = tmp_path_factory.mktemp("own")
    corpus, work_dir = top / "my corpus", top / "work"
    for folder in (corpus, top / "noise"):
        folder.mkdir()
    write_kaldi_corpus(corpus, tiny_run / "data/local/corpus")
    soundfile.write(top / "noise/hiss.flac", np.random.default_rng(0).normal(0, 0.1, 9000), 22050)
    # It allows one word only, so its effect is plain.
    # All other words share what <UNK> has. At -99 it would count as absent.
    unigrams = ["-99 <s>", "-0.3 </s>", "-0.3 MESSAGÉ", "-98.9 <UNK>", "-1 UNHEARD"]
    write_lines(top / "lm", ["\\data\\", "ngram 1=5", "\\1-grams:", *unigrams, "\\end\\"])
    flags = set_flags(
        *(f"lexicon.file={corpus}/lexicon", f"lm.rescoring_arpa={top}/lm", "features.speeds=1"),
        *(f"augment.noise_dir={top}/noise", "augment.reverb_share=0.3"),
        *("gmm.models=mono,sat", "gmm.sat={iterations: 2, leaves: 60, gaussians: 200}"),
        *("ivectors={dim: 8, gaussians: 8}", "spec_augment.band_masks=1", "features.cmvn=speaker"),
        *("model={network: cnn_tdnnf, conv_channels: [4], input: batch_norm}", "train.epochs=3"),
        *("train={average_last: 2, warmup_steps: 3}", "decode.checkpoint=averaged"),
        "egs.chunk_widths=[90, 78]",
    )
    command = recipe_command(
        corpus, work_dir, "--recipe", "custom", "--trust-code", "--nj", "4", *flags
    )
    before = {path: path.read_bytes() for path in corpus.iterdir()}
    screen = succeed(command, seconds=900, env=os.environ | {"LC_ALL": "C"})
    assert {path: path.read_bytes() for path in corpus.iterdir()} == before
    return work_dir, screen


def test_stage_0_says_what_it_found(outcome):
    _, screen = outcome
    assert "split off dev and test by recording, as speakers are few" in screen
    assert re.search(r"data/train: \d+ utterances, .* min, 3 speaker\(s\), 8, 44.1, 48 kHz", screen)
    assert re.search(
        r"skipped 1, .*\n.* unreadable audio: .*my corpus/wav.scp:42: .* cannot be opened", screen
    )
    assert re.search(r"dev: [\d.]+% of the words are not in the lexicon", screen)
    assert re.search(r"warning: \d+ of \d+ utterances are shorter than the shortest chunk", screen)


def test_text_is_normalised_and_stays_text(outcome):
    work_dir, _ = outcome
    words = set(" ".join(read_table(work_dir / "data/train/text").values()).split())
    assert (
        set(RESPELLED.values())
        <= words
        <= {*read_table(work_dir / "data/lang/words.txt"), "RERECORD", "UNDELETE", "UNDELETED"}
    )
    assert not list(work_dir.parent.rglob("ran"))


def test_results_carry_the_users_ids(outcome):
    work_dir, _ = outcome
    decoded = work_dir / "exp/chain/decode_test"
    assert read_table(decoded / "hyp.txt").keys() == read_table(work_dir / "data/test/text").keys()
    assert all(re.fullmatch(r"1(34?)?_\d+", key) for key in read_table(decoded / "hyp.txt"))
    assert set(read_table(decoded / "scoring_kaldi/wer_details/per_spk")) <= set(SPEAKERS)
    assert "no lattice" not in outcome[1]
    assert all(epoch["validation_objf"] for epoch in read_epochs(work_dir / "exp/chain"))


def test_the_rescoring_lm_replaces_the_graphs(outcome):
    command = ". ./path.sh; gunzip -c exp/chain/decode_*/lat.*.gz | lattice-to-nbest ark:- ark:- |"
    command += " nbest-to-linear ark:- ark:/dev/null ark,t:words ark,t:costs"
    succeed(["bash", "-c", command], cwd=outcome[0])
    allowed = read_table(outcome[0] / "data/lang_test/words.txt")["MESSAGÉ"]
    words, costs = (read_table(outcome[0] / name) for name in ("words", "costs"))
    forbidden = {key for key in words if set(words[key].split()) - {allowed}}
    assert forbidden == {key for key in costs if float(costs[key]) > 99 * np.log(10)}
    assert words


def test_the_bundle_has_the_averaged_network_the_extractor_and_the_large_lm(outcome):
    chain = outcome[0] / "exp/chain"
    network, averaged = (
        load_checkpoint(chain / name) for name in ("model/network.pt", "averaged.pt")
    )
    assert network["task"]["network"]["ivector_dim"] == 8 and network["objf"] == averaged["objf"]
    assert (chain / "model/ivector/final.ie").exists()
    assert (chain / "model/lm/rescoring.lm").exists()


def test_the_bundle_transcribes_and_streams_with_all_these_options(outcome, chainlab, tmp_path):
    """With i-vectors, speaker CMVN, convolutions and the large LM."""
    model, data = outcome[0] / "exp/chain/model", outcome[0] / "data/test"
    lines = chainlab("transcribe", model, data, "--trust-code").out.splitlines()
    assert [line.split()[0] for line in lines] == list(read_table(data / "text"))
    recipes = parse_text((model.parent / "decode_test/hyp.txt").read_text())
    engine = ChainEngine(open_bundle(model), "cpu")
    for key, _, frames in stored_utterances(data.with_name("test_hires")):
        words = engine.decode(engine.acoustics.scores_of_frames(frames))
        assert [word.text for word in words] == recipes[key]
    assert any(recipes.values())
    for format in ("kaldi", "vosk"):
        chainlab("export", "--format", format, model, tmp_path / format)
    assert (tmp_path / "vosk/am/global_cmvn.stats").exists()
    assert stream_with_kaldi(tmp_path / "kaldi", data).keys() == read_table(data / "text").keys()
    assert stream_with_vosk(tmp_path / "vosk", data).keys() == read_table(data / "text").keys()


def test_the_bundle_computes_the_recipes_features_and_ivectors(
    outcome, tmp_path, kaldi, monkeypatch
):
    """Those of a speaker with one utterance, as the recipe's steps make them."""
    work_dir, bundle = outcome[0], open_bundle(outcome[0] / "exp/chain/model")
    monkeypatch.setenv(TRUST_VARIABLE, "1")  # the corpus has commands
    rate, audio = bundle["sample_rate"], tmp_path / "one.wav"
    speech = max(dict(read_utterances(work_dir / "data/test", rate)).values(), key=len)
    # The hiss drowns the dither, which is otherwise all that the upper bands hold.
    hiss = np.random.default_rng(0).normal(0, 100, len(speech))
    samples = (speech / 2 + hiss).astype(np.int16)
    soundfile.write(audio, samples, rate)
    write_data_dir(tmp_path / "one", [Utterance("u", "u", str(audio), ("A",))])
    commands = f""". ./path.sh; cp -r {tmp_path}/one data
        "$CHAINLAB_ROOT"/steps/make_mfcc.sh hires data/one data/one_hires; d=data/one_hires
        "$CHAINLAB_ROOT"/steps/extract_ivectors.sh $d exp/extractor
        apply-cmvn --utt2spk=ark:$d/utt2spk scp:$d/cmvn.scp scp:$d/feats.scp ark:$d/frames
        copy-feats scp:$d/ivector_online.scp ark:$d/online"""
    succeed(["bash", "-ec", commands], cwd=work_dir)
    frames, ivectors = (
        next(read_matrices(io.BytesIO((work_dir / "data/one_hires" / name).read_bytes()), name))[1]
        for name in ("frames", "online")
    )
    network = AcousticModel(bundle.path, torch.device("cpu"))
    options = network.cmvn_options

    (raw,) = read_front_end(bundle).compute([samples / np.float32(2**15)])

    # The recipe's are compressed.
    assert np.abs(normalised(raw, options) - frames).mean() < 0.03 * np.abs(frames).mean()
    acoustics = Acoustics(bundle, "cpu")
    stream = IvectorStream(acoustics.extractor)
    heard = 10 * (len(ivectors) - 1) + 1 + acoustics.extractor.splicing[1]  # by Kaldi's last
    stream.accept(raw[:heard], is_last=heard > len(raw))
    assert np.abs(stream.ivector - ivectors[-1]).mean() < 0.03 * np.abs(ivectors[-1]).mean()
    ((_, expected),) = network.compute([Features("u", frames, ivectors[-1:])])
    scores = acoustics.scores(samples / np.float32(2**15))
    assert np.abs(scores - expected).mean() < 0.1 * expected.std()


def test_infer_takes_ivectors_from_a_table_that_is_named(outcome, tmp_path, kaldi):
    data = outcome[0] / "data/dev_hires"
    key, location = read_table(data / "feats.scp").popitem()
    write_lines(tmp_path / "feats.scp", [f"{key} {location}[3:8]"])
    ivectors = ("--ivectors", data / "ivector_online.scp")
    text = succeed([CHAINLAB, "infer", *ivectors, outcome[0] / "exp/chain", tmp_path, "ark,t:-"])
    assert len(text.splitlines()) == 1 + 2
