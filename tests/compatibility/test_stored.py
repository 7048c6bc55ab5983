"""What users stored with a release opens in every later one. store.py wrote these files."""

import json
from pathlib import Path

import numpy as np
import pytest
import soundfile
import yaml

from chainlab import Recognizer
from chainlab.bundle.opening import open_bundle
from chainlab.config.loading import flatten, load_config
from chainlab.files.archives import unpack
from chainlab.recognition.references import reference_rules
from compatibility.tones import without_voice_check, write_corpus
from compatibility.versions import CURRENT
from jobs.processes import CHAINLAB, succeed

RELEASES = sorted(Path(__file__).with_name("stored").iterdir())


@pytest.fixture(scope="module", params=RELEASES, ids=lambda path: path.name)
def release(request):
    return request.param


@pytest.fixture
def files(release, tmp_path):
    unpack(release / "files.tar.xz", tmp_path)
    return tmp_path


def test_todays_versions_are_among_those_stored():
    assert CURRENT in [json.loads((each / "versions.json").read_text()) for each in RELEASES]


def test_a_config_keeps_every_value(release):
    def leaves(section, prefix=""):
        for name, value in section.items():
            nested = isinstance(value, dict) and name != "options"
            yield from leaves(value, f"{prefix}{name}.") if nested else [(prefix + name, value)]

    stored = dict(leaves(yaml.safe_load((release / "config.yaml").read_text())))
    assert len(stored) > 100
    assert flatten(load_config([release / "config.yaml"])).items() >= stored.items()


@pytest.mark.slow
def test_every_bundle_hears_what_it_heard(files):
    results = sorted(files.glob("*.json"))
    assert len(results) >= 3
    for result in results:
        (bundle,) = files.glob(f"{result.stem}/exp/*/model")
        expected = [
            pytest.approx(each, abs=0.02) for each in json.loads(result.read_text())["words"]
        ]
        words = (
            Recognizer.load(without_voice_check(bundle), trust_code=result.stem == "own")
            .transcribe(files / "sample.wav")
            .words
        )
        assert words and list(map(vars, words)) == expected, result.stem


@pytest.mark.parametrize("release", RELEASES[:1])
@pytest.mark.parametrize("name", ["chain", "transformer"])
@pytest.mark.slow
def test_a_bundle_that_stores_no_text_rules_gets_those_that_it_had(files, name):
    (bundle,) = files.glob(f"{name}/exp/*/model")
    manifest = json.loads((bundle / "bundle.json").read_text())
    manifest.pop("text_rules", None)
    (bundle / "bundle.json").write_text(json.dumps(manifest))
    rules = reference_rules(open_bundle(bundle)).normalise.rules
    assert (rules.version, rules.punctuation) == (1 if name == "chain" else 2, "remove")


def test_an_enhancer_gives_the_audio_that_it_gave(chainlab, files):
    chainlab("enhance", files / "enhancer/exp/enhance/model", files / "sample.wav", files / "a.wav")
    now, then = (soundfile.read(files / name)[0] for name in ("a.wav", "enhancer.wav"))
    np.testing.assert_allclose(now, then, atol=1e-4)


@pytest.mark.parametrize(("name", "task"), [("chain", "chain"), ("transformer", "ctc")])
@pytest.mark.slow
def test_a_work_directory_is_current_and_its_checkpoint_trains_on(chainlab, files, name, task):
    """From stage 3, as the corpus is not stored."""
    run, training = [CHAINLAB, "run", "--work-dir", files / name], files / name / "exp" / task
    before = json.loads(chainlab("info", "--json", training).out)
    assert "would" not in succeed([*run, "--stage=3", "--dry-run"])

    screen = succeed([*run, "--stage=6", "--stop-stage=6", "--set=train.epochs=21"])

    *kept, added = json.loads(chainlab("info", "--json", training).out)
    assert "resumed" in screen and kept == before
    assert added["objf"] == pytest.approx(before[-1]["objf"], abs=0.1)
    chainlab("report", training)
    assert "Training" in (training / "report.html").read_text()


def test_a_named_experiment_is_current_and_has_its_settings(chainlab, tmp_path):
    unpack(RELEASES[1] / "files.tar.xz", tmp_path)  # the first that has one
    work_dir = tmp_path / "transformer"
    flags = ("--name=longer", "--stage=6", "--stop-stage=6", "--dry-run")
    assert "would" not in succeed([CHAINLAB, "run", "--work-dir", work_dir, *flags])
    compared = json.loads(chainlab("info", "--json", work_dir).out)
    assert [each["settings"] for each in compared] == [{"train.epochs": 20}, {"train.epochs": 21}]


@pytest.mark.parametrize("name", ["chain", "encoder", "transformer"])
@pytest.mark.slow
def test_a_work_directory_with_its_corpus_trains_nothing_again(tmp_path, name):
    unpack(RELEASES[2] / "files.tar.xz", tmp_path)  # the first that keeps its encoder and its text
    write_corpus(tmp_path / "corpus")
    work_dir = tmp_path / name
    moved = ["--corpus-dir", tmp_path / "corpus"]
    if name == "encoder":
        moved += [
            f"--set=model.encoder={tmp_path}/whisper",
            f"--set=lm.text={tmp_path}/written.txt",
        ]

    def learnt():
        kept = ("exp/*/*.pt", "exp/*/*.mdl", "exp/*/egs/*.ark", "data/*/G.fst")
        paths = (path for pattern in kept for path in work_dir.glob(pattern))
        return {path: (path.stat().st_ino, path.read_bytes()) for path in paths}

    before = learnt()
    succeed([CHAINLAB, "run", "--work-dir", work_dir, *moved], seconds=300)
    assert len(before) > 4 and learnt() == before
    assert not list(work_dir.glob("*/*.old.*"))
