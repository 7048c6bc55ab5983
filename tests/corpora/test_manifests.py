import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chainlab.audio.reading import inspect
from chainlab.audio.source import AudioSource
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.errors import AudioError, InputError

CLEAN = 'path,text,speaker\na b.wav,"Olá, ""you""",Ann B\nx/c.wav,two,7\n'
SAVED = {
    "semicolons": CLEAN.replace(",", ";").replace("Olá;", "Olá,").encode(),
    "tabs": CLEAN.replace(",", "\t").replace("Olá\t", "Olá,").encode(),
    "bom and crlf": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "quoted cells": b'"path","text","speaker"\n"a b.wav","Ol\xc3\xa1,\n""you""","Ann B"\n'
    b'"x/c.wav","two","7"',
    "header case": CLEAN.replace(
        "path,text,speaker", " File Name , TRANSCRIPT ,Speaker-ID"
    ).encode(),
    "empty rows": CLEAN.replace("\n", ",\n,,,\n\n").encode(),
    "a title": f"sep=,\nRecordings, 2nd week,,\n\n{CLEAN}".encode(),
    "other columns": b"n,speaker,text,duration,path\n0,Ann B,"
    b'"Ol\xc3\xa1, ""you""",1.5,a b.wav\n1,7,two,2,x\\c.wav\n',
    "json list": b'[\n{"file": "a b.wav", "text": "Ol\\u00e1, \\"you\\"", "spk": "Ann B"},\n'
    b'{"file": "x/c.wav",\n "text": "two", "spk": 7}]',
    "json lines": "\n".join(
        json.dumps({"audio_filepath": path, "duration": 1, "text": text, "speaker": speaker})
        for path, text, speaker in [("a b.wav", 'Olá, "you"', "Ann B"), ("x/c.wav", "two", 7)]
    ).encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(content, name="list.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_corpus(tmp_path)[1]

    return read


@pytest.mark.parametrize("content", [CLEAN, *SAVED.values()], ids=["clean", *SAVED])
def test_a_manifest_as_spreadsheets_save_it(read, tmp_path, content):
    found = read(content)
    assert [(u.id, u.speaker, u.audio, u.words) for u in found.sets["train"].values()] == [
        ("a_b", "Ann_B", f"{tmp_path}/a b.wav", ("Olá,", '"you"')),
        ("x_c", "7", f"{tmp_path}/x/c.wav", ("two",)),
    ]
    assert not found.faults


def test_common_voice(read, tmp_path):
    (tmp_path / "clips").mkdir()
    (tmp_path / "clips/1.mp3").touch()
    header = "client_id\tpath\tsentence\tup_votes\n"
    read(f"{header}c\t3.mp3\tthree\t2\n", "dev.tsv")
    read(f"{header}c\t4.mp3\tfour\t2\n", "validated.tsv")

    sets = read(f'{header}a\t1.mp3\t"It opens\t2\nb\t2.mp3\tand closes."\t2\n', "train.tsv").sets

    assert {name: list(table) for name, table in sets.items()} == {
        "train": ["1", "2"],
        "dev": ["3"],
    }
    assert sets["train"]["1"].audio == f"{tmp_path}/clips/1.mp3"
    assert sets["train"]["2"].words == ("and", 'closes."')


def test_times_and_sets_in_columns(read):
    sets = read("file;text;offset;duration;split\nr.wav;a;1,5;2;Train\nr.wav;b;4;;valid\n").sets
    segments = {
        name: [(u.id, *u.segment[:3]) for u in table.values()] for name, table in sets.items()
    }
    assert segments == {
        "train": [("r-00001500", "r", 1.5, 3.5)],
        "dev": [("r-00004000", "r", 4, -1)],
    }


@pytest.mark.parametrize("separator", ",;\t|")
def test_a_quotation_mark_loses_and_merges_no_row(read, separator):
    texts = ['"It opens', "goes on", 'and closes."', '"Whole" words', 'a 12" record', '"Open']
    rows = [f"{n}.wav{separator}{text}" for n, text in enumerate(texts)]
    found = read("\n".join([f"path{separator}text", *rows]))
    assert [" ".join(each.words) for each in found] == texts


def test_a_repeated_id_is_skipped_and_both_lines_named(read):
    found = read("path,text\na.wav,one\n\na.wav,two\n")
    assert found.sets["train"]["a"].words == ("one",)
    assert "list.csv:4: the id 'a' is also at" in found.faults[0] and ":2" in found.faults[0]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("path,text\na.wav,one\nb.wav,well, two\n", "list.csv:3: has more cells"),
        ("path,text,start\na.wav,one,soon\n", "list.csv:2: expected the start in seconds"),
        ("path,text\na.wav,é\n".encode("cp1252"), "list.csv:2: .*save it as UTF-8"),
        ('{"path": "a", "text": "b"}\n{"path": \n', "list.csv:2: expected one whole JSON"),
        ('# mine\n{"path": "a.wav", "text": "b"}', "list.csv:1: expected one whole JSON"),
        ('{"path": "a.wav"}\n{"path": "b.wav", "text": "b", "offset": NaN}', ":2: .* not 'NaN'"),
        ("name,age\nAnn,7\n", "list.csv: has no rows under headings such as `path`"),
    ],
)
def test_a_fault_is_placed(read, content, complaint):
    with pytest.raises(InputError, match=complaint):
        read(content)


@pytest.mark.parametrize(
    "path", ["x; touch ran |", "python -m chainlab.audio 'touch ran |' 1 1 1 |"]
)
def test_nothing_in_a_manifest_runs(read, tmp_path, monkeypatch, path):
    monkeypatch.chdir(tmp_path)
    (utterance,) = read(f"path,text\n{path},a\n").sets["train"].values()
    with pytest.raises(AudioError, match="cannot be opened"):
        inspect(AudioSource.parse(utterance.audio))
    assert not (tmp_path / "ran").exists()


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.text('a.,;"\t\n\\/|: 1', max_size=30))
def test_any_rows_are_read_or_refused_with_their_place(tmp_path_factory, rows):
    folder = tmp_path_factory.mktemp("any")
    (folder / "list.csv").write_text(f"path,text,start\n{rows}")
    try:
        found = read_corpus(folder)[1]
    except InputError as error:
        assert "list.csv" in str(error)
    else:
        assert all(key.split() == [key] for table in found.sets.values() for key in table)


@pytest.mark.parametrize("heading", ["speaker", "Client ID", "gender"])
def test_a_sheet_without_transcripts_is_refused(tmp_path, read, heading):
    (tmp_path / "a.wav").touch()
    with pytest.raises(InputError, match=f"list.csv: .*no column of transcripts, .*{heading}"):
        read(f"path,{heading}\n\na.wav,Bob Ray\n")


def test_transcripts_under_an_unknown_heading_are_not_confused_with_speakers(tmp_path, read):
    (tmp_path / "a.wav").touch()
    assert [each.words for each in read("path,speaker,Satz\na.wav,Bob Ray,ja\n")] == [("ja",)]
