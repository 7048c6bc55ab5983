"""A work directory through what happens to real ones."""

import json
import os
import shutil
import subprocess

import pytest

from jobs.processes import CHAINLAB, run, succeed
from prerequisites import require
from records import files_in_no_record
from tiny import TINY_SETTINGS, recipe_command, set_flags


@pytest.fixture
def work_dir(tiny_run, tmp_path):
    return shutil.copytree(tiny_run, tmp_path / "copy")


def remembering(work_dir, *flags):
    return [CHAINLAB, "run", "--work-dir", work_dir, *set_flags(*TINY_SETTINGS), *flags]


def test_every_file_is_in_a_steps_record(tiny_run):
    assert files_in_no_record(tiny_run) == []


def test_the_users_files_outlast_a_new_lm(tiny_corpus, work_dir):
    names = ("model/README.md", "model/lang/phones/.mine", "graph/words.old", "decode_dev/wer.png")
    names += ("report.html",)
    mine = [work_dir / "data/lang_test/my.arpa", *(work_dir / "exp/chain" / n for n in names)]
    for path in mine:
        path.write_text("mine")

    for stages in (("--stage=1", "--stop-stage=1"), ("--stage=7",)):
        screen = succeed(
            recipe_command(tiny_corpus, work_dir, *stages, "--set=lm.order=2"), seconds=300
        )

    assert "make_bundle exp/chain/model: redone" in screen and "no report was written" in screen
    assert {path.read_text() for path in mine} == {"mine"}
    assert not list(work_dir.rglob("*.old.*"))


def test_a_moved_corpus_with_other_jobs_recomputes_no_features(tiny_corpus, work_dir, tmp_path):
    moved = shutil.copytree(tiny_corpus, tmp_path / "moved")

    screen = succeed(recipe_command(moved, work_dir, "--nj=1"), seconds=300)

    redone = {line.split()[0] for line in screen.splitlines() if ": redone" in line}
    assert redone == {"prompts_data", "validate_data", "perturb_data", "augment_data"}
    assert str(moved) in (work_dir / "data/dev_hires/wav.scp").read_text()


def test_a_deleted_average_is_written_again(tiny_corpus, work_dir):
    command = recipe_command(tiny_corpus, work_dir, "--stage=6", "--stop-stage=6")
    command += set_flags("train.average_last=2")
    record = work_dir / "exp/chain/.train_chain.json"
    record.write_text(record.read_text().replace('"average_last": "1"', '"average_last": "2"'))

    assert "resumed, as exp/chain/averaged.pt is missing" in succeed(command, seconds=300)
    assert (work_dir / "exp/chain/averaged.pt").exists()


@pytest.mark.parametrize("exists", [False, True])
def test_a_mistyped_corpus_is_not_remembered(tiny_corpus, work_dir, tmp_path, exists):
    if exists:
        (tmp_path / "typo").mkdir()
    assert run(remembering(work_dir, "--corpus-dir", tmp_path / "typo")).returncode == 1
    assert json.loads((work_dir / ".chainlab/run.json").read_text())["corpus_dir"] == str(
        tiny_corpus
    )


@pytest.fixture
def small_disk(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    mounting = ["mount", "-t", "tmpfs", "-o", "size=100k", "tmpfs", disk]
    can_mount = os.geteuid() == 0 and subprocess.run(mounting).returncode == 0
    require(can_mount, "needs the right to mount a small disk")
    yield disk
    subprocess.run(["umount", disk], check=True)


def test_a_full_disk_under_kaldi_is_named(tiny_corpus, work_dir, small_disk):
    shutil.rmtree(work_dir / "exp/tri2_lats")
    (work_dir / "exp/tri2_lats").symlink_to(small_disk)

    result = run(recipe_command(tiny_corpus, work_dir, "--stage=3"), seconds=300)

    assert result.returncode and f"the disk that holds {small_disk} is full" in result.stderr
