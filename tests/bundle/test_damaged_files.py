"""A damaged file of a bundle is named before anything is made from the bundle."""

import json
import re
import shutil

import pytest

from chainlab.bundle.manifest import write_manifest
from chainlab.bundle.opening import checked_bundle
from chainlab.errors import ChainlabError
from chainlab.files.archives import unpack
from chainlab.files.folders import visible_files
from chainlab.kaldi.pipes import run_kaldi
from prerequisites import ROOT

ARPA = "\\data\\\nngram 1=3\n\n\\1-grams:\n-1\t2\n-99\t6\n-1\t7\n\n\\end\\\n"
NAMES = ("chain", "transformer", "enhancer")


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """The first release's bundles, which have no checksums. The chain one gets a G.carpa too."""
    folder = tmp_path_factory.mktemp("stored")
    unpack(ROOT / "tests/compatibility/stored/1/files.tar.xz", folder)
    (folder / "arpa").write_text(ARPA)
    symbols = ("--bos-symbol=6", "--eos-symbol=7", "--unk-symbol=-1")
    carpa = "chain/exp/chain/model/lang/G.carpa"
    run_kaldi(["arpa-to-const-arpa", *symbols, "arpa", carpa], cwd=folder)
    return folder


@pytest.fixture
def copy_of(stored, tmp_path):
    def copy_of(name, *, checksums):
        (original,) = stored.glob(f"{name}/exp/*/model")
        copy = shutil.copytree(original, tmp_path / "model")
        if checksums:
            write_manifest(copy, **json.loads((copy / "bundle.json").read_text()))
        return copy

    return copy_of


def named_files(bundle):
    try:
        checked_bundle(bundle)
    except ChainlabError as error:
        return re.findall(rf"^{re.escape(str(bundle))}/([^\s:]+):", str(error), re.MULTILINE)
    return []


@pytest.mark.parametrize("checksums", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_each_file_is_named_wherever_it_is_cut(copy_of, name, checksums):
    bundle = copy_of(name, checksums=checksums)
    assert named_files(bundle) == []
    for path in visible_files(bundle):
        whole = path.read_bytes()
        lengths = {0, len(whole) // 2, len(whole.rstrip()) - 1}
        if checksums or path.name != "units.txt":  # a list for the user, which nothing reads
            lengths.add(whole.rstrip().rfind(b"\n") + 1)
        if path.name == "mfcc.conf":  # every start of it is a valid config
            lengths = range(len(whole.rstrip()))
        for length in lengths:
            path.write_bytes(whole[:length])
            assert named_files(bundle) == [str(path.relative_to(bundle))], length
        path.write_bytes(whole)


def test_a_changed_byte_and_a_lost_file_are_both_named(copy_of):
    bundle = copy_of("chain", checksums=True)
    content = bytearray((bundle / "graph/HCLG.fst").read_bytes())
    content[-6] ^= 1
    (bundle / "graph/HCLG.fst").write_bytes(content)
    (bundle / "lang/G.carpa").unlink()
    assert named_files(bundle) == ["graph/HCLG.fst", "lang/G.carpa"]


@pytest.mark.parametrize("checksums", [False, True])
def test_users_may_add_files_and_edit_the_search(copy_of, checksums):
    bundle = copy_of("chain", checksums=checksums)
    (bundle / "README").write_text("first")
    manifest = json.loads((bundle / "bundle.json").read_text())
    if checksums:
        write_manifest(bundle, **manifest | {"beam": 9})
    (bundle / "README").write_text("")
    (bundle / "lang/notes.txt").write_text("no line break")
    manifest = json.loads((bundle / "bundle.json").read_text())
    (bundle / "bundle.json").write_text(json.dumps(manifest | {"beam": 8}))
    assert checked_bundle(bundle)["beam"] == 8


def test_a_released_bundle_that_was_edited_still_opens(copy_of):
    bundle = copy_of("chain", checksums=False)
    for name, addition in {"mfcc.conf": "--dither=0", "graph/words.txt": "new 8"}.items():
        (bundle / name).write_text((bundle / name).read_text() + addition)
    for folder in ("graph", "lang"):
        (bundle / folder / "phones/optional_silence.txt").write_text("SIL")
    run_kaldi(["fstconvert", "--fst_type=vector", "graph/HCLG.fst", "new"], cwd=bundle)
    (bundle / "new").replace(bundle / "graph/HCLG.fst")
    assert named_files(bundle) == []


def test_a_file_replaced_on_purpose_is_taken_once_its_entry_is_removed(copy_of):
    bundle = copy_of("chain", checksums=True)
    run_kaldi(["fstconvert", "--fst_type=vector", "graph/HCLG.fst", "new"], cwd=bundle)
    (bundle / "new").replace(bundle / "graph/HCLG.fst")
    with pytest.raises(ChainlabError, match='on purpose, remove its entry from "files"'):
        checked_bundle(bundle)

    manifest = json.loads((bundle / "bundle.json").read_text())
    del manifest["files"]["graph/HCLG.fst"]
    (bundle / "bundle.json").write_text(json.dumps(manifest))
    assert named_files(bundle) == []
    (bundle / "graph/HCLG.fst").write_bytes((bundle / "graph/HCLG.fst").read_bytes()[:-16])
    assert named_files(bundle) == ["graph/HCLG.fst"]


@pytest.mark.parametrize(
    ("name", "damaged", "command"),
    [
        ("chain", "tree", "transcribe {model} {audio} --output-dir {out}"),
        ("chain", "lang/G.fst", "align {model} {audio} --output-dir {out}"),
        ("chain", "tree", "infer {model} {data} ark:{out}"),
        ("chain", "lang/L.fst", "export --format=vosk {model} {out}"),
        ("chain", "graph/words.txt", "export --format=kaldi {model} {out}"),
        ("transformer", "lm.arpa", "export --format=onnx {model} {out}"),
        ("enhancer", "network.pt", "enhance {model} {audio} {out}.wav"),
    ],
)
def test_no_command_makes_anything_of_it(chainlab, copy_of, stored, name, damaged, command):
    bundle = copy_of(name, checksums=False)
    (bundle / damaged).write_bytes((bundle / damaged).read_bytes()[:20])
    places = {"audio": stored / "sample.wav", "data": stored / "chain/data/dev_hires"}
    places |= {"model": bundle, "out": bundle.with_name("out")}

    error = chainlab(*(word.format(**places) for word in command.split()), status=1).err

    assert f"{bundle / damaged}: is cut short" in error
    assert not [path for path in visible_files(bundle.parent) if bundle not in path.parents]
