"""The CTC task: its recipe, its training, and the use of its bundle."""

import io
import json
import os
import re
import shutil
import signal
import subprocess

import numpy as np
import onnxruntime
import pytest
import soundfile
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from bundle.copies import in_float
from chainlab import Recognizer
from chainlab.config.ctc import CtcConfig
from chainlab.config.loading import load_config
from chainlab.kaldi.archive import read_matrices, write_matrix
from chainlab.kaldi.tables import read_table, write_table
from chainlab.models.ctc.network import spectra_for
from chainlab.recognition.ctc.engine import CtcEngine
from chainlab.scoring.error_rate import as_characters, count_errors
from chainlab.tasks.ctc.description import CtcDescription
from chainlab.tasks.ctc.examples import Example, bucketed, padded, read_examples, stretched
from chainlab.text.units import TOKENISERS
from chainlab.training.checkpoint import save_checkpoint
from jobs.processes import succeed
from speech import RATE, learnt, parse_text
from tiny import recipe_command, set_flags
from training import hooks
from training.runs import ONE_THREAD, assert_same_training, info, load, run_training

SETTINGS = (
    *("task=ctc", "features={sample_rate: 8000, speeds: 1}", "spec_augment.band_masks=1"),
    "ctc.transformer={hidden_dim: 48, feed_forward_dim: 48, layers: 1, subsampling: 2}",
    "ctc.dfcnn={channels: [2, 2, 4, 4], projection_dim: 16, lstm_layers: 1, lstm_dim: 8}",
    "train={learning_rate: 0.01, lr_schedule: cosine, minibatch_size: 8}",
)
CONFORMER = (
    "ctc.transformer={layers: 2, convolution_module: true, intermediate_weight: 0.3,"
    " front_channels: [4, 4], attention_every: 2}"
)


@pytest.fixture(scope="module")
def work_dir(made_once, tiny_corpus, tiny_run):
    return made_once("ctc", lambda top: run_recipe(tiny_corpus, tiny_run, top)) / "work"


def run_recipe(tiny_corpus, tiny_run, top):
    (top / "more").mkdir()
    shutil.copy(learnt(tiny_run)[0].audio, top / "more/rushed.wav")
    (top / "more/rushed.txt").write_text("Far too much to say. " * 20)
    search = "decode={beam_size: 8, use_lm: true, checkpoint: last}"
    flags = set_flags(
        *SETTINGS,
        "train={epochs: 40, minibatch_size: 4, learning_rate: 0.02, warmup_steps: 20}",
        "ctc={blank_warmup: 0.3, transformer: {layers: 2, subsampling: 4, dropout: 0}}",
        "spec_augment.band_masks=0",
        search,
        f"corpus.extra_dirs={top}/more",
    )
    command = recipe_command(tiny_corpus, top / "work", "--nj=1", *flags)
    screen = succeed(command, seconds=600, env=os.environ | ONE_THREAD)
    (top / "screen.txt").write_text(screen)


@pytest.fixture(scope="module")
def train(work_dir):
    def train(directory, *settings, **options):
        inputs = [
            "--data",
            work_dir / "data/train_sp_spectra",
            "--dev",
            work_dir / "data/dev_spectra",
        ]
        return run_training(inputs, directory, *SETTINGS, *settings, **options)

    return train


def test_the_stages_are_the_same_and_needless_ones_say_so(work_dir):
    screen = (work_dir.parent / "screen.txt").read_text()
    assert re.findall(r"^Stage (\d)", screen, re.MULTILINE) == list("012345678")
    assert re.findall(r"Stage (\d).*\n  ctc does not need this stage", screen) == list("345")
    assert screen.splitlines()[-1].startswith("test %WER")
    assert [path.name for path in (work_dir / "exp").iterdir()] == ["ctc"]
    assert "by LM weight" in (work_dir / "exp/ctc/report.html").read_text()


def test_an_utterance_too_short_for_its_labels_is_counted_and_named(work_dir):
    screen = (work_dir.parent / "screen.txt").read_text()
    assert re.search(r"1 of \d+ training .* more units than frames.*extra1-rushed", screen)
    epoch = info(work_dir / "exp/ctc", 39)
    assert (epoch["skipped_sequences"], epoch["skipped_steps"]) == (1, 0) and epoch["objf"] > -0.5


def test_the_training_set_is_learnt(work_dir, tiny_run):
    recognizer, said = Recognizer.load(work_dir / "exp/ctc/model"), learnt(tiny_run)
    heard = {each.id: recognizer.transcribe(each.audio).text.split() for each in said}
    assert count_errors(*map(as_characters, ({x.id: x.words for x in said}, heard))).rate < 30


