"""One corpus in every layout, and the account of what was not read."""

import gzip
import json
from pathlib import Path

import pytest

from chainlab.config.data import CorpusConfig
from chainlab.config.loading import load_config
from chainlab.corpora.custom import inventory
from chainlab.corpora.custom.found import Ambiguous
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.corpora.custom.preparation import prepare, read_sets
from chainlab.errors import InputError
from corpora.writing import clock, eaf, srt, textgrid, vtt, write_files

TALKS = {
    "one": [(0.5, 2.25, 'She said "olá", twice'), (61.0, 63.5, "and then; left")],
    "two": [(1.0, 2.0, "it's 3 o'clock"), (2.0, 4.125, '"Well')],
}
ROWS = [(name, *cue) for name, cues in TALKS.items() for cue in cues]
CLIPS = {f"7-1-{n}": text for n, (*_, text) in enumerate(ROWS)}


def lines(rows):
    return "".join(f"{row if isinstance(row, str) else json.dumps(row)}\n" for row in rows)


def beside(suffix, save):
    return {f"{name}{suffix}": save(cues) for name, cues in TALKS.items()}


def quoted(text):
    return '"' + text.replace('"', '""') + '"'


def recording(name):
    source = {"type": "file", "channels": [0], "source": f"/elsewhere/{name}.m4a"}
    return {"id": name, "sources": [source], "sampling_rate": 16000}


def supervision(name, start, end, text, cut_start=0):
    times = {"start": start - cut_start, "duration": end - start}
    return {"id": f"{name}{start}", "recording_id": name, **times, "channel": 0, "text": text}


TIMED = {
    "srt": beside(".srt", srt),
    "vtt": beside(".en-GB.vtt", vtt),
    "textgrid": beside(".TextGrid", lambda cues: textgrid({"text": cues})),
    "short textgrid": beside(
        ".textgrid", lambda c: textgrid({"t": c}, short=True).encode("utf-16")
    ),
    "elan": beside(".eaf", lambda cues: eaf({"Ann": cues}, translated="Ann")),
    "elan by its link": {
        f"eaf/{n}.eaf": eaf({"Ann": TALKS[name]}, f"{name}.wav") for n, name in enumerate(TALKS)
    },
    "another folder": {f"subtitles/{name}.srt": srt(cues) for name, cues in TALKS.items()},
    "csv": {
        "m.csv": lines(
            ["File,Begin Time,End Time,Words"]
            + [
                f"D:\\talks\\{n}.M4A,{clock(a, '.')},{clock(b, '.')},{quoted(t)}"
                for n, a, b, t in ROWS
            ]
        )
    },
    "tsv": {
        "m.txt": lines(
            ["audio\tonset_ms\toffset_ms\ttext"]
            + [f"{n}\t{1000 * a:.0f}\t{1000 * b:.0f}\t{t}" for n, a, b, t in ROWS]
        )
    },
    "nemo": {
        "m.json": lines(
            {"audio_filepath": f"{n}.m4a", "offset": a, "duration": b - a, "text": t}
            for n, a, b, t in ROWS
        )
    },
    "lhotse": {
        "recordings.jsonl.gz": gzip.compress(lines(map(recording, TALKS)).encode()),
        "supervisions.jsonl.gz": gzip.compress(lines(supervision(*r) for r in ROWS).encode()),
    },
    "lhotse cuts": {
        "cuts.jsonl": lines(
            {"id": name, "start": 0.25, "recording": recording(name)}
            | {"supervisions": [supervision(name, *cue, 0.25) for cue in cues]}
            for name, cues in TALKS.items()
        )
    },
    "kaldi": {
        "wav.scp": lines(f"{name} {name}.m4a" for name in TALKS),
        "segments": lines(f"{n}{a} {n} {a} {b}" for n, a, b, _ in ROWS),
        "text": lines(f"{n}{a} {t}" for n, a, _, t in ROWS),
    },
}
UNTIMED = {
    "txt": ("", {f"{key}.txt": text for key, text in CLIPS.items()}),
    "vctk": ("wav48/7/", {f"txt/7/{key}.txt": text for key, text in CLIPS.items()}),
    "librispeech": ("7/1/", {"7/1/7-1.trans.txt": lines(map(" ".join, CLIPS.items()))}),
    "ljspeech": (
        "wavs/",
        {"metadata.csv": lines(f"{k}|{t.upper()}|{t}" for k, t in CLIPS.items())},
    ),
    "common voice": (
        "en/clips/",
        {
            "en/train.tsv": lines(
                ["path\tsentence"] + [f"{k}.flac\t{t}" for k, t in CLIPS.items()]
            ),
            "en/clip_durations.tsv": lines(
                ["clip\tduration[ms]"] + [f"{k}.flac\t9" for k in CLIPS]
            ),
        },
    ),
    "hugging face": (
        "data/train/",
        {
            "data/train/metadata.jsonl": lines(
                {"file_name": f"{key}.flac", "transcription": text} for key, text in CLIPS.items()
            )
        },
    ),
    "german": (
        "",
        {"l.csv": lines(["Datei;Satz"] + [f"{k};{quoted(t)}" for k, t in CLIPS.items()])},
    ),
}


