import errno
import json
import os
from pathlib import Path

import pytest

from chainlab.errors import ChainlabError
from chainlab.files import hashes
from chainlab.files.disk_table import DiskTable
from chainlab.files.trust import TRUST_VARIABLE
from chainlab.recipe.digests import audio_digest, digest, sampled_audio_digest
from chainlab.recipe.record import RECORD_VERSION
from chainlab.recipe.step import Step
from chainlab.recipe.tracking import SKIP_STATUS, begin, finish

RESULT = Path("out/result")


@pytest.fixture
def attempt(tmp_path, monkeypatch, capsys):
    """Runs a step that writes `out/result` from `input`; returns whether it ran, and its words."""
    monkeypatch.chdir(tmp_path)
    Path("input").write_text("one")

    def attempt(flags="", killed=False):
        digest.cache_clear()
        audio_digest.cache_clear()
        sampled_audio_digest.cache_clear()
        declaration = Step.parse(f"step out --needs input --makes result {flags}".split())
        ran = begin(declaration) != SKIP_STATUS
        if ran:
            with RESULT.open("a") as result:
                result.write("x")
            if not killed:
                finish(declaration)
        return ran, capsys.readouterr().out.strip()

    return attempt


def test_a_current_step_is_skipped_whatever_the_clocks_say(attempt):
    attempt()
    os.utime("input", (4e9, 4e9))
    assert attempt() == (False, "step out: current, so skipped")


