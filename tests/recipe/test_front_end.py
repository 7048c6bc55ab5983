"""The recipe on a front end of another dimension and frame shift, with another subsampling."""

import json
import shutil

import numpy as np
import pytest
import soundfile

from chainlab import Recognizer
from chainlab.config.loading import load_config
from chainlab.errors import ChainlabError
from chainlab.files.archives import unpack
from chainlab.recipe.resolving import Request, resolve
from chainlab.steps.import_gmm import check
from chainlab.tasks.chain.frame_rates import FrameRates
from compatibility.tones import PITCHES, RATE, without_voice_check, write_corpus
from jobs.processes import CHAINLAB, run, succeed
from prerequisites import ROOT
from tiny import set_flags

SETTINGS = """
lexicon: {source: graphemes}
features: {sample_rate: 8000, speeds: 1, front_end: log_mel, dim: 24, frame_shift_ms: 20}
lm: {order: 2}
gmm: {models: [mono], mono: {iterations: 5, gaussians: 40}}
tree: {leaves: 30}
egs: {chunk_widths: [60]}
model: {network: tdnnf, input: lda, hidden_dim: 16, bottleneck_dim: 8, prefinal_dim: 8,
        kernel_sizes: [3, 1], subsampling_factors: [2, 1]}
train: {epochs: 20, minibatch_size: 4, learning_rate: 0.01, warmup_steps: 0, lr_schedule: cosine,
        average_last: 1, precision: fp32}
decode: {checkpoint: last}
"""
ON_AN_ENCODER = (
    SETTINGS.replace("input: lda", "input: batch_norm, dropout_schedule: 0")
    + "spec_augment: {band_masks: 0, time_masks_per_second: 0}\n"  # a mask is as long as a tone
)
OWN_NETWORK = ROOT / "tests/tasks/own_network.py"


@pytest.fixture(scope="module")
def tones(made_once):
    def fill(folder):
        write_corpus(folder / "corpus")
        (folder / "settings.yaml").write_text(SETTINGS)

    return made_once("tones", fill)


def command(tones, work_dir, *flags):
    places = ("--corpus-dir", tones / "corpus", "--work-dir", work_dir)
    return [
        CHAINLAB,
        "run",
        "--recipe=custom",
        *places,
        "--config",
        tones / "settings.yaml",
        *flags,
    ]


@pytest.fixture(scope="module")
def trained(made_once, tones):
    def fill(folder):
        succeed(command(tones, folder / "work", "--nj=1"), seconds=600)

    return made_once("log_mel", fill) / "work"


@pytest.fixture
def recording(tmp_path):
    """Long enough that a wrong frame rate would put the last word a second or more astray."""
    generator, parts, spans = np.random.default_rng(0), [np.zeros(800)], []
    for word in "aeoeaoaeoaeo":
        start = sum(map(len, parts)) / RATE
        parts += [0.3 * np.sin(2 * np.pi * PITCHES[word] * np.arange(1700) / RATE), np.zeros(1200)]
        spans.append((word, pytest.approx(start, abs=0.04), pytest.approx(start + 0.21, abs=0.04)))
    samples = np.concatenate(parts)
    soundfile.write(tmp_path / "a.wav", samples + generator.normal(0, 0.003, len(samples)), RATE)
    (tmp_path / "a.txt").write_text(" ".join(word for word, _, _ in spans))
    return tmp_path / "a.wav", spans


def test_the_recipe_takes_its_sizes_from_the_front_end_and_the_network(trained):
    info = {path.name: path.read_text().strip() for path in trained.glob("exp/chain/egs/info/*")}
    assert (info["feat_dim"], info["frames_per_eg"]) == ("24", "30")
    assert (trained / "exp/chain/decode_test/wer").read_text().startswith("%WER 0.00")
    manifest = json.loads((trained / "exp/chain/model/bundle.json").read_text())
    assert manifest["front_end"] == {"name": "log_mel", "dim": 24, "frame_shift_ms": 20}


def test_its_bundle_hears_and_aligns_words_at_their_times(chainlab, trained, recording):
    (audio, spans), bundle = recording, trained / "exp/chain/model"
    words = Recognizer.load(bundle).transcribe(audio).words
    assert [(word.text, word.start, word.end) for word in words] == spans

    chainlab("align", bundle, audio, "--output-dir", audio.parent)
    rows = map(str.split, audio.with_suffix(".words.ctm").read_text().splitlines())
    assert [(row[4], float(row[2]), float(row[2]) + float(row[3])) for row in rows] == spans


