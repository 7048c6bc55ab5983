"""Named experiments: what they share, what they remember, and how they are compared."""

import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

from jobs.processes import CHAINLAB, succeed
from records import files_in_no_record
from tiny import recipe_command, set_flags

EGS = "egs/cegs.1.ark"


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def compared(tiny_corpus, tiny_run, tmp_path_factory):
    """Two experiments at once, which both need other egs than the run with no name has."""
    work_dir = shutil.copytree(tiny_run, tmp_path_factory.mktemp("experiments") / "work dir")

    def start(name, *flags):
        flags = ("--name", name, *flags, *set_flags("egs.tolerance=4", "train.epochs=1"))
        return succeed(recipe_command(tiny_corpus, work_dir, "--nj=1", *flags), seconds=900)

    with ThreadPoolExecutor() as pool:
        runs = pool.submit(start, "a"), pool.submit(start, "b", "--stage=5", "--set=train.seed=1")
    return work_dir, [each.result() for each in runs]


def test_they_share_all_that_their_settings_do_not_touch(compared, tiny_run):
    work_dir, screens = compared
    chain, a, b = (work_dir / "exp" / name for name in ("chain", "a", "b"))

    assert (a / EGS).samefile(b / EGS) and not (a / EGS).samefile(chain / EGS)
    for name in ("den.fst", "graph/HCLG.fst"):
        assert (a / name).samefile(chain / name) and (b / name).samefile(chain / name)
    assert (a / "final.pt").read_bytes() != (b / "final.pt").read_bytes()
    for screen in screens:
        assert re.findall(r"^Stage (\d).*\d  shared with the run", screen, re.M) == list("01234")
    for name in (EGS, "final.pt", "decode_test/wer"):
        assert (chain / name).read_bytes() == (tiny_run / "exp/chain" / name).read_bytes()
    assert files_in_no_record(work_dir) == []


def test_one_remembers_its_settings_and_needs_no_other(compared, tmp_path):
    work_dir = shutil.copytree(compared[0], tmp_path / "moved")
    for name in ("data", "exp/chain", "exp/a"):
        shutil.rmtree(work_dir / name)
    (work_dir / "exp/b").rename(work_dir / "exp/renamed")
    (work_dir / "config.yaml").write_text("train: {learning_rate: 0.5}")

    screen = succeed([CHAINLAB, "run", "--work-dir", work_dir, "--name=renamed"], seconds=300)

    assert len(re.findall(r"^Stage .* current, so skipped$", screen, re.M)) == 9, screen


@pytest.mark.parametrize(
    ("setting", "own"),
    [("lm.order=2", "prepare_grammar"), ("train.precision=bf16", "train_chain")],
)
def test_a_dry_run_says_what_a_new_one_would_do_itself(tiny_corpus, compared, setting, own):
    work_dir, _ = compared
    before = snapshot(work_dir)

    screen = succeed(
        recipe_command(tiny_corpus, work_dir, "--name=c", "--dry-run", "--set", setting),
        seconds=300,
    )

    expected = {own, "draft_bundle", "decode", "score", "make_bundle"}
    expected |= {"make_graph"} if "lm" in setting else set()
    assert set(re.findall(r"(\w+) \S+: would run", screen)) == expected
    assert snapshot(work_dir) == before


def test_info_and_the_report_set_them_side_by_side(chainlab, compared):
    work_dir, _ = compared
    heading, *rows = chainlab("info", work_dir).out.splitlines()
    assert heading.split()[:5] == [
        "experiment",
        "egs.tolerance",
        "train.epochs",
        "train.seed",
        "dev",
    ]
    expected = [["chain", "5", "2", "0"], ["a", "4", "1", "0"], ["b", "4", "1", "1"]]
    assert [row.split()[:4] for row in rows] == expected

    for each in json.loads(chainlab("info", "--json", work_dir).out):
        score = each["scores"]["test"]
        wer = (work_dir / "exp" / each["name"] / "decode_test/wer").read_text()
        assert score["low"] <= score["rate"] == float(wer.split()[1]) <= score["high"]
        assert each["bundle_bytes"] > 10_000 and each["training_seconds"] > 0

    chainlab("report", work_dir / "exp/b")
    page = (work_dir / "exp/b/report.html").read_text()
    assert '<tr class="this"><td>b</td><td>4</td>' in page and "<td>chain</td><td>5</td>" in page


@pytest.mark.parametrize("name", ["chain", "tri2_lats", "../up", "a b", "", "chain.old.1", "mine"])
def test_a_name_that_would_clash_is_refused(chainlab, tmp_path, name):
    (tmp_path / "exp/mine/notes").mkdir(parents=True)
    said = chainlab("run", "--work-dir", tmp_path, f"--name={name}", status=1).err
    assert re.search("another --name|cannot name an experiment", said)
    assert not (tmp_path / ".chainlab").exists()


def test_saved_settings_last(chainlab, tmp_path):
    (tmp_path / "more.yaml").write_text("lm: {order: 2}")
    flags = ("--work-dir", tmp_path, "--stage=8", "--config", tmp_path / "more.yaml")
    chainlab("run", *flags, "--set=train.epochs=3", "--save", status=1)
    chainlab("run", *flags[:3], status=1)
    resolved = (tmp_path / "conf/resolved.yaml").read_text()
    assert re.search(rf"# {re.escape(str(tmp_path))}/config.yaml.*\n  epochs: 3\n", resolved)
    assert "\n  order: 2\n" in resolved