def test_a_changed_input_redoes_it_even_with_its_old_size_and_time(attempt):
    attempt()
    before = Path("input").stat()
    Path("input").write_text("two")
    os.utime("input", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert attempt() == (True, "step out: redone, as input changed")
    assert RESULT.read_text() == "x"


@pytest.mark.parametrize(
    ("first", "then", "said"),
    [
        ("--settings a=1", "--settings a=2", "redone, as a changed from 1 to 2"),
        ("", "--settings train.epochs=6 lm.arpa=", "current, so skipped"),
        ("", "--settings train.epochs=7", "redone, as train.epochs changed from 6 to 7"),
        ("", "--settings a=3 --defaults a=3", "current, so skipped"),
        ("", "--settings a=3", "redone, as a changed from null to 3"),
        ("", "--uses absent", "current, so skipped"),
        ("", "--uses /dev/null", "redone, as /dev/null changed"),
        ("--shared-if a=1", "--shared-if a=2", "current, so skipped"),
        ("--resumes a=1", "--resumes a=1 --restores b", "resumed, as out/b is missing"),
        ("--at-least context=9", "--at-least context=5", "current, so skipped"),
        ("--at-least context=5", "--at-least context=9", "redone, as context grew from 5 to 9"),
        ("--resumes epochs=2", "--resumes epochs=3", "resumed, as epochs changed from 2 to 3"),
        ("--revises mean=1", "--revises mean=4", "resumed, as mean changed from 1 to 4"),
        ("--resumes epochs=3", "--resumes epochs=2", "redone, as epochs changed from 3 to 2"),
    ],
)
def test_what_a_change_of_settings_does(attempt, first, then, said):
    attempt(first)
    assert attempt(then)[1] == f"step out: {said}"
    assert RESULT.read_text() == ("xx" if "resumed" in said else "x")


@pytest.mark.parametrize(("flags", "content"), [("", "x"), ("--resumes epochs=2", "xx")])
def test_a_half_written_result_never_counts(attempt, flags, content):
    attempt(flags, killed=True)
    ran, said = attempt(flags)
    assert ran and "did not finish" in said
    assert RESULT.read_text() == content


def test_a_deleted_result_is_made_again(attempt):
    attempt()
    RESULT.unlink()
    assert attempt() == (True, "step out: redone, as out/result is missing")


def test_force_moves_a_trained_model_aside(attempt, monkeypatch):
    attempt("--keeps result")
    monkeypatch.setenv("CHAINLAB_FORCE", "1")
    for number in (1, 2):
        RESULT.write_text(f"model {number}")
        assert f"moved the previous model to out.old.{number}" in attempt("--keeps result")[1]
    assert [Path(f"out.old.{n}/result").read_text() for n in (1, 2)] == ["model 1", "model 2"]


def test_a_directory_that_we_did_not_write_is_never_overwritten(attempt, monkeypatch):
    monkeypatch.setenv("CHAINLAB_FORCE", "1")
    Path("out").mkdir()
    Path("out/notes").write_text("mine")
    with pytest.raises(ChainlabError, match="did not write out/notes"):
        attempt()

    RESULT.write_text("mine")
    ran, said = attempt()
    assert not ran and "adopted" in said
    assert RESULT.read_text() == Path("out/notes").read_text() == "mine"


def test_a_link_into_another_work_directory_is_never_written_through(attempt):
    Path("disk/out").mkdir(parents=True)
    Path("out").symlink_to("disk/out")
    attempt("--settings a=1")
    assert attempt("--settings a=2")[0]

    Path("disk/.chainlab").mkdir()
    ran, said = attempt("--settings a=3")
    assert not ran and "adopted" in said


def test_a_result_that_a_model_in_a_subfolder_needs_is_moved_aside(attempt):
    attempt("--settings a=1")
    mine = write("out/mine/run/final.pt")
    attempt("--settings a=2 --owns result --keeps **/*.pt")
    assert mine.exists() and Path("out.old.1/result").exists()


def write(name, text="mine"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)
    return Path(name)


def as_released(record="out/.step.json"):
    fields = ("settings", "minimums", "goals", "revisions", "inputs", "state")
    stored = json.loads(Path(record).read_text())
    write(record, json.dumps({"version": 1} | {name: stored[name] for name in fields}))


@pytest.mark.parametrize("record", ["finished", "killed", "released", "damaged"])
def test_the_users_files_stay_where_they_are(attempt, record):
    owns = "--owns lat.#.gz log/*.log"
    attempt(f"--settings a=1 {owns}", killed=record == "killed")
    names = ("notes.txt", ".hidden", ".mine.json", "lat.mine.gz", "log/why.txt", "samples/a.wav")
    mine = [write(f"out/{name}") for name in names]
    if record == "released":
        as_released()
    if record == "damaged":
        write("out/.step.json", "{")

    assert attempt(f"--settings a=2 {owns}")[0]

    assert RESULT.read_text() == "x" and all(path.exists() for path in mine)
    assert Path("out.old.1").exists() == (record in ("released", "damaged"))


@pytest.mark.parametrize("is_released", [False, True])
@pytest.mark.parametrize("owns", ["--owns lm.arpa", ""])
@pytest.mark.parametrize("name", ["result", "lm.arpa"])
def test_a_file_that_the_user_changed_or_that_is_in_the_way_is_moved(
    attempt, name, owns, is_released
):
    attempt(f"--settings a=1 {owns}")
    write(f"out/{name}", "y")
    if is_released:
        as_released()
    assert "to out.old.1" in attempt(f"--settings a=2 {owns}")[1]
    assert Path("out.old.1", name).read_text() == "y"


def test_nothing_is_deleted_through_a_link(attempt):
    attempt("--settings a=1 --owns phones")
    mine = write("elsewhere/sets.int")
    Path("out/phones").symlink_to("../elsewhere")
    attempt("--settings a=2 --owns phones")
    assert mine.exists()


def test_later_results_move_aside_with_a_model_but_the_users_files_do_not(attempt):
    attempt("--settings a=1")
    later = Step.parse(["decode", "out/decode_dev", "--makes", "wer", "--owns", "wer"])
    begin(later)
    write("out/decode_dev/wer")
    finish(later)
    mine = [write("out/decode_dev/analysis"), write("out/decode_notes/a")]

    attempt("--settings a=2 --owns result --keeps result --carries decode_*")

    assert all(path.exists() for path in mine) and not Path("out/decode_dev/wer").exists()
    assert Path("out.old.1/decode_dev/wer").exists()


@pytest.fixture
def corpus(attempt):
    def corpus(folder, sound="one"):
        write("wav.scp", f"a {write(f'{folder}/a.wav', sound).absolute()}\n")

    corpus("here")
    return corpus


def test_audio_that_has_moved_is_the_same_and_other_audio_of_its_size_is_not(attempt, corpus):
    attempt("--reads-audio wav.scp")
    corpus("there")
    assert not attempt("--reads-audio wav.scp")[0]
    corpus("enhanced", "two")
    assert attempt("--reads-audio wav.scp")[1] == "step out: redone, as wav.scp changed"


def test_a_released_record_learns_what_its_audio_is_while_it_is_current(attempt, corpus):
    attempt("--reads-audio wav.scp")
    as_released()
    assert not attempt("--reads-audio wav.scp")[0]
    corpus("there")
    assert not attempt("--reads-audio wav.scp")[0]


@pytest.mark.parametrize(
    ("flags", "entry"),
    [
        ("--reads-audio wav.scp", "{}/a.wav"),
        ("--lists-audio wav.scp", "python -m chainlab.audio {}/a.wav 8000 0.9 1 |"),
        ("--reads-audio wav.scp", "python -m chainlab.audio input 8000 1 1 '' {}/a.wav 5.0 1 |"),
        ("--reads-audio wav.scp", "cd {} && sox a.wav -t wav - |"),
        ("--reads-audio wav.scp", "{}/a.wav:2"),
        ("--uses here", ""),
    ],
)
def test_one_edited_byte_of_audio_is_noticed_and_a_touch_is_not(attempt, monkeypatch, flags, entry):
    monkeypatch.setenv(TRUST_VARIABLE, "1")
    audio = write("here/a.wav", "a" * 50_000)
    write("wav.scp", f"a {entry.format(audio.parent.absolute())}\n")
    attempt(flags)
    audio.touch()
    assert not attempt(flags)[0]
    before = audio.stat()
    audio.write_text("a" * 49_999 + "b")
    os.utime(audio, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert attempt(flags)[1] == f"step out: redone, as {flags.split()[1]} changed"


@pytest.fixture
def read_by_a_new_process(attempt, corpus, monkeypatch):
    """Counts the files that a step hashes."""

    def count():
        reads.clear()
        monkeypatch.setattr(hashes, "_unsaved", DiskTable())
        hashes._saved.cache_clear()
        attempt("--reads-audio wav.scp")
        hashes.save_hashes()
        return len(reads)

    reads, original = [], hashes._sha256
    monkeypatch.setattr(hashes, "_sha256", lambda path: reads.append(path) or original(path))
    monkeypatch.setattr(hashes, "_FRESH_NANOSECONDS", 0)
    Path(".chainlab").mkdir()
    return count


def test_audio_is_read_once_until_its_times_change(read_by_a_new_process):
    assert [read_by_a_new_process(), read_by_a_new_process()] == [1, 0]
    os.utime("here/a.wav", (0, 0))
    assert [read_by_a_new_process(), read_by_a_new_process()] == [1, 0]
    assert RESULT.read_text() == "x"


def test_damaged_hashes_are_replaced(read_by_a_new_process):
    hashes.KNOWN_HASHES.write_text("no database" * 100)
    assert [read_by_a_new_process(), read_by_a_new_process()] == [1, 0]


def test_hashes_of_the_first_format_are_taken_over(read_by_a_new_process):
    read_by_a_new_process()
    write(".chainlab/hashes.1.json", json.dumps(dict(hashes._unsaved.items())))
    hashes.KNOWN_HASHES.unlink()
    assert [read_by_a_new_process(), read_by_a_new_process()] == [0, 0]
    assert not Path(".chainlab/hashes.1.json").exists()


@pytest.mark.parametrize(("sound", "is_redone"), [("one", False), ("two", True)])
def test_a_record_with_samples_of_its_audio_follows_it(attempt, corpus, sound, is_redone):
    attempt("--reads-audio wav.scp")
    stored = json.loads(Path("out/.step.json").read_text())
    del stored["sampled_audio"]
    stored |= {"version": 2, "audio": {"wav.scp": sampled_audio_digest(Path("wav.scp"))}}
    write("out/.step.json", json.dumps(stored))
    corpus("there", sound)
    assert attempt("--reads-audio wav.scp")[0] == is_redone
    corpus("there", "X" + sound[1:])  # outside the sample
    assert attempt("--reads-audio wav.scp")[0]


@pytest.mark.parametrize(
    "flags",
    [
        "--settings lm={0}/a --needs {0}/a",
        "--settings lang={0} --needs {0}/a {0}/sub/b.wav",
        "--settings network={0}/a:Net --uses {0}/a {0}/absent",
        "--settings noises={0} --adds {0}",
    ],
)
def test_a_setting_whose_path_has_moved_redoes_nothing(attempt, flags):
    write("old/a"), write("old/sub/b.wav")
    attempt(flags.format("old"))
    Path("old").rename("new")
    assert not attempt(flags.format("new"))[0]
    Path("new").rename("other")
    write("other/a", "mind")
    assert attempt(flags.format("other"))[0]


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("--settings network=old:Net --uses old", "--settings network=new:Other --uses new"),
        ("--uses old --names old", "--uses new --names new"),
        ("--uses old --makes wav.scp", "--uses new --makes wav.scp"),
        ("--uses a.wav", "--uses b.wav"),
    ],
)
def test_what_is_more_than_a_move(attempt, first, then):
    write("old"), write("new"), write("a.wav", "one"), write("b.wav", "two")
    attempt(first, killed=True)
    write("out/wav.scp", "")
    finish(Step.parse(f"step out --makes result {first}".split()))
    assert "changed" in attempt(then, killed=True)[1]