def test_a_teacher_is_an_encoders_bundle_that_works_alone(
    chainlab, tones, trained, tmp_path, monkeypatch
):
    work = shutil.copytree(trained, tmp_path / "work", symlinks=True)
    (tmp_path / "own.yaml").write_text(ON_AN_ENCODER + "encoder: {layers: 1}")
    settings = ("teacher.encoder=openai/whisper-tiny", f"teacher.config={tmp_path}/own.yaml")
    step = [ROOT / "steps/train_teacher.sh", "data/local/corpus", "teacher", "--nj=1"]
    screen = succeed([*step, *set_flags(*settings)], seconds=600, cwd=work)
    assert "encoder: 1 layers of openai/whisper-tiny at " in screen
    assert not (work / "teacher/work").exists()
    assert "teacher/work" not in screen and "left out" not in screen

    monkeypatch.setenv("CHAINLAB_CACHE", str(tmp_path / "empty"))
    bundle = shutil.move(work / "teacher/model", tmp_path / "bundle")
    heard = Recognizer.load(bundle).transcribe(tones / "corpus/test/3.wav").text
    assert heard.split() == (tones / "corpus/test/3.txt").read_text().split()
    chainlab("export", "--format=onnx", bundle, tmp_path / "model.onnx")
    refusal = chainlab("export", "--format=vosk", bundle, tmp_path / "out", status=1).err
    assert "front end encoder, which Kaldi and Vosk lack" in refusal
    assert not (tmp_path / "empty/encoders").exists()


@pytest.mark.parametrize(
    ("task", "frozen"), [("chain", "first_pass_dev"), ("ctc", "frozen/decode_dev")]
)
def test_a_tuned_encoder_is_bundled_only_if_it_is_better(tones, trained, tmp_path, task, frozen):
    work = shutil.copytree(trained, tmp_path / "work", symlinks=True)
    (tmp_path / "settings.yaml").write_text(ON_AN_ENCODER)
    own = [f"task={task}", "model.encoder=openai/whisper-tiny", "decode.second_pass=false"]
    own += ["encoder={layers: 1, tuning: true, tuning_epochs: 2, tuning_rate: 0.0001}"]
    if task == "ctc":
        own += ["features={front_end: mfcc, dim: 40, frame_shift_ms: 10}", "train.epochs=40"]
        own += ["ctc.transformer={hidden_dim: 32, heads: 2, feed_forward_dim: 32, layers: 1}"]
    flags = ("--nj=1", "--config", tmp_path / "settings.yaml", *set_flags(*own))
    recipe, home = command(tones, work, *flags), work / "exp" / task

    def has_tuned_encoder():
        found = (home / each / "encoder/encoder.json" for each in ("model", "tuned"))
        return len({path.read_text() for path in found}) == 1

    assert "so it is left out" in succeed(recipe, seconds=600)
    assert not has_tuned_encoder() and not list(home.glob("tuned/training/*.pt"))

    (home / frozen / "wer").write_text("%WER 100.00 [ 6 / 6 ]")  # no tones are that hard
    tuned_at = (home / "tuned/final.pt").stat().st_mtime_ns
    assert "so it is kept" in succeed([*recipe, "--stage=7"], seconds=600)
    assert has_tuned_encoder() and (home / "tuned/final.pt").stat().st_mtime_ns == tuned_at
    heard = Recognizer.load(without_voice_check(home / "model")).transcribe(
        tones / "corpus/test/3.wav"
    )
    said = (tones / "corpus/test/3.txt").read_text().split()
    if task == "chain":
        assert heard.text.split() == said
    else:  # so small a CTC network drops a tone now and then
        assert heard.words and set(heard.text.split()) <= set(said)


def test_no_new_training_has_tuned_layers(tones, tmp_path):
    own = set_flags("model.encoder=openai/whisper-tiny", "encoder.tuned_layers=1")
    refusal = run(
        [
            ROOT / "run.sh",
            "--recipe=custom",
            f"--corpus-dir={tones}/corpus",
            f"--work-dir={tmp_path}",
            *own,
        ]
    )
    assert refusal.returncode and "encoder.tuning=true" in refusal.stdout + refusal.stderr


