from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.data.splitting import divide


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, 30), min_size=1, max_size=80), st.integers(1, 9))
def test_every_utterance_has_one_job_and_no_job_is_empty(speaker_numbers, jobs):
    speakers = {f"u{n}": f"s{speaker}" for n, speaker in enumerate(speaker_numbers)}

    shares = divide(speakers, {}, jobs)

    assert sorted(key for share in shares for key in share) == sorted(speakers)
    assert all(shares) and len(shares) <= jobs
    if len(set(speaker_numbers)) >= 4 * jobs:
        per_job = [len({speakers[key] for key in share}) for share in shares]
        assert sum(per_job) == len(set(speaker_numbers))


def test_a_single_speaker_is_shared_out_by_duration():
    durations = {"a": "3", "b": "1", "c": "1", "d": "1"}
    assert divide(dict.fromkeys(durations, "s"), durations, 2) == [["a"], ["b", "c", "d"]]
