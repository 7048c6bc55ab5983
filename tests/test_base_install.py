"""The base package runs models, with none of the libraries that the extras add."""

import ast
import json
import sys
import tomllib
from importlib.metadata import packages_distributions, requires

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from chainlab.audio.reading import find_audio
from chainlab.bundle.opening import open_bundle
from chainlab.files.archives import unpack
from jobs.processes import succeed
from prerequisites import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PACKAGE = ROOT / "pytorch/chainlab"
# Each is imported within a function, which first names the extra that has it.
BEYOND_THE_BASE = {
    "acoustics/own_network.py": {"torch"},
    "audio/rooms.py": {"pyroomacoustics"},
    "kaldi/programs.py": {"rattler"},
    "scoring/quality.py": {"pystoi"},
}


def with_their_needs(requirements):
    found = set()
    for each in map(Requirement, requirements):
        if not each.marker or each.marker.evaluate({"extra": ""}):
            found |= {canonicalize_name(each.name), *with_their_needs(requires(each.name) or ())}
    return found


def modules_beyond_the_base():
    base = with_their_needs(PROJECT["project"]["dependencies"]) | {"chainlab", "pip"}
    homes = packages_distributions().items()
    return {module for module, names in homes if base.isdisjoint(map(canonicalize_name, names))}


def in_the_base(program, *arguments, cwd=None):
    """Run it where those modules cannot be imported."""
    hiding = f"import sys\nsys.modules.update(dict.fromkeys({modules_beyond_the_base()}))\n"
    return succeed([sys.executable, "-c", hiding + program, *arguments], seconds=900, cwd=cwd)


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (each.name.partition(".")[0] for each in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module.partition(".")[0]


def test_the_running_half_imports_only_the_base_libraries():
    layers = PROJECT["tool"]["importlinter"]["contracts"][0]["layers"]
    running = " ".join(layers[layers.index("recognition") :]).split()
    unwanted, found = modules_beyond_the_base() | {"pydantic"}, {}
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE)
        if name.parts[0].removesuffix(".py") in running:
            found[str(name)] = unwanted.intersection(imported_by(path))
    assert {name: modules for name, modules in found.items() if modules} == BEYOND_THE_BASE


def test_what_needs_the_extra_gives_the_line_to_type():
    program = """
import chainlab, pydoc
from chainlab.cli import COMMANDS, main
sys.stderr = sys.stdout
for name in COMMANDS:
    try:
        assert main([name, "--help"]) == 1
    except SystemExit as helped:
        assert helped.code == 0
assert main(["export", "--format=onnx", "english", "absent.onnx"]) == 1
for name in chainlab.__all__:
    try:
        getattr(chainlab, name)
    except ImportError as error:
        print("error:", error)
pydoc.render_doc(chainlab)
"""
    errors = in_the_base(program).split("error: ")[1:]
    commands = ("run", "train", "infer", "decode", "adapt", "report", "info", "doctor")
    assert [each.partition(" needs torch")[0] for each in errors] == [
        *(f"chainlab {name}" for name in commands),
        "exporting to onnx",
        *("chainlab.ChainLoss", "chainlab.DenominatorGraph", "chainlab.read_egs"),
    ]
    assert all("pip install 'chainlab[train]'\n" in each and "/whl/cpu" in each for each in errors)


@pytest.mark.slow
def test_the_commands_that_run_models_need_no_extra(shared, tmp_path):
    audio = find_audio(shared / "corpora/librispeech/dev")[0]
    said = next(audio.parent.glob("*.trans.txt")).read_text().splitlines()[0].split()[1:]
    (tmp_path / "corpus").mkdir()
    (clip := tmp_path / f"corpus/clip{audio.suffix}").symlink_to(audio)
    clip.with_suffix(".txt").write_text(" ".join(said))
    (tmp_path / "names.txt").write_text("Zorblatt & 21 sons\n")  # for G2P and the numbers
    unpack(ROOT / "tests/compatibility/stored/3/files.tar.xz", tmp_path / "old")
    enhancer = open_bundle(tmp_path / "old/enhancer/exp/enhance/model").path
    commands = [
        ["export", "--format=bundle", "english", "copy"],
        ["transcribe", "copy", "corpus", "--hotwords=names.txt", "--format=srt"],
        ["align", "copy", "corpus", "--output-dir=aligned"],
        ["score", "copy", "corpus"],
        ["enhance", str(enhancer), str(clip), "clean.wav"],
    ]
    program = f"""
from chainlab import Recognizer
print(Recognizer.load("english").transcribe({str(clip)!r}).text)
assert not [name for name in ("pydantic", "kaldi_native_fbank", "jinja2") if name in sys.modules]
from chainlab.cli import main
assert not any(map(main, {commands}))
"""
    printed = in_the_base(program, cwd=tmp_path)

    assert len({*printed.splitlines()[0].upper().split()} & {*said}) > len({*said}) / 2
    assert " --> " in printed and "%WER" in printed
    aligned = json.loads((tmp_path / "aligned/clip.aligned.json").read_text())
    assert [word["text"] for word in aligned["written"]] == said
    for name in ("aligned/clip.aligned.html", "clean.wav"):
        assert (tmp_path / name).stat().st_size
