"""The enhancement task: its recipe, its phases, and the use of its bundle."""

import os
import re
import shutil
import signal
from types import SimpleNamespace

import numpy as np
import pytest
import soundfile
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from chainlab.config.loading import load_config
from chainlab.kaldi.tables import read_table
from chainlab.tasks.enhance.task import EnhanceTask
from chainlab.training.updater import Updater
from jobs.processes import succeed
from speech import RATE, error_rate, learnt, parse_text
from tiny import recipe_command, set_flags
from training import hooks
from training.runs import ONE_THREAD, assert_same_training, info, load, run_training

PHASES = ("wavenet", "postnet", "adversarial")


def steps(*counts):
    return [f"enhance.phases.{phase}.steps={n}" for phase, n in zip(PHASES, counts, strict=True)]


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    noises, generator = tmp_path_factory.mktemp("noise $x"), np.random.default_rng(0)
    for number in range(5):
        soundfile.write(noises / f"{number}.flac", generator.normal(0, 0.1, 5000), 11025)
    return (
        *("task=enhance", "features.sample_rate=8000", f"augment.noise_dir={noises}"),
        *("augment={min_snr: 0, max_snr: 5}", "enhance={crop_seconds: 0.5, simulated_rooms: 10}"),
        "enhance.wavenet={hop: 64, stacks: 1, layers: 2, channels: 32}",
        "enhance.postnet={layers: 2, kernel_size: 5, channels: 4}",
        *(f"enhance.phases.{phase}={{minibatch_size: 2, reverb_share: 0.1}}" for phase in PHASES),
        *("train={lr_schedule: cosine, warmup_steps: 1, lr_scaling: none}", *steps(2, 2, 2)),
    )


@pytest.fixture(scope="module")
def work_dir(tiny_corpus, settings, tmp_path_factory):
    work_dir = tmp_path_factory.mktemp("enhance") / "work"
    longer = (*steps(150, 4, 4), "enhance.phases.wavenet={learning_rate: 0.005, minibatch_size: 4}")
    flags = set_flags(*settings, *longer, "enhance={wavenet: {split_bands: true}, clean_snr: 20}")
    command = recipe_command(tiny_corpus, work_dir, "--nj=1", *flags)
    screen = succeed(command, seconds=600, env=os.environ | ONE_THREAD)
    work_dir.with_name("screen.txt").write_text(screen)
    return work_dir


@pytest.fixture(scope="module")
def train(tiny_run, settings):
    def train(directory, *more, **options):
        inputs = ["--data", tiny_run / "data/train", "--dev", tiny_run / "data/dev"]
        return run_training(inputs, directory, *settings, *more, **options)

    return train


@pytest.fixture(scope="module")
def two_ranks(train, tmp_path_factory):
    path = tmp_path_factory.mktemp("two")
    train(path, ranks=2, hooks=[hooks.save_each_steps_gradients(path)])
    return path


def test_the_recipe_improves_unseen_speech_and_scores_each_phase(work_dir):
    screen = work_dir.with_name("screen.txt").read_text()
    rows = re.findall(r"^test_noisy (\w+) SI-SDR (\S+) STOI", screen, re.MULTILINE)
    assert [name for name, _ in rows] == ["unprocessed", *PHASES]
    before, *after = (float(ratio) for _, ratio in rows)
    assert 0 < before < 5 and min(after) > before + 3
    assert "test, reverberant" in (work_dir / "exp/enhance/report.html").read_text()
    assert [info(work_dir / "exp/enhance", epoch)["step"] for epoch in range(3)] == [150, 154, 158]


def test_tensorboard_has_each_loss_in_its_phases_and_the_audio(work_dir):
    board = EventAccumulator(str(work_dir / "exp/enhance/tensorboard")).Reload()
    starts = {"spectrogram": 1, "postnet_waveform": 151, "feature": 155, "discriminator": 155}
    assert {name: board.Scalars(f"train/batch_{name}")[0].step for name in starts} == starts
    assert {f"audio_0/{kind}" for kind in ("noisy", "clean", "enhanced")} <= set(
        board.Tags()["audio"]
    )


def test_each_network_learns_only_from_its_phase_on(two_ranks):
    optimisers = load(two_ranks / "final.pt")["optimisers"]
    taken = {name: each["state"][0]["step"] for name, each in optimisers.items()}
    assert taken == {"wavenet": 6, "postnet": 4, "discriminators": 2}


def test_two_ranks_have_the_gradients_of_one_in_every_phase(train, two_ranks, tmp_path):
    train(tmp_path, "train.accumulate=2", hooks=[hooks.save_each_steps_gradients(tmp_path)])
    for step, learners in ((1, 1), (3, 2), (5, 3)):
        expected = load(tmp_path / f"gradients.0.{step}")
        assert sum(bool(gradient.any()) for gradient in expected.values()) == learners
        for rank in (0, 1):
            torch.testing.assert_close(load(two_ranks / f"gradients.{rank}.{step}"), expected)


def test_a_resume_in_the_middle_of_each_phase_is_exact(train, two_ranks, tmp_path):
    for step in (1, 3, 5):
        stop = [hooks.signal_in_step(step, signal.SIGTERM, on_rank=1)]
        train(tmp_path, ranks=2, hooks=stop, status=143)
        assert (tmp_path / f"epoch-{step // 2}-interrupted.pt").exists()
    train(tmp_path, ranks=2)
    assert_same_training(tmp_path, two_ranks)