def test_an_added_input_counts_from_the_first_run_that_sees_it(attempt):
    attempt()
    write("config")
    assert not attempt("--adds config")[0]
    write("config", "other")
    assert attempt("--adds config")[0]


@pytest.mark.parametrize("flag", ["--reads-audio", "--lists-audio"])
def test_without_its_audio_a_step_fails_before_it_clears_anything(attempt, corpus, flag):
    attempt(f"{flag} wav.scp")
    Path("here").rename("unplugged")
    with pytest.raises(ChainlabError, match=r"here/a.wav. Connect the corpus"):
        attempt(f"{flag} wav.scp")
    Path("unplugged").rename("here")
    assert not attempt(f"{flag} wav.scp")[0]


def test_an_input_that_lies_in_the_old_result_is_not_deleted(attempt):
    attempt("--settings a=1")
    with pytest.raises(ChainlabError, match="would replace out/result, its input"):
        attempt("--settings a=2 --uses out/result")
    assert not attempt("--settings a=1")[0]


def test_a_setting_that_names_a_file_inside_survives_a_move(attempt, tmp_path, monkeypatch):
    attempt(f"--settings lm={tmp_path}/input --uses {tmp_path}/input")
    moved = tmp_path.rename(f"{tmp_path}-moved")
    monkeypatch.chdir(moved)
    assert not attempt(f"--settings lm={moved}/input --uses {moved}/input")[0]


def test_a_repeated_id_in_an_input_is_left_for_the_step_to_report(attempt):
    Path("wav.scp").write_text("a a.wav\na b.wav\n")
    assert attempt("--uses wav.scp")[0]


def test_a_record_from_a_newer_chainlab_is_refused(attempt):
    attempt()
    Path("out/.step.json").write_text(json.dumps({"version": RECORD_VERSION + 1}))
    with pytest.raises(ChainlabError, match="newer chainlab"):
        attempt()
    assert RESULT.exists()


def test_hashes_that_cannot_be_saved_fail_no_step(read_by_a_new_process, monkeypatch):
    def fill_the_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(hashes.shutil, "copyfile", fill_the_disk)
    assert read_by_a_new_process() and not hashes.KNOWN_HASHES.exists()
