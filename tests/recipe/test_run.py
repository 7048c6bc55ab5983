"""The recipe as its users meet it, on the shortened corpus."""

import json
import re
import shutil
import subprocess

import pytest

from chainlab.bundle.opening import open_bundle
from chainlab.config.schema import Config
from chainlab.errors import ChainlabError
from chainlab.export.kaldi_files import write_graph
from chainlab.kaldi.tables import read_table
from chainlab.steps import get_egs as egs
from jobs.processes import CHAINLAB, run, succeed
from prerequisites import ROOT
from tiny import recipe_command, set_flags


@pytest.fixture
def work_dir(tiny_run, tmp_path):
    return shutil.copytree(tiny_run, tmp_path / "copy")


@pytest.fixture
def again(tiny_corpus, work_dir):
    return lambda *flags: succeed(recipe_command(tiny_corpus, work_dir, *flags), seconds=600)


def steps_that(screen, verb):
    return set(re.findall(rf"(\w+) \S+: {verb}", screen))


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_screen_has_a_line_per_stage_then_the_error_rates(tiny_run):
    screen = (tiny_run.parent / "screen.txt").read_text()
    assert re.findall(r"^Stage (\d) .* \d\d:\d\d$", screen, re.MULTILINE) == list("012345678")
    wer = (tiny_run / "exp/chain/decode_test/wer").read_text().strip()
    assert screen.strip().splitlines()[-1].startswith(f"test {wer}  95% interval ")
    assert "LOG (" not in screen and len(screen.splitlines()) < 25


def test_kaldi_finds_the_same_error_rate_in_our_hypotheses(tiny_run):
    command = ". ./path.sh; compute-wer ark:data/test/text ark:exp/chain/decode_test/hyp.txt"
    report = succeed(["bash", "-c", command], cwd=tiny_run)
    assert report.splitlines()[0] == (tiny_run / "exp/chain/decode_test/wer").read_text().strip()


def test_no_held_out_utterance_is_among_the_training_egs(tiny_run, tiny_egs):
    def utterances_in(*archives):
        listing = ". ./path.sh; cat $@ | nnet3-chain-copy-egs ark:- ark,t:- | grep -ao '^[^ ]* <Nn'"
        paths = [path.relative_to(tiny_run) for path in archives]
        keys = succeed(["bash", "-c", listing, "-", *paths], cwd=tiny_run).split()[::2]
        return {key.removeprefix("sp0.9-").rpartition("-")[0] for key in keys}

    training = utterances_in(*tiny_egs.glob("cegs.*.ark"))
    validation = utterances_in(tiny_egs / "valid_diagnostic.cegs")
    assert training and validation and not training & validation
    assert training | validation <= set(read_table(tiny_run / "data/train/text"))


def test_a_moved_run_with_other_jobs_and_ranks_is_current(again, work_dir):
    screen = again("--nj", "3", "--set", "train.world_size=2")
    assert len(re.findall(r"^Stage .* current, so skipped$", screen, re.MULTILINE)) == 9
    assert str(work_dir) in (work_dir / "data/test_hires/feats.scp").read_text()


def test_added_words_would_redo_only_the_lm_and_decoding(again, work_dir, tmp_path):
    (tmp_path / "extra").write_text("MESS M EH S\n")
    before = snapshot(work_dir)

    screen = again("--stage=1", "--dry_run", "--set", f"lexicon.extra_words={tmp_path}/extra")

    expected = {"prepare_grammar", "make_graph", "draft_bundle", "decode", "score", "make_bundle"}
    assert steps_that(screen, "would run") == expected
    assert snapshot(work_dir) == before


def test_retraining_keeps_the_old_model_and_does_not_reuse_its_output(again, work_dir):
    chain = work_dir / "exp/chain"
    model, lattices = ((chain / name).read_bytes() for name in ("final.pt", "decode_dev/lat.1.gz"))

    screen = again("--stage", "6", "--stop_stage", "7", "--set", "train.seed=1")

    assert "train.seed changed from 0 to 1" in screen
    assert (work_dir / "exp/chain.old.1/final.pt").read_bytes() == model
    assert (chain / "decode_dev/lat.1.gz").read_bytes() != lattices