def test_generator_and_discriminators_descend_their_own_losses(tiny_run, settings):
    heavy = "enhance={adversarial_weight: 2, feature_weight: 3}"
    config, data = load_config([], [*settings, heavy]), tiny_run / "data/dev"
    group = SimpleNamespace(device=torch.device("cpu"), world_size=1, gather=lambda own: [own])
    task = EnhanceTask([data], data, config, group)
    torch.nn.init.normal_(task.model["generator"].postnet.last.weight)
    updater, groups = Updater(task, config.train, group), task.parameter_groups()
    outcome = task.evaluate(task.load(0, epoch=2))
    terms, weights = outcome.metrics, config.enhance
    generators = (
        terms["waveform"]
        + terms["postnet_waveform"]
        + weights.spectrogram_weight * (terms["spectrogram"] + terms["postnet_spectrogram"])
        + weights.adversarial_weight * terms["adversarial"]
        + weights.feature_weight * terms["feature"]
    )
    own = {"wavenet": generators, "postnet": generators, "discriminators": terms["discriminator"]}
    expected = {
        name: torch.autograd.grad(loss, groups[name], retain_graph=True)
        for name, loss in own.items()
    }
    judged = torch.autograd.grad(terms["adversarial"], groups["postnet"], retain_graph=True)

    updater.backward(lambda: outcome.losses, is_last=True)

    torch.testing.assert_close(
        {name: tuple(p.grad for p in group) for name, group in groups.items()},
        expected,
        rtol=1e-3,
        atol=1e-3,
    )
    assert all(gradient.any() for gradient in judged)


def test_a_file_a_folder_and_a_data_directory(chainlab, work_dir, tmp_path):
    model, data = work_dir / "exp/enhance/model", work_dir / "data/test_noisy"
    folder = shutil.copytree(data / "audio", tmp_path / "in")
    (folder / "bad.wav").write_text("no audio")

    chainlab("enhance", model, folder / "0.wav", tmp_path / "one.flac")
    errors = chainlab("enhance", model, folder, tmp_path / "folder", status=1).err
    chainlab("enhance", model, data, tmp_path / "data")

    assert "bad.wav is damaged" in errors and not (tmp_path / "folder/bad.wav").exists()
    assert read_table(tmp_path / "data/text") == read_table(data / "text")
    key = next(key for key, path in read_table(data / "wav.scp").items() if path.endswith("/0.wav"))
    noisy, one, *others = (
        soundfile.read(path)[0]
        for path in (
            folder / "0.wav",
            tmp_path / "one.flac",
            tmp_path / "folder/0.wav",
            read_table(tmp_path / "data/wav.scp")[key],
        )
    )
    assert len(one) == len(noisy) and one.std() < noisy.std()
    assert all(np.array_equal(one, other) for other in others)
    assert "exists" in chainlab("enhance", model, data, tmp_path / "data", status=1).err
    (tmp_path / "data/feats.scp").write_text("of the audio as it was")
    chainlab("enhance", model, data, tmp_path / "data", "--force")
    assert not (tmp_path / "data/feats.scp").exists()
    assert "outside INPUT" in chainlab("enhance", model, folder, folder, "--force", status=2).err


def test_the_bundle_knows_what_is_clean_and_a_flag_prevails(chainlab, work_dir, tmp_path):
    model, noisy = work_dir / "exp/enhance/model", work_dir / "data/test_noisy/audio/0.wav"
    assert load(model / "network.pt")["task"]["clean_snr"] == 20
    for snr in ("inf", "0.01"):
        chainlab("enhance", model, noisy, tmp_path / f"{snr}.wav", "--clean-snr", snr)
    before, spared, enhanced = (
        soundfile.read(path)[0] for path in (noisy, tmp_path / "0.01.wav", tmp_path / "inf.wav")
    )
    assert (spared - before).std() < (enhanced - before).std() / 2
    refusal = chainlab("enhance", model, noisy, tmp_path / "a.wav", "--clean-snr=nan", status=2)
    assert "must be above 0" in refusal.err


def test_an_enhancer_lowers_the_errors_in_noise(
    chainlab, work_dir, bundle, tiny_run, tmp_path_factory
):
    tmp_path = tmp_path_factory.mktemp("noisy")
    generator, utterances = np.random.default_rng(0), learnt(tiny_run)[:10]
    for each in utterances:
        samples = soundfile.read(each.audio)[0]
        noisy = samples + generator.normal(0, samples.std() / 3, len(samples))
        soundfile.write(tmp_path / f"{each.id}.wav", noisy / 2, RATE)
    enhancer = ("--enhancer", work_dir / "exp/enhance/model")

    plain, enhanced = (
        chainlab("transcribe", bundle, tmp_path, *flags).out for flags in ((), enhancer)
    )

    assert error_rate(utterances, parse_text(enhanced)) < error_rate(utterances, parse_text(plain))
    assert "name a recogniser" in chainlab("transcribe", enhancer[1], tmp_path, status=1).err
