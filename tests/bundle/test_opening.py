"""Opening a bundle: its upgrade from version 1, whose code runs, and what is checked when."""

import json
import shutil
import time

import pytest

from chainlab import ChainlabError, Recognizer
from chainlab.bundle import damage
from chainlab.bundle.opening import checked_bundle, open_bundle
from chainlab.files.archives import unpack
from chainlab.files.folders import visible_files
from prerequisites import ROOT

pytestmark = pytest.mark.slow


@pytest.fixture
def files(tmp_path, monkeypatch, kaldi):
    unpack(ROOT / "tests/compatibility/stored/3/files.tar.xz", tmp_path)
    monkeypatch.setenv("CHAINLAB_CACHE", str(tmp_path / "cache"))
    return tmp_path


def edit(bundle, **entries):
    manifest = json.loads((bundle / "bundle.json").read_text()) | entries
    (bundle / "bundle.json").write_text(json.dumps(manifest))


def heard(files, bundle, **options):
    return Recognizer.load(bundle, **options).transcribe(files / "sample.wav").text


def test_an_old_bundle_is_converted_once_and_left_as_it_was(files, capsys, chainlab):
    old = files / "chain/exp/chain/model"
    before = {path: path.read_bytes() for path in old.rglob("*") if path.is_file()}
    expected = json.loads((files / "chain.json").read_text())["text"]
    assert heard(files, old) == expected and "Converting" in capsys.readouterr().err
    assert {path: path.read_bytes() for path in old.rglob("*") if path.is_file()} == before

    edit(old, beam=7)
    assert open_bundle(old)["beam"] == 7 and not capsys.readouterr().err

    chainlab("export", "--format=bundle", old, files / "new")
    (open_bundle(old).path / "network.weights").unlink()
    assert heard(files, old) == expected and "made again" in capsys.readouterr().err
    old = old.rename(files / "moved")
    assert [open_bundle(old).path] == [*files.glob("cache/upgraded/[!.]*")]
    shutil.rmtree(files / "cache")
    new = open_bundle(files / "new")
    assert (new["version"], new["beam"], new.upgraded_from) == (2, 7, None)
    assert heard(files, files / "new") == expected


def test_a_bundles_code_runs_only_when_trusted_and_a_new_bundle_needs_none(files, chainlab):
    old, mark = files / "own/exp/chain/model", files / "ran"
    with (old / "network.py").open("a") as source:
        source.write(f"open({str(mark)!r}, 'w').close()\n")
    entries = json.loads((old / "bundle.json").read_text())["files"]
    edit(old, files={name: each for name, each in entries.items() if name != "network.py"})
    with pytest.raises(
        ChainlabError, match=r"model: needs its own network, network\.py.*--trust-code"
    ):
        Recognizer.load(old)
    assert not mark.exists()

    expected = json.loads((files / "own.json").read_text())["text"]
    assert heard(files, old, trust_code=True) == expected
    chainlab("export", "--format=bundle", old, new := files / "new")
    mark.unlink()
    assert heard(files, new) == expected
    for command in (
        ("export", "--format=onnx", new, files / "a.onnx"),
        ("infer", new, files / "chain/data/dev_hires", "ark:/dev/null"),
        ("infer", new / "network.pt", files / "chain/data/dev_hires", "ark:/dev/null"),
    ):
        assert "--trust-code" in chainlab(*command, status=1).err
    assert not mark.exists()


def test_a_network_that_cannot_be_converted_runs_on_torch_if_trusted(files):
    old = files / "own/exp/chain/model"
    source = (old / "network.py").read_text()
    untraceable = "        features = features if features.sum() else features + 1\n"
    source = source.replace("        output = self", untraceable + "        output = self")
    (old / "network.py").write_text(f"import torch\n{source}")
    edit(old, files={})
    assert (
        heard(files, old, trust_code=True) == json.loads((files / "own.json").read_text())["text"]
    )
    assert open_bundle(old)["precision"] == "torch"
    with pytest.raises(ChainlabError, match="--trust-code"):
        Recognizer.load(old)


def test_files_are_read_through_only_when_they_have_changed(files, monkeypatch):
    bundle, read, difference = files / "chain/exp/chain/model", [], damage.difference
    monkeypatch.setattr(damage, "difference", lambda *x: read.append(x[0]) or difference(*x))
    monkeypatch.setattr(damage, "_CLOCK_TICK_SECONDS", 3600)
    checked_bundle(bundle)  # too soon after they were written for their times to tell
    monkeypatch.setattr(damage, "_CLOCK_TICK_SECONDS", 0.02)
    time.sleep(0.05)
    for _ in range(3):
        checked_bundle(bundle)
    assert len(read) == 2 * (len(list(visible_files(bundle))) - 1)

    content = bytearray((bundle / "tree").read_bytes())
    content[40] ^= 1
    (bundle / "tree").write_bytes(content)
    with pytest.raises(ChainlabError, match="tree: is corrupt"):
        checked_bundle(bundle)


@pytest.mark.parametrize(
    "entry",
    [
        {"lm_weight": 0},
        {"beam": -1},
        {"lattice_beam": "8"},
        {"max_active": 0.5},
        {"insertion_penalty": None},
    ],
)
def test_a_number_that_cannot_work_is_named(files, entry):
    edit(bundle := files / "chain/exp/chain/model", **entry)
    with pytest.raises(ChainlabError, match=rf'bundle\.json: "{min(entry)}" is .*; make it a'):
        open_bundle(bundle)
