"""The manual is the promise of what keeps working."""

import inspect
import re
import shlex
import shutil
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
import soundfile
import torch

from chainlab import ChainLoss, DenominatorGraph, read_egs
from chainlab.cli import COMMANDS, main
from chainlab.cli.parsing import Parser
from chainlab.config.loading import load_config
from chainlab.config.schema import Config
from chainlab.recipe.work_dir import recipe_names
from chainlab.training.checkpoint import load_checkpoint
from prerequisites import ROOT
from speech import RATE, best_learnt

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(language, pages=PAGES):
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [block for page in pages for block in pattern.findall(page.read_text())]


def shell_commands():
    """The words of each, without variables before it, or a redirection after it."""
    for line in "".join(blocks("sh")).replace("\\\n", " ").splitlines():
        words = shlex.shlex(line, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        for command in re.split(r"\0(?:&&|\|)\0", "\0".join(words)):
            if bare := re.sub(r"^(sudo\0|\w+=[^\0]*\0)*|\0>.*", "", command):
                yield bare.split("\0")


class Parsed(Exception):
    """Stops a command once it has read its arguments."""


@pytest.fixture
def parse(monkeypatch):
    """Gives a command's parser, and what that makes of the arguments."""

    def stopping(method):
        def parse_and_stop(parser, arguments):
            if arguments == ["--help"]:
                raise Parsed(parser, None)
            raise Parsed(parser, method(parser, arguments))

        return parse_and_stop

    for name in ("parse_args", "parse_intermixed_args"):
        monkeypatch.setattr(Parser, name, stopping(getattr(Parser, name)))

    def parse(arguments):
        with pytest.raises(Parsed) as stopped:
            main(arguments)
        return stopped.value.args

    return parse


def test_the_commands_and_settings_in_the_examples_are_understood(parse):
    examples = [each[1:] for each in shell_commands() if each[0] == "chainlab"]
    examples += (["run", *each[1:]] for each in shell_commands() if each[0] == "./run.sh")
    assert len(examples) > 50
    for arguments in examples:
        given = vars(parse(arguments)[1])
        assert given.get("recipe") in (None, *recipe_names()), arguments
        load_config([], given.get("set", []))


def test_the_scripts_in_the_examples_exist_and_know_their_flags():
    checked = 0
    for words in shell_commands():
        script, *arguments = words[1:] if words[0] in ("python", ".") else words
        if script.endswith((".py", ".sh")) and script != "./run.sh":
            source = (ROOT / script.lstrip("./")).read_text()
            if "steps/" in script:
                source += (ROOT / "steps/lib/step.sh").read_text()
            assert not [x for x in arguments if x.startswith("--") and x not in source], words
            checked += 1
    assert checked > 10


@pytest.mark.parametrize("command", COMMANDS)
def test_every_flag_is_in_the_manual(parse, command):
    written = set(re.findall(r"--[a-z-]+", "".join(page.read_text() for page in PAGES)))
    usage = parse([command, "--help"])[0].format_usage()
    assert set(re.findall(r"--[a-z-]+", usage)) <= written


@pytest.fixture
def readers_folder(chainlab, tiny_run, bundle, tmp_path, monkeypatch):
    """The current folder has the files that the examples name. Gives the speech in them."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(bundle, "exp/chain/model")
    for name in ("den.fst", "egs"):
        Path("exp/chain", name).symlink_to(tiny_run / "exp/chain" / name)
    spoken = best_learnt(tiny_run, bundle)
    samples = soundfile.read(spoken.audio, dtype="float32")[0]
    for name in ("call.flac", "call.wav", "talk.flac"):
        soundfile.write(name, samples, RATE)
    for name in ("talk.txt", "names.txt"):
        Path(name).write_text(" ".join(spoken.words))
    chainlab("infer", bundle, tiny_run / "data/dev_hires", "ark:output.ark")
    chainlab("export", "--format=vosk", bundle, "my-vosk")
    return samples, spoken.words


def microphone_that_hears(samples):
    """Stands for the module sounddevice. Its user presses Ctrl-C when the samples end."""
    pieces = list(samples.repeat(2)[: len(samples) // 1600 * 3200].reshape(-1, 3200, 1))

    def read(_):
        if not pieces:
            raise KeyboardInterrupt
        return pieces.pop(0), False

    return SimpleNamespace(InputStream=lambda **_: nullcontext(SimpleNamespace(read=read)))


@pytest.mark.usefixtures("kaldi")
def test_the_python_examples_run(readers_folder, monkeypatch, capsys):
    """Those of the tutorial run in a test of its own."""
    samples, words = readers_folder
    monkeypatch.setitem(sys.modules, "sounddevice", microphone_that_hears(samples))
    pdfs = load_checkpoint(Path("exp/chain/model/network.pt"))["task"]["network"]["num_pdfs"]
    egs, den_fst = "ark:exp/chain/egs/cegs.1.ark", "exp/chain/den.fst"
    batch = next(iter(read_egs(egs, left_context=0, right_context=0)))
    given = {
        **{"Path": Path, "Config": Config, "model": "exp/chain/model", "rspecifier": egs},
        **{"path": den_fst, "num_pdfs": pdfs, "graph": DenominatorGraph.read(den_fst, pdfs)},
        "output": torch.zeros(len(batch.features), batch.features.shape[1] // 3, pdfs),
        "supervision": batch.supervision,
    }
    names = {"ChainLoss": ChainLoss}
    for code in blocks("python", [page for page in PAGES if page.stem != "tutorial"]):
        if code.startswith("read_egs("):  # a signature
            exec(f"def {code.strip()}: ...", shown := {})
            assert defaults_of(shown["read_egs"]) == defaults_of(read_egs)
            continue
        with suppress(KeyboardInterrupt):
            exec(code.replace("424", str(pdfs)), names := names | given)

    printed = capsys.readouterr().out
    assert printed.count(" ".join(words)) >= 2 and "objf" in printed
    assert names["result"].weight > 0 and names["alignment"].written
    assert names["Small"](40, 0, 7)(torch.zeros(2, 4 + 3 * 5 + 4, 40)).shape == (2, 5, 7)


def defaults_of(function):
    return [(x.name, x.kind, x.default) for x in inspect.signature(function).parameters.values()]


def test_the_manuals_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
        return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}

    broken = []
    for page in (*PAGES, *ROOT.glob("egs/*/RESULTS.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert broken == []