def test_tensorboard_has_the_error_rate_hypotheses_and_spectrograms(work_dir):
    board = EventAccumulator(str(work_dir / "exp/ctc/tensorboard")).Reload()
    rates = [each.value for each in board.Scalars("validation/error_rate")]
    assert rates[-1] < rates[0]
    scored = float((work_dir / "exp/ctc/decode_dev/uer_greedy").read_text().split()[1])
    assert board.Scalars("validation/error_rate")[-1].value == pytest.approx(scored, abs=4)
    text = board.Tensors("hypotheses/0/text_summary")[-1].tensor_proto.string_val[0].decode()
    reference, raw, collapsed = map(str.split, text.splitlines())
    assert reference[0] == "reference" and "·" in raw and "·" not in collapsed
    assert board.Images("spectrogram/0")[-1].height == 80


def test_transcribe_gives_the_recipes_words(chainlab, work_dir, monkeypatch, kaldi, tmp_path):
    """Exactly, once its spectra have been through the compression that stage 2 stores them with."""
    exact = CtcEngine._frames

    def compressed(*arguments):
        write_matrix(archive := io.BytesIO(), "u", exact(*arguments))
        command = ["copy-feats", "--compress=true", "ark:-", "ark:-"]
        stored = subprocess.run(command, input=archive.getvalue(), capture_output=True).stdout
        return dict(read_matrices(io.BytesIO(stored), "spectra"))["u"]

    monkeypatch.setattr(CtcEngine, "_frames", compressed)
    model = in_float(work_dir / "exp/ctc/model", tmp_path / "model")
    for name in ("dev", "test"):
        heard = chainlab("transcribe", model, work_dir / "data" / name).out
        decoded = parse_text((work_dir / f"exp/ctc/decode_{name}/hyp.txt").read_text())
        assert parse_text(heard) == decoded and any(decoded.values())


def test_words_are_timed_from_the_start_of_the_silence_before_them(chainlab, work_dir, tiny_run):
    model = work_dir / "exp/ctc/model"
    samples = soundfile.read(learnt(tiny_run)[1].audio)[0]
    recognizer = Recognizer.load(model)
    early = recognizer.transcribe(samples, RATE)
    late = recognizer.transcribe(np.r_[np.zeros(3 * RATE), samples], RATE)
    assert early.text and late.text == early.text
    assert late.words[-1].end == pytest.approx(3 + early.words[-1].end, abs=0.2)
    assert "alignment needs a chain model" in chainlab("align", model, "a.wav", status=1).err


@pytest.mark.parametrize(
    "change",
    [{}, {"network": "dfcnn"}, {"transformer": {"layers": 1, "front_channels": [2, 3, 4]}}],
    ids=["as trained", "dfcnn", "over an image"],
)
def test_onnxruntime_agrees_on_a_padded_batch(chainlab, work_dir, tiny_run, tmp_path, change):
    trained, _ = CtcDescription.load(work_dir / "exp/ctc/final.pt")
    config = CtcConfig(**trained.config.model_dump() | change)
    description = CtcDescription(config, trained.units, RATE)
    model = description.build().eval()
    content = {"state_dict": model.state_dict(), "task": description.to_plain()}
    save_checkpoint(tmp_path / "model.pt", content)

    chainlab("export", "--format=onnx", tmp_path / "model.pt", tmp_path / "model.onnx")

    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    assert json.loads(session.get_modelmeta().custom_metadata_map["units"]) == trained.units
    clips = [
        torch.from_numpy(soundfile.read(u.audio, dtype="float32")[0]) for u in learnt(tiny_run)[:3]
    ]
    samples = torch.nn.utils.rnn.pad_sequence(clips, batch_first=True).numpy()
    outputs = session.run(None, {"samples": samples, "lengths": np.array(list(map(len, clips)))})
    for clip, output, frames in zip(clips, *outputs, strict=True):
        features = description.spectra().of(clip)
        alone = model(features[None], torch.tensor([len(features)]))[0][0].detach()
        np.testing.assert_allclose(output[:frames], alone[:frames], atol=1e-3)


def test_minibatches_are_of_like_lengths_and_differ_by_epoch(work_dir):
    examples = read_examples(work_dir / "data/train_sp_spectra", TOKENISERS["characters"])
    first, second = (bucketed(examples, 4, np.inf, (0, epoch)) for epoch in (0, 1))
    assert sorted(np.concatenate(first)) == list(range(len(examples)))
    assert set(map(frozenset, first)) != set(map(frozenset, second))
    longest = [max(examples[number].frames for number in batch) for batch in first]
    assert 4 * sum(longest) < 1.2 * sum(each.frames for each in examples)
    assert longest != sorted(longest)