def test_an_encoder_changes_the_defaults_only_while_it_is_named(tones, tmp_path):
    def resolved(*assignments, **options):
        request = Request(tmp_path, "custom", tones / "corpus", (), assignments, **options)
        config, _, memory = resolve(request)
        (tmp_path / ".chainlab").mkdir(exist_ok=True)
        memory.write(tmp_path)
        return config

    plain, own = resolved(), resolved("model.encoder=openai/whisper-tiny", "train.epochs=3")
    assert (own.model.hidden_dim, own.model.input, own.train.epochs) == (256, "batch_norm", 3)
    assert plain.model.hidden_dim != 256 and resolved(forgotten=["all"]) == plain


@pytest.mark.parametrize("format", ["kaldi", "vosk"])
def test_exports_that_cannot_compute_it_say_so(chainlab, trained, tmp_path, format):
    arguments = ("export", "--format", format, trained / "exp/chain/model", tmp_path / "out")
    assert "front end log_mel, which Kaldi and Vosk lack" in chainlab(*arguments, status=1).err
    assert not any(tmp_path.iterdir())


def test_its_network_alone_exports_to_kaldi(chainlab, trained, tmp_path):
    """An export compares `nnet3-compute`'s output with PyTorch's."""
    chainlab("export", "--format=kaldi", trained / "exp/chain/final.pt", tmp_path / "out")
    assert (tmp_path / "out/frame_subsampling_factor").read_text() == "2\n"


def test_vosk_is_refused_frames_that_it_would_time_wrongly(chainlab, tmp_path):
    unpack(ROOT / "tests/compatibility/stored/1/files.tar.xz", tmp_path)
    bundle = tmp_path / "chain/exp/chain/model"
    with (bundle / "mfcc.conf").open("a") as config:
        config.write("--frame-shift=20\n")
    error = chainlab("export", "--format=vosk", bundle, tmp_path / "out", status=1).err
    assert "has frames of 20 ms, subsampled by 3, but Vosk" in error


def test_output_frames_that_the_gmm_cannot_supervise_are_refused_at_once(tones, tmp_path):
    flags = ("--stage=1", "--set=features={front_end: mfcc, frame_shift_ms: 12}")
    outcome = run(command(tones, tmp_path, *flags))
    assert outcome.returncode == 1
    assert "to 24 ms, but the GMM's alignments need a multiple of 10" in outcome.stderr
    assert not (tmp_path / "data").exists()


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ([], (10, 3, 3)),
        (["model.network=conformer", "features.frame_shift_ms=20"], (20, 3, 6)),
        (["features.frame_shift_ms=15", "model.subsampling_factors=1,2,1,2,1,1,1"], (15, 4, 6)),
        ([f"model.network={OWN_NETWORK}:Convolutions", "model.options.width=4"], (10, 3, 3)),
        (["model.network={tmp}/own.py:Convolutions", "model.options.width=4"], (10, 2, 2)),
    ],
)
def test_the_subsampling_is_the_networks(tmp_path, settings, expected):
    source = OWN_NETWORK.read_text().replace("stride=3", "stride=2").replace("= 8", "= 6")
    (tmp_path / "own.py").write_text(source)
    config = load_config(assignments=[each.replace("{tmp}", str(tmp_path)) for each in settings])
    rates = FrameRates.of(config)
    assert (rates.frame_shift_ms, rates.subsampling, rates.gmm_subsampling) == expected


def test_a_tolerance_must_reach_from_one_output_frame_to_the_next():
    settings = ["features.frame_shift_ms=20", "egs.tolerance=2"]
    with pytest.raises(ChainlabError, match="tolerance must be at least 3"):
        FrameRates.of(load_config(assignments=settings))
    assert FrameRates.of(load_config(assignments=[*settings, "tree.flat_start=true"]))


@pytest.mark.parametrize(
    ("folder", "said"),
    [("exported", "is a neural network"), ("exp/chain", "holds a chain model"), ("cut", "damaged")],
)
def test_a_model_that_is_no_gmm_is_not_imported(chainlab, trained, tmp_path, folder, said):
    check(trained / "exp/mono")
    if folder == "exported":
        chainlab("export", "--format=kaldi", trained / "exp/chain/final.pt", tmp_path / folder)
    elif folder == "cut":
        model = shutil.copytree(trained / "exp/mono", tmp_path / folder) / "final.mdl"
        model.write_bytes(model.read_bytes()[:200])
    with pytest.raises(ChainlabError, match=f"{said}.*name the directory of a GMM"):
        check((trained if folder == "exp/chain" else tmp_path) / folder)
