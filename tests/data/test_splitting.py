import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.data.splitting import divide, divide_speakers, split
from chainlab.files.disk_table import DiskTable
from chainlab.kaldi.data_dir import Segment, Utterance, read_data_dir, write_data_dir
from chainlab.kaldi.tables import read_table, write_symbols, write_table


def divided(speakers, durations, jobs):
    shares = divide(speakers.items(), DiskTable(durations.items()), jobs)
    return [[key for key, _ in share] for share in shares]


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=80), st.integers(1, 9))
def test_every_utterance_has_one_job_and_no_job_is_empty(speaker_numbers, jobs):
    speakers = {f"u{n}": f"s{speaker}" for n, speaker in enumerate(speaker_numbers)}

    shares = divided(speakers, {}, jobs)

    assert sorted(key for share in shares for key in share) == sorted(speakers)
    assert all(shares) and len(shares) <= jobs
    if len(set(speaker_numbers)) >= 4 * jobs:
        per_job = [len({speakers[key] for key in share}) for share in shares]
        assert sum(per_job) == len(set(speaker_numbers))


def test_a_single_speaker_is_shared_out_by_duration():
    durations = {"a": "3", "b": "1", "c": "1", "d": "1"}
    assert divided(dict.fromkeys(durations, "s"), durations, 2) == [["a"], ["b", "c", "d"]]


@pytest.fixture
def data(tmp_path):
    """Speakers a and b, each with four segments of a recording."""
    utterances = [
        Utterance(f"{name}{n}", name, f"{name}.wav", ("A", "NEW"), Segment(f"r{name}", n, n + 1))
        for name in "ab"
        for n in range(4)
    ]
    write_data_dir(tmp_path / "data", utterances)
    return tmp_path / "data"


def test_a_share_has_its_own_recordings_statistics_and_word_numbers(data, tmp_path):
    write_table(data / "cmvn.scp", {"a": "cmvn.ark:2", "b": "cmvn.ark:9"})
    write_symbols(tmp_path / "words.txt", ["<eps>", "A", "<UNK>"])
    (tmp_path / "oov.int").write_text("2\n")

    split(data, tmp_path, 2, lang=tmp_path)

    assert read_data_dir(tmp_path / "2") == read_data_dir(data)[4:]
    assert read_table(tmp_path / "2/cmvn.scp") == {"b": "cmvn.ark:9"}
    assert read_table(tmp_path / "2/text.int") == {f"b{n}": "1 2" for n in range(4)}


def test_a_subset_is_drawn_from_the_whole(data, tmp_path):
    split(data, tmp_path, 1, limit=4)
    speakers = read_table(tmp_path / "1/utt2spk").values()
    assert len(speakers) == 4 and set(speakers) == {"a", "b"}


def test_speakers_are_divided_into_runs_of_utterances(data):
    divide_speakers(3, [data])
    assert list(read_table(data / "spk2utt").values()) == ["a0 a1 a2", "a3", "b0 b1 b2", "b3"]