def contents(top, **settings):
    found = read_corpus(top, CorpusConfig(**settings))[1]
    assert not found.faults and all(Path(each.audio).is_file() for each in found)
    return sorted((Path(u.audio).stem, *u.span[1:3], " ".join(u.words)) for u in found)


@pytest.mark.parametrize("files", TIMED.values(), ids=TIMED)
def test_long_recordings_are_the_same_in_every_layout(tmp_path, files):
    write_files(tmp_path, files | {f"{name}.m4a": "" for name in TALKS})
    assert contents(tmp_path) == ROWS
    assert not read_corpus(tmp_path)[1].left_out


@pytest.mark.parametrize(("folder", "files"), UNTIMED.values(), ids=UNTIMED)
def test_clips_are_the_same_in_every_layout(tmp_path, folder, files):
    write_files(tmp_path, files | {f"{folder}{key}.flac": "" for key in CLIPS})
    assert contents(tmp_path) == [(key, 0, -1, text) for key, text in CLIPS.items()]


def clips(*folders):
    return {f"{each}/1{suffix}": "hello" for each in folders for suffix in (".wav", ".txt")}


def manifests(*names):
    return {name: f"path,text\n{name}.wav,hello\n" for name in names}


def sizes(top, **settings):
    found = read_corpus(top, CorpusConfig(**settings))[1]
    return {name: len(table) for name, table in found.sets.items()}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (manifests("train_station.csv", "airport.csv", "hotel.csv"), {"train": 3}),
        (manifests("an4_train.csv", "an4_test.csv", "an4_all.csv"), {"train": 1, "test": 1}),
        (manifests("cv-valid-train.csv", "cv-valid-test.csv"), {"train": 1, "test": 1}),
        (manifests("validated.tsv", "invalidated.tsv", "other.tsv"), {"train": 1}),
        (manifests("a/b/c/train.csv", "a/b/c/dev.csv"), {"train": 1, "dev": 1}),
        (clips("Ann", "Bob", "test"), {"train": 2, "test": 1}),
        (clips("train/Ann", "train/Val", "dev/Bob"), {"train": 2, "dev": 1}),
        (
            {"metadata.csv": "file_name,text\ntrain/1.wav,a\ntest/1.wav,b\n"}
            | {"train/1.wav": "", "test/1.wav": ""},
            {"train": 1, "test": 1},
        ),
    ],
)
def test_sets_are_told_from_names(tmp_path, files, expected):
    write_files(tmp_path, files)
    assert sizes(tmp_path) == expected


@pytest.mark.parametrize(
    ("files", "setting", "value", "expected"),
    [
        (clips("Ann", "Dev", "Val"), "named_sets", False, {"train": 3}),
        (clips("Ann", "dev"), "named_sets", True, {"train": 1, "dev": 1}),
        (manifests("test_drive.csv", "airport.csv"), "named_sets", False, {"train": 2}),
        (clips("a") | {"m.csv": "path,text\na/1.wav,bonjour"}, "layout", "beside", {"train": 1}),
        (
            clips("a", "b", "c") | {"m.csv": "path,text\na/1.wav,hello"},
            "layout",
            "beside",
            {"train": 3},
        ),
        (
            {"a.mp3": "", "a.en.srt": srt(TALKS["one"]), "a.fr.srt": srt([(0, 1, "autre chose")])},
            "transcripts",
            "en.srt",
            {"train": 2},
        ),
        (
            {"raw.csv": "path,text\na.wav,um er", "clean.csv": "path,text\na.wav,hello"},
            "transcripts",
            "clean.csv",
            {"train": 1},
        ),
        (
            {"m.csv": "path,text,début,fin\na.wav,x,0,1\na.wav,y,1,2"},
            "columns.start",
            {"start": "début", "end": "fin"},
            {"train": 2},
        ),
        ({"m.csv": "a.wav|ann|yes\nb.wav|bob|no"}, "columns.text", {"text": 3}, {"train": 2}),
    ],
)
def test_of_two_readings_the_named_setting_decides(tmp_path, files, setting, value, expected):
    write_files(tmp_path, files)
    with pytest.raises(Ambiguous, match=f"corpus.{setting}="):
        read_corpus(tmp_path)
    assert sizes(tmp_path, **{setting.partition(".")[0]: value}) == expected


