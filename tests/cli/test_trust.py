"""No command that comes with data runs without --trust-code, and none in a dry run."""

import json
import random
import shlex

import numpy as np
import pytest
import soundfile

from chainlab import read_egs
from chainlab.audio.commands import check_audio_script
from chainlab.audio.reading import inspect
from chainlab.audio.source import AudioSource, Distortion
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.errors import AudioError
from chainlab.files.text import write_lines
from chainlab.files.trust import UntrustedCode, is_trusted, trusting
from chainlab.kaldi.commands import check_options, check_script
from stepping import run_step

OURS = "python -m chainlab.audio"


@pytest.fixture
def ran(tmp_path, monkeypatch):
    """The file that the tests' commands would make."""
    monkeypatch.chdir(tmp_path)
    return tmp_path / "ran"


@pytest.fixture
def corpus(tmp_path, ran):
    folder, keys = tmp_path / "corpus", [f"u{number:02}" for number in range(12)]
    write_lines(folder / "wav.scp", (f"{key} touch {ran}; cat {key}.wav |" for key in keys))
    write_lines(folder / "text", (f"{key} one" for key in keys))
    for number, key in enumerate(keys):
        soundfile.write(folder / f"{key}.wav", np.random.default_rng(number).random(8000), 8000)
    return folder


@pytest.mark.parametrize(
    "entry",
    [
        "touch ran |",
        f"{OURS} a.wav 8000 1 1; touch ran |",
        f"{OURS} a.wav 8000 1 1 | touch ran |",
        f'{OURS} "$(touch ran)" 8000 1 1 |',
        f"{OURS} 'touch ran |' 8000 1 1 |",
        f"{OURS} a.wav 8000 1 1 'touch ran |' '' 5.0 1 |",
        f"{OURS} a.wav 8000 1 1 '' 'touch ran |' 5.0 1 |",
        f"{OURS} 'touch ran 8000 1 1 |",
        f"{OURS} touch ran |",
    ],
)
def test_an_imitation_of_our_entries_is_refused_with_its_line(tmp_path, entry):
    write_lines(tmp_path / "wav.scp", ["a a.wav", f"a {entry}"])
    with pytest.raises(UntrustedCode, match=r"wav.scp:2: .*\n.*touch ran.*\n.*--trust-code"):
        check_audio_script(tmp_path / "wav.scp")


def test_our_entries_need_no_trust_whatever_their_files_are_called(tmp_path):
    draw, sources = random.Random(0), []
    for _ in range(300):
        audio, noise = (
            AudioSource.of_file(tmp_path / "".join(draw.choices("a é'\"|;$`\\:1", k=6))).location
            for _ in range(2)
        )
        sources.append(AudioSource(audio, 8000, 0.9, 1e-05, Distortion("", noise, -2.5, 7), 1))
    write_lines(tmp_path / "wav.scp", (f"u {each.entry()}" for each in sources))

    check_audio_script(tmp_path / "wav.scp")

    assert [AudioSource.parse(each.entry()) for each in sources] == sources


def test_a_corpus_of_our_entries_or_of_odd_names_stays_one_of_files(tmp_path):
    write_lines(tmp_path / "wav.scp", [f"a {OURS} a.flac 8000 1 1 |", "b ;touch ran |/"])
    write_lines(tmp_path / "text", ["a A", "b B"])
    (tmp_path / "a.flac").touch()
    first, second = (AudioSource.parse(each.audio) for each in read_corpus(tmp_path)[1])
    assert first == AudioSource(f"{tmp_path}/a.flac", 8000) and not second.is_command


def test_the_reader_itself_runs_nothing_untrusted_or_in_a_dry_run(ran, monkeypatch):
    for is_dry_run in ("", "/dev/null"):
        monkeypatch.setenv("CHAINLAB_DRY_RUN", is_dry_run)
        with trusting(bool(is_dry_run)), pytest.raises(AudioError, match="--trust-code"):
            inspect(AudioSource("touch ran |"))
    assert not ran.exists()


