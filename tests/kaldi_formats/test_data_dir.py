import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.errors import InputError
from chainlab.kaldi.data_dir import Segment, Utterance, read_data_dir, write_data_dir
from chainlab.kaldi.tables import read_rows, read_table, unique_rows, write_table
from saving import every_way_of_saving

FILES = {
    "text": "1_2 CAFÉ 한국\n13_1 日本 $(X); 'Y'\n",
    "wav.scp": "a /my audio/a.wav\nb cat b.wav |\n",
    "utt2spk": "1_2 1\n13_1 13\n",
    "segments": "1_2 a 0 1.5\n13_1 b 2 -1\n",
}
UTTERANCES = [
    Utterance("13_1", "13", "cat b.wav |", ("日本", "$(X);", "'Y'"), Segment("b", 2, -1)),
    Utterance("1_2", "1", "/my audio/a.wav", ("CAFÉ", "한국"), Segment("a", 0, 1.5)),
]


@every_way_of_saving
def test_a_data_directory_as_people_save_it(tmp_path, save):
    for name, text in FILES.items():
        (tmp_path / name).write_bytes(save(text))
    assert read_data_dir(tmp_path) == UTTERANCES


def test_without_utt2spk_each_utterance_is_a_speaker(tmp_path):
    write_data_dir(tmp_path, UTTERANCES)
    (tmp_path / "utt2spk").unlink()
    assert [each.speaker for each in read_data_dir(tmp_path)] == ["13_1", "1_2"]


@pytest.mark.parametrize(
    ("name", "content", "complaint"),
    [
        ("text", b"1_2 A\n\n1_2 B\n", "text:3: the id '1_2' is also on line 1"),
        ("text", "13_1 A\n1_2 CAFÉ\n".encode("latin-1"), "text:2: .* save it as UTF-8"),
        ("wav.scp", b"a a.wav\n", "text:1: '13_1' has no entry in wav.scp"),
        ("utt2spk", b"13_1 13\n", "text:2: '1_2' has no entry in utt2spk"),
        ("segments", b"13_1 b 1,5 2\n", "segments:1: expected seconds, such as 1.25"),
        ("segments", b"13_1 b 2 1\n", "segments:1: a segment must start"),
        ("segments", b"13_1 b -1 1\n", "segments:1: a segment must start"),
        ("segments", b"13_1 b 0 nan\n", "segments:1: expected seconds"),
    ],
)
def test_a_fault_is_placed(tmp_path, name, content, complaint):
    write_data_dir(tmp_path, UTTERANCES)
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=complaint):
        read_data_dir(tmp_path)


@settings(max_examples=50, deadline=None, derandomize=True)
@given(st.sets(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1, max_size=4)))
def test_tables_are_written_in_the_byte_order_that_kaldi_expects(tmp_path_factory, keys):
    path = tmp_path_factory.getbasetemp() / "table"
    write_table(path, dict.fromkeys(keys, "a b"))
    lines = path.read_bytes().splitlines()
    assert lines == sorted(lines)
    assert read_table(path) == dict.fromkeys(keys, "a b")


@settings(max_examples=100, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(["", *"abcdefgh"])), st.integers(0, 8))
def test_streamed_rows_have_the_faults_of_those_read_whole(tmp_path_factory, keys, in_order):
    path = tmp_path_factory.getbasetemp() / "untidy"
    keys = [*"abcdefgh"[:in_order], *keys]
    path.write_text("".join(f"{key} {n}\n" if key else "\n" for n, key in enumerate(keys)))
    streamed, whole = [], []
    assert list(unique_rows(path, streamed)) == list(read_rows(path, whole).items())
    assert streamed == whole


def test_speakers_need_not_sort_like_their_utterances(tmp_path):
    speakers = {"c": "s", "a": "s-2", "b": "s", "d": "r"}
    write_data_dir(tmp_path, (Utterance(key, x, "a.wav", ()) for key, x in speakers.items()))
    assert (tmp_path / "spk2utt").read_text() == "r d\ns b c\ns-2 a\n"


def test_among_segments_a_whole_recording_is_one_too(tmp_path):
    write_data_dir(tmp_path, [*UTTERANCES, Utterance("c", "c", "c.wav", ("A",))])
    assert read_table(tmp_path / "segments")["c"] == "c 0.0000 -1.0000"