def test_a_missing_file_is_not_taken_for_anothers_of_its_name(tmp_path):
    write_files(tmp_path, {"m.csv": "path,text\nC:/ann/1.wav,a\nC:/bob/1.wav,b", "bob/1.wav": ""})
    audio = [each.audio for each in read_corpus(tmp_path)[1]]
    assert audio == ["/ann/1.wav", f"{tmp_path}/bob/1.wav"]


def test_rows_with_only_a_start_end_where_the_next_begins_on_their_channel(tmp_path):
    rows = "file,from,side,text\nc.wav,0:05,A,x\nc.wav,0:07,B,y\nc.wav,1:00,A,z"
    write_files(tmp_path, {"m.csv": rows})
    spans = [each.span[1:] for each in read_corpus(tmp_path)[1]]
    assert spans == [(5, 60, 0), (7, -1, 1), (60, -1, 0)]


def test_every_audio_file_and_sheet_is_used_or_listed(tmp_path, capsys):
    rows = [f"{n}.wav,hello,s{n % 2},5,0,1" for n in range(14)] + ["0.wav,[Music],s0,5,1,2"]
    files = {"train.csv": lines(["path,text,speaker,votes,start,end", *rows])}
    files |= {f"{n}.wav": "" for n in range(15)} | manifests("extra.csv")
    files |= {"people.csv": "Name;Größe\nAnn;170".encode("cp1252"), "x.parquet": "", "y.xlsx": "no"}
    write_files(tmp_path / "in", files)
    settings = [f"corpus.dir={tmp_path}/in", "lexicon.source=graphemes", "text.rules=2"]

    prepare(tmp_path / "out", load_config([], settings))

    listed = (tmp_path / "out/left_out.txt").read_text().splitlines()
    assert {Path(line.split(": ")[0]).name for line in listed} == {
        *("14.wav", "extra.csv", "people.csv", "x.parquet", "y.xlsx", "train.csv:16")
    }
    table = " ".join(capsys.readouterr().out.split())
    for part in (
        "columns path as audio, text",
        "ignored columns votes",
        "ignored manifests extra.csv",
    ):
        assert part in table
    assert f"left out 6, listed in {tmp_path}/out/left_out.txt" in table


@pytest.mark.parametrize(
    ("recordings", "speakers", "how", "attribute"),
    [(8, 8, "by speaker", "speaker"), (8, 2, "by recording", "recording"), (2, 2, "by utt", "id")],
)
def test_long_recordings_are_held_out_whole(tmp_path, recordings, speakers, how, attribute):
    cues = [(n, n + 1, "hello") for n in range(10)]
    names = [f"s{n % speakers}/{n}" for n in range(recordings)]
    write_files(tmp_path, {f"{name}{end}": srt(cues) for name in names for end in (".mp3", ".srt")})

    sets, found = read_sets(CorpusConfig(dir=tmp_path, hold_out="auto"))

    units = [{getattr(each, attribute) for each in part} for part in sets.values()]
    assert all(units) and sum(map(len, units)) == len(set().union(*units))
    assert how in "".join(found.notes["sets"])
    assert sum(map(len, sets.values())) == 10 * recordings


def test_training_loses_what_overlaps_a_held_out_stretch(tmp_path):
    rows = [f"a.wav,x,{2 * n},{2 * n + 2.1},train" for n in range(20)]
    rows += ["a.wav,x,3,6,test", "./a.wav,x,30,32,dev"]
    write_files(tmp_path, {"m.csv": lines(["path,text,start,end,split", *rows])})
    starts = {each.span.start for each in read_sets(CorpusConfig(dir=tmp_path))[0]["train"]}
    assert set(range(0, 40, 2)) - starts == {2, 4, 30}


def test_a_corpus_past_a_limit_is_refused(tmp_path, monkeypatch):
    write_files(tmp_path, manifests("m.csv") | {"a.wav": ""})
    with (tmp_path / "m.csv").open("a") as manifest:
        manifest.truncate(inventory.MAX_MANIFEST_BYTES + 1)
    with pytest.raises(InputError, match=r"m\.csv: is larger than 1,000 MB"):
        read_corpus(tmp_path)
    monkeypatch.setattr(inventory, "MAX_FILES", 1)
    with pytest.raises(InputError, match="holds over 1 files"):
        read_corpus(tmp_path)
