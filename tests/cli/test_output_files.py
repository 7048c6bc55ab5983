"""No command replaces a file without --force, and none deletes the user's other files."""

import os
import shutil

import pytest

from chainlab.errors import InputError
from chainlab.files.merging import move_into
from chainlab.kaldi.tables import read_table, write_table
from jobs.processes import CHAINLAB, succeed

MINE = b"my own work"


@pytest.fixture(autouse=True)
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write_mine(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(MINE)


def mine(folder):
    files = filter(os.path.isfile, folder.rglob("*"))
    return {str(path.relative_to(folder)) for path in files if path.read_bytes() == MINE}


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("infer model data ark:out", "out"),
        ("infer model data ark,t:a,b", "a,b"),
        ("infer model data ark,scp:out.ark,out.scp", "out.ark"),
        ("infer model data ark,t,scp:out.ark,out.scp", "out.scp"),
        ("infer model data scp:places.scp", "listed.mat"),
        ("export --format onnx model out.onnx", "out.onnx"),
        ("export --format kaldi model out", "out/.notes"),
        ("report exp", "exp/report.html"),
        ("report exp --output thesis.html", "thesis.html"),
        ("transcribe model a.wav --output-dir .", "a.txt"),
        ("align model a.wav", "a.TextGrid"),
        ("enhance model a.wav b.wav", "b.wav"),
    ],
)
def test_a_file_that_exists_is_refused_before_any_work(chainlab, tmp_path, command, name):
    write_mine(tmp_path, name)
    (tmp_path / "places.scp").write_text("utterance listed.mat\n")
    error = chainlab(*command.split(), status=1).err
    assert f"{name.removesuffix('/.notes')}: exists; give --force" in error
    assert mine(tmp_path) == {name}


@pytest.mark.parametrize(
    "command",
    ["infer model data ark:out", "export --format onnx model out", "report exp --output out"],
)
def test_force_does_not_put_a_file_in_a_folders_place(chainlab, tmp_path, command):
    write_mine(tmp_path, "out/notes")
    assert "out: is a folder" in chainlab(*command.split(), "--force", status=1).err


def test_infer_writes_to_devices_and_pipes_and_by_force(chainlab, tiny_run, tmp_path, kaldi):
    key, place = read_table(tiny_run / "data/dev_hires/feats.scp").popitem()
    write_table(tmp_path / "feats.scp", {key: place})
    write_mine(tmp_path, "out.scp", "-")
    command = ("infer", tiny_run / "exp/chain/model", ".")
    for wspecifier in ("ark:/dev/null", "ark:| cat >piped.ark", "ark,t:-"):
        chainlab(*command, wspecifier)
    chainlab(*command, "ark,scp:out.ark,out.scp", "--force")
    assert list(read_table(tmp_path / "out.scp")) == [key]
    assert (tmp_path / "out.ark").read_bytes() == (tmp_path / "piped.ark").read_bytes()


@pytest.fixture
def training(tmp_path):
    (tmp_path / "exp/log").mkdir(parents=True)
    (tmp_path / "exp/log/train.0.log").touch()
    return tmp_path / "exp"


def test_a_report_replaces_our_own_and_others_by_force(chainlab, training):
    page = training / "report.html"
    page.write_bytes(MINE)
    chainlab("report", training, "--force")
    ours = page.read_text()
    released = "<style>\n  :root { color-scheme: light dark; --line: #8883; --faint: #7b8494; }\n"
    for earlier in (ours.partition("<style>")[0], released):
        page.write_text(earlier)
        chainlab("report", training)
        assert "No epoch has finished" in page.read_text()


def test_a_report_goes_where_the_shell_has_sent_standard_output(training, tmp_path):
    script = 'echo before >page; "$0" report exp --output /dev/stdout >>page'
    succeed(["bash", "-c", script, CHAINLAB])
    page = (tmp_path / "page").read_text()
    assert page.startswith("before\n") and "No epoch" in page and "wrote" not in page


def test_a_forced_export_replaces_only_its_own_files(chainlab, tiny_run, tmp_path):
    others = {"README", "graph/.notes", "audio/a.wav"}
    write_mine(tmp_path / "out", "am/final.mdl", "graph/HCLG.fst", "ivector/final.ie", *others)
    command = ("export", "--format=vosk", tiny_run / "exp/chain/model", "out", "--force")

    assert "final.ie: is from another model" in chainlab(*command, status=1).err
    assert len(mine(tmp_path / "out")) == 6
    shutil.rmtree(tmp_path / "out/ivector")
    chainlab(*command)

    assert mine(tmp_path / "out") == others
    assert not list(tmp_path.rglob(".export-*"))


def test_a_model_is_not_exported_over_itself(chainlab, tmp_path):
    write_mine(tmp_path, "model/tree")
    command = ("export", "--format=kaldi", "model", tmp_path / "model", "--force")
    assert "is the model itself" in chainlab(*command, status=1).err


@pytest.mark.parametrize(
    ("format", "place"),
    [("kaldi", "other"), ("vosk", "link"), ("vosk", "other/graph"), ("onnx", "other/network.pt")],
)
def test_an_export_never_writes_over_another_model(chainlab, tmp_path, format, place):
    write_mine(tmp_path / "other", "bundle.json", "network.pt", "graph/HCLG.fst")
    (tmp_path / "link").symlink_to("other")
    error = chainlab("export", "--format", format, "model", place, "--force", status=1).err
    assert "is a model, which an export" in error or "is part of the model" in error
    assert len(mine(tmp_path / "other")) == 3


@pytest.mark.parametrize("obstacle", ["file", "link"])
def test_an_obstacle_stops_a_move_before_any_file_is_replaced(tmp_path, obstacle):
    write_mine(tmp_path, "target/a", "target/z", "elsewhere/HCLG.fst")
    if obstacle == "link":
        (tmp_path / "target/graph").symlink_to("../elsewhere")
    else:
        write_mine(tmp_path, "target/graph")
    (tmp_path / "source/graph").mkdir(parents=True)
    for name in ("a", "graph/HCLG.fst", "z"):
        (tmp_path / "source" / name).touch()
    before = mine(tmp_path)
    with pytest.raises(InputError, match=r"graph: .*move it away"):
        move_into(tmp_path / "source", tmp_path / "target")
    assert mine(tmp_path) == before