def test_minibatches_by_duration_take_ranks_about_equally_long():
    lengths = np.random.default_rng(0).integers(100, 1500, 2000)
    examples = [Example(str(n), "", frames, ()) for n, frames in enumerate([*lengths, 30_000])]
    plan = bucketed(examples, 500, 10_000, (0, 0))
    assert sorted(np.concatenate(plan)) == list(range(len(examples)))
    *sizes, longest = sorted(len(x) * max(examples[number].frames for number in x) for x in plan)
    assert longest == 30_000 and sizes[1] > 8_000 and sizes[-1] <= 10_500


def test_minibatches_have_few_shapes_and_little_padding():
    shapes = {frames: padded([torch.ones(frames, 1)])[0].shape[1] for frames in range(1, 2048)}
    assert all(0 <= shape - frames < max(8, frames / 16) for frames, shape in shapes.items())
    assert len(set(shapes.values())) <= 80


def test_stretching_keeps_the_order_and_the_frames_that_the_labels_need():
    results = [stretched(torch.arange(100), factor, 90).tolist() for factor in (0.7, 0.95, 1.3)]
    assert list(map(len, results)) == [90, 95, 130]
    assert all(each == sorted(each) and (each[0], each[-1]) == (0, 99) for each in results)


def test_two_ranks_have_the_gradient_of_one_with_both_minibatches(train, tmp_path):
    for ranks in (1, 2):
        settings = (f"train.accumulate={2 // ranks}", "train.max_steps=1")
        path = tmp_path / str(ranks)
        train(path, *settings, ranks=ranks, hooks=[hooks.save_gradients(path)])
    expected = load(tmp_path / "1/gradients.0")
    assert expected.count_nonzero() > 0.9 * len(expected)
    for rank in (0, 1):
        torch.testing.assert_close(load(tmp_path / f"2/gradients.{rank}"), expected)


@pytest.mark.parametrize(
    ("ranks", "settings"),
    [
        (1, ["train.precision=bf16", "ctc={time_stretch: 0.3, blank_warmup: 0.9}", CONFORMER]),
        (2, ["ctc.network=dfcnn", "train.sync_batch_norm=true", CONFORMER]),
    ],
)
@pytest.mark.slow
def test_a_resume_is_exact(tiny_run, tmp_path, ranks, settings):
    """With three minibatches, one rank is idle in each epoch's last step."""
    settings, data = (*SETTINGS, *settings), tmp_path / "data"
    spectra = spectra_for(load_config([], settings).ctc.network, RATE)
    with (tmp_path / "ark").open("wb") as archive:
        tables = {"feats.scp": {}, "utt2num_frames": {}, "text": {}}
        for each in learnt(tiny_run)[:20]:
            features = spectra.of(torch.from_numpy(soundfile.read(each.audio, dtype="float32")[0]))
            row = (
                f"{archive.name}:{archive.tell() + len(each.id) + 1}",
                len(features),
                each.words[0][:3],
            )
            write_matrix(archive, each.id, features.numpy())
            for table, value in zip(tables.values(), row, strict=True):
                table[each.id] = value
    for name, table in tables.items():
        write_table(data / name, table)
    inputs = ["--data", data, "--dev", data]
    run_training(inputs, tmp_path / "unbroken", *settings, ranks=ranks)

    stop = [hooks.signal_in_step(5 if ranks == 1 else 3, signal.SIGTERM, on_rank=ranks - 1)]
    run_training(inputs, tmp_path / "broken", *settings, ranks=ranks, hooks=stop, status=143)
    run_training(inputs, tmp_path / "broken", *settings, ranks=ranks)

    assert_same_training(tmp_path / "broken", tmp_path / "unbroken")


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("ctc.transformer.subsampling=8", "more units than frames; lower the subsampling"),
        ("ctc.units=jamo", "cannot be spelled in the model's jamo"),
        ("ctc.max_seconds=0.2", "longer than ctc.max_seconds"),
    ],
)
def test_data_that_mostly_cannot_be_used_is_refused(work_dir, tmp_path, setting, message):
    data = shutil.copytree(work_dir / "data/dev_spectra", tmp_path / "data")
    write_table(
        data / "text",
        dict.fromkeys(read_table(data / "text"), "FORTY LETTERS OR SO ARE TOO MANY FOR EIGHT"),
    )
    inputs = ["--data", data, "--dev", data]
    assert message in run_training(inputs, tmp_path / "exp", *SETTINGS, setting, status=1)