@pytest.mark.parametrize("entry", ["x |", "x |[0:9]", "x |\r", "x\r|", f"{OURS} a 8000 1 1 |"])
def test_whatever_kaldi_takes_for_a_pipe_is_refused(tmp_path, entry):
    write_lines(tmp_path / "feats.scp", ["a /odd |/feats.ark:2[0:9]"])
    check_script(tmp_path / "feats.scp")
    write_lines(tmp_path / "feats.scp", [f"a {entry}"])
    with pytest.raises(UntrustedCode):
        check_script(tmp_path / "feats.scp")


def test_an_option_may_not_name_a_table_and_a_refusal_hides_nothing(tmp_path):
    write_lines(tmp_path / "mfcc.conf", ["--dither=0 # not ark: x", "--vtln-map=ark:x\x1b[2K |"])
    with pytest.raises(UntrustedCode, match=r"mfcc.conf:2: .*\n.*ark:x\\x1b\[2K"):
        check_options(tmp_path / "mfcc.conf")


@pytest.mark.parametrize("command", ["transcribe", "align", "score", "enhance"])
def test_a_command_refuses_before_it_opens_its_model(chainlab, corpus, ran, command):
    said = chainlab(command, "model", corpus, *["out"] * (command == "enhance"), status=1).err
    assert f"{corpus}/wav.scp:1: " in said and f"touch {ran}; cat u00.wav |" in said
    assert not ran.exists()


@pytest.mark.parametrize("table", ["feats.scp", "named"])
def test_infer_refuses_commands_in_its_tables(chainlab, tiny_run, ran, tmp_path, table):
    first = (tiny_run / "data/dev_hires/feats.scp").read_text().splitlines()[0]
    write_lines(tmp_path / "feats.scp", [first])
    write_lines(tmp_path / table, [f"{first.split()[0]} touch ran |"])
    command = ("infer", tiny_run / "exp/chain", ".", "ark:/dev/null", "--ivectors=named")
    assert f"{table}:1: " in chainlab(*command, status=1).err and not ran.exists()


def test_read_egs_runs_a_scripts_command_only_if_told_to(tiny_egs, ran):
    archive = tiny_egs / "valid_diagnostic.cegs"
    start = archive.read_bytes().index(b" ") + 2
    command = f"touch ran; tail -c +{start} {shlex.quote(str(archive))} || true |"
    write_lines(ran.with_name("egs.scp"), [f"a {command}"])
    with pytest.raises(UntrustedCode, match="trust_code=True"):
        list(read_egs("egs.scp"))
    assert not ran.exists()
    assert next(read_egs("egs.scp", 1, trust_code=True)) and ran.exists()


def test_a_step_refuses_a_data_directory_that_skipped_stage_0(corpus, ran, tmp_path):
    result = run_step(tmp_path, "perturb_data", "corpus", "data/sp")
    assert result.returncode == 1 and "corpus/wav.scp:1: " in result.stderr


def test_a_work_directory_remembers_the_flag_and_a_dry_run_runs_nothing(chainlab, corpus, ran):
    run = ("run", "--recipe=custom", "--corpus-dir", corpus, "--work-dir=work", "--stop-stage=0")
    run += ("--set=lexicon.source=graphemes", "--nj=1")
    assert "wav.scp:1: " in chainlab(*run, status=1).err
    assert "would run" in chainlab(*run, "--trust-code", "--dry-run").out
    assert not ran.exists()

    chainlab(*run, "--trust-code")
    ran.unlink()
    assert not is_trusted()
    assert "Remembered: --trust-code" in chainlab(*run, "--dry-run", "--force").out
    assert "wav.scp:1: " in chainlab(*run, "--no-trust-code", status=1).err
    assert not ran.exists()
    assert json.loads(ran.with_name("work").joinpath(".chainlab/run.json").read_text())[
        "trusts_code"
    ]
