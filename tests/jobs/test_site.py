import pytest

from chainlab.errors import InputError
from chainlab.jobs.array import Resources
from chainlab.jobs.cluster.grid_engine import GridEngine
from chainlab.jobs.cluster.site import Site
from chainlab.jobs.cluster.slurm import Slurm

EVERYTHING = Resources(gpus=1, megabytes=4096, threads=2)


def site(tmp_path, text):
    (tmp_path / "site.yaml").write_text(text)
    return Site.read(tmp_path / "site.yaml")


def test_each_scheduler_has_its_usual_requests(tmp_path):
    empty = site(tmp_path, "# nothing yet\n")
    assert empty.submit_options(GridEngine(), Resources(threads=1)) == []
    assert " ".join(empty.submit_options(GridEngine(), EVERYTHING)) == (
        "-l gpu=1 -l mem_free=4096M -pe smp 2"
    )
    assert " ".join(empty.submit_options(Slurm(), EVERYTHING)) == (
        "--gres=gpu:1 --mem=4096M --cpus-per-task=2"
    )


def test_a_site_names_its_queues_and_rewords_or_drops_requests(tmp_path):
    ours = site(
        tmp_path,
        "version: 1\nqueue: no\ngpu_queue: g.q\noptions: -A 'speech lab'\n"
        "mem_options: -l ram_free={}M,h_vmem={}M\ngpu_options:\n",
    )
    assert ours.submit_options(GridEngine(), Resources()) == ["-A", "speech lab", "-q", "no"]
    assert ours.submit_options(GridEngine(), EVERYTHING)[2:] == [
        *("-q", "g.q", "-l", "ram_free=4096M,h_vmem=4096M", "-pe", "smp", "2")
    ]


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("gpu_que: g.q", "did you mean gpu_queue"),
        ("options: [-A, lab]", "one line of text"),
        ("options: -A 'lab", "left open"),
        ("mem_options: --mem={mem}", "bare {}"),
        ("file_delay: soon", "number of seconds"),
        ("version: 2", "upgrade"),
        ("options: a: b", "not valid YAML"),
    ],
)
def test_mistakes_are_placed_and_explained(tmp_path, line, complaint):
    with pytest.raises(InputError, match=rf"site\.yaml:2: .*{complaint}"):
        site(tmp_path, f"queue: all.q\n{line}\n")


def test_kaldis_queue_conf_is_not_mistaken_for_ours(tmp_path):
    with pytest.raises(InputError, match=r"site\.yaml:1: expected lines of KEY"):
        site(tmp_path, "command qsub -v PATH\noption gpu=* -l gpu=$0\n")