def test_an_added_epoch_resumes_and_makes_decoding_stale(again, work_dir):
    first = (work_dir / "exp/chain/epoch-0.pt").read_bytes()
    longer = set_flags("train.epochs=3", "decode.checkpoint=last")

    assert steps_that(again("--stage=6", "--stop-stage=6", *longer), "resumed") == {"train_chain"}

    assert (work_dir / "exp/chain/epoch-0.pt").read_bytes() == first
    assert (work_dir / "exp/chain/epoch-2-info").exists()
    assert "decode" in steps_that(again("--stage=7", "--dry-run", *longer), "would run")


def test_a_stage_without_its_input_says_what_is_missing(tiny_corpus, tmp_path):
    result = run(recipe_command(tiny_corpus, tmp_path, "--stage", "3"))
    assert result.returncode == 1
    assert re.search(r"(?s)Missing: data/train/feats.scp.*from --stage 0;", result.stderr)


def test_the_stage_to_start_from_is_the_first_with_work_to_do(tiny_corpus, work_dir):
    shutil.rmtree(work_dir / "exp/chain/egs")
    assert "from --stage 5;" in run(recipe_command(tiny_corpus, work_dir, "--stage", "6")).stderr


def test_a_failure_shows_the_end_of_its_log_and_how_to_resume(tiny_corpus, work_dir):
    (work_dir / "data/test_hires/mfcc/feats.1.ark").write_bytes(b"not an archive")

    result = run(recipe_command(tiny_corpus, work_dir, "--stage", "7"))

    assert result.returncode == 1
    assert re.search(r"^Stage 7 .* failed$", result.stdout, re.MULTILINE)
    assert re.search(r"exp/chain/decode_test/log/decode.\d.log", result.stderr)
    assert "feats.1.ark" in result.stderr
    assert re.search(r"To resume: chainlab run .* --stage 7$", result.stderr.strip())


def test_too_little_disk_for_the_egs_is_refused_with_the_estimate(work_dir, monkeypatch):
    nearly_full = shutil.disk_usage(work_dir)._replace(free=100_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: nearly_full)
    data, split = work_dir / "data/train_sp_hires", work_dir / "exp/chain/split"
    with pytest.raises(ChainlabError, match=r"need about [1-3] MB, and .* has 0 MB free"):
        egs.plan(data, split, work_dir / "new", context=12, subsampling=3, config=Config())
    assert not (work_dir / "new").exists()


@pytest.mark.slow
def test_the_bundle_works_without_its_work_directory(tiny_run, tmp_path, kaldi):
    bundle = shutil.copytree(tiny_run / "exp/chain/model", tmp_path / "bundle")
    manifest = json.loads((bundle / "bundle.json").read_text())
    assert (manifest["version"], manifest["sample_rate"]) == (2, 8000)
    assert not any(bytes(tiny_run) in content for content in snapshot(bundle).values())

    succeed([CHAINLAB, "infer", bundle, tiny_run / "data/dev_hires", "ark:out.ark"], cwd=tmp_path)
    write_graph(open_bundle(bundle), tmp_path / "graph")
    graph = ("bundle/0.trans_mdl", "graph/HCLG.fst")
    succeed(["decode-faster-mapped", *graph, "ark:out.ark", "ark,t:words"], cwd=tmp_path)

    assert read_table(tmp_path / "words").keys() == read_table(tiny_run / "data/dev/text").keys()


@pytest.mark.parametrize(
    "script",
    [
        ROOT / "run.sh",
        *ROOT.glob("steps/*.sh"),
        *ROOT.glob("local/*.sh"),
        *ROOT.glob("egs/*/run.sh"),
    ],
    ids=lambda script: str(script.relative_to(ROOT)),
)
def test_every_script_has_help(script, tmp_path):
    assert "usage: " in subprocess.check_output([script, "--help"], cwd=tmp_path, text=True).lower()
