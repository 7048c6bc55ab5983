import os

import pytest

from chainlab.config.data import CorpusConfig, LexiconConfig, TextConfig
from chainlab.config.loading import load_config
from chainlab.corpora.custom.holding_out import hold_out
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.corpora.custom.preparation import prepare, read_sets
from chainlab.corpora.text_rules import corpus_rules
from chainlab.data.overlap import check
from chainlab.errors import ChainlabError
from chainlab.files.trust import trusting
from chainlab.kaldi.data_dir import Utterance, read_data_dir, write_data_dir
from chainlab.kaldi.tables import read_table
from chainlab.lang.dictionary import Dictionary
from chainlab.lang.pronouncer import write_corpus_lexicon
from chainlab.lang_building.new_words import add_words
from chainlab.text.normalisation import Normaliser
from corpora.writing import write_files


def summary(top):
    sets = read_corpus(top)[1].sets
    return {(name, u.id, u.speaker, *u.words) for name in sets for u in sets[name].values()}


def test_audio_with_transcripts_beside_it(tmp_path):
    files = {
        "wavs/Ann B/1.WAV": "",
        "wavs/Ann B/1.txt": "one\ntwo\n",
        "wavs/Ann B/._1.WAV": "",
        "wavs/cy/1.mp3": "",
        "wavs/cy/1.lab": "three",
        "wavs/cy/2.mp3": "",
        "test/wavs/di/1.ogg": "",
        "test/wavs/di/1.ogg.txt": "four",
        "notes.json": '{"recorded": 2024}',
    }
    write_files(tmp_path, files)
    assert summary(tmp_path) == {
        ("train", "wavs_Ann_B_1", "Ann_B", "one", "two"),
        ("train", "wavs_cy_1", "cy", "three"),
        ("test", "test_wavs_di_1", "di", "four"),
    }
    (fault,) = read_corpus(tmp_path)[1].faults
    assert "cy/2.mp3: has no .txt" in fault


def test_a_librispeech_style_tree(tmp_path):
    files = {
        "train-clean-5/19/198/19-198.trans.txt": "19-198-0000 A B\n",
        "test_data_01/003/104/104_003.trans.txt": "104_003_0019 안녕\n",
    }
    write_files(tmp_path, files)
    expected = {("train", "19-198-0000", "19", "A", "B"), ("test", "104_003_0019", "104", "안녕")}
    assert summary(tmp_path) == expected


def test_kaldi_directories_with_paths_relative_to_their_recipe(tmp_path):
    files = {
        "wav/a.wav": "",
        "data/train/wav.scp": "a wav/a.wav\nb cat wav/a.wav |\n",
        "data/train/text": "a A\nb B\nb again\nc C\n",
        "data/train_sp/wav.scp": "ignored x\n",
    }
    write_files(tmp_path, files)

    with trusting(True):
        found = read_corpus(tmp_path / "data")[1]

    audio = [each.audio for each in found.sets["train"].values()]
    assert audio == [f"{tmp_path}/wav/a.wav", f"cd {tmp_path} && cat wav/a.wav |"]
    assert [fault.split(": ")[0][-6:] for fault in found.faults] == ["text:3", "text:4"]


@pytest.mark.parametrize(
    ("utterances", "speakers", "sizes"),
    [(1000, 50, (800, 100, 100)), (50, 1, (40, 5, 5)), (50, 50, (40, 5, 5)), (12, 3, (10, 1, 1))],
)
def test_missing_sets_are_split_off_by_speaker_where_that_can_be(utterances, speakers, sizes):
    sets = {"train": [Utterance(f"u{n}", f"s{n % speakers}", "", ()) for n in range(utterances)]}

    hold_out(sets)

    assert tuple(len(sets[name]) for name in ("train", "dev", "test")) == sizes
    assert len({each.id for part in sets.values() for each in part}) == utterances
    shared = sum(len({each.speaker for each in part}) for part in sets.values()) > speakers
    assert shared == (speakers < 5)


def test_audio_that_is_held_out_leaves_the_training_set(tmp_path):
    rows = "".join(f"{n}.wav,A\n" for n in range(20))
    write_files(
        tmp_path, {"train.csv": f"path,text\n{rows}", "test.csv": "id,path,text\nx,3.wav,A"}
    )
    sets, found = read_sets(CorpusConfig(dir=tmp_path))
    assert "3" not in {each.id for each in sets["train"]}
    assert len(sets["train"]) + len(sets["dev"]) == 19
    assert found.left_out == [f"{tmp_path}/train.csv:5: dev or test has the same audio"]


def test_an_adopted_training_set_that_holds_the_test_set_is_refused(tmp_path):
    first, second = (Utterance(name, "s", f"/{name}.wav", ("A",)) for name in "ab")
    for name, utterances in {"train": [first], "all": [first, second], "test": [second]}.items():
        write_data_dir(tmp_path / name, utterances)
    check(tmp_path / "train", [tmp_path / "test"])
    with pytest.raises(ChainlabError, match=r"all/text:2: 1 utterance\(s\) .* also in .*/test"):
        check(tmp_path / "all", [tmp_path / "test"])


def test_recordings_of_one_name_in_two_manifests_stay_apart(tmp_path):
    header = "path,text,start,end\n"
    files = {"a/m.csv": f"{header}talk.wav,A,0,1\n", "b/m.csv": f"{header}talk.wav,B,1,2\n"}
    write_files(tmp_path / "in", files)
    write_data_dir(tmp_path / "out", read_corpus(tmp_path / "in")[1].sets["train"].values())
    audio = {each.words[0]: each.audio for each in read_data_dir(tmp_path / "out")}
    assert audio == {"A": f"{tmp_path}/in/a/talk.wav", "B": f"{tmp_path}/in/b/talk.wav"}


def test_an_empty_segment_is_blamed_on_its_row(tmp_path):
    write_files(tmp_path, {"m.csv": "path,text,start,end\na.wav,A,0,1\na.wav,B,2,2\n"})
    assert read_corpus(tmp_path)[1].faults == [
        f"{tmp_path}/m.csv:3: the end must come after the start"
    ]


def test_a_file_name_in_another_encoding_is_reported(tmp_path):
    name = os.fsdecode("café".encode("latin-1"))
    write_files(tmp_path, {f"{name}.wav": "", f"{name}.txt": "A", "b.wav": "", "b.txt": "B"})
    (fault,) = read_corpus(tmp_path)[1].faults
    assert fault.endswith("caf\ufffd.wav: the name is not UTF-8; rename the file")


def test_an_lm_in_another_case_adds_no_second_spelling(tmp_path):
    write_corpus_lexicon(tmp_path, ["yes", "no"], "graphemes")
    Dictionary.read(tmp_path / "lexicon.txt").write(tmp_path / "dict")
    write_files(tmp_path, {"lm": "\\data\\\n\\1-grams:\n-1 YES\n-1 NO\n\\end\\\n"})
    with pytest.raises(ChainlabError, match="such as 'NO'; write them in the lexicon's case"):
        add_words(tmp_path, tmp_path / "dict", tmp_path / "out", tmp_path / "lm", LexiconConfig())


@pytest.mark.parametrize(
    ("said", "settings", "text", "remark"),
    [
        ("Dr. Lee: Pay $2, well-known!", [], "PAY TWO DOLLARS WELL KNOWN", "text.language=en"),
        (
            "Dr. Lee: Pay $2",
            ["text.rules=1", "lexicon.source=cmudict"],
            "DR LEE PAY 2",
            "set text.language",
        ),
        ("Işık 2", ["text.language=tr"], "ışık iki", "text.language=tr"),
        ("Größe 42", [], "größe 42", "have digits, such as 42; set text.language"),
    ],
)
def test_transcripts_are_normalised_by_rules_that_are_recorded(
    tmp_path, capsys, said, settings, text, remark
):
    rows = "".join(f"{n}.wav;{said}\n" for n in range(12))
    write_files(tmp_path, {"in/a.csv": f"path;text\n{rows}"})
    config = load_config([], [f"corpus.dir={tmp_path}/in", "text.rules=2", *settings])

    prepare(tmp_path / "out", config)

    assert set(read_table(tmp_path / "out/train/text").values()) == {text}
    assert remark in capsys.readouterr().out
    rules = corpus_rules(tmp_path / "out", TextConfig(), ())
    assert " ".join(Normaliser(rules)(said)) == text


def test_a_lexicon_too_small_for_g2p_is_said_in_stage_0(tmp_path, capsys):
    rows = "".join(f"{n}.wav,yes\n" for n in range(12))
    write_files(tmp_path, {"in/a.csv": f"path,text\n{rows}", "own.dict": "yes y e s"})
    settings = [
        f"corpus.dir={tmp_path}/in",
        f"lexicon.file={tmp_path}/own.dict",
        "lexicon.g2p=true",
    ]
    prepare(tmp_path / "out", load_config([], settings))
    assert "own.dict is too small to train G2P on" in capsys.readouterr().out


def test_too_small_a_corpus_is_refused():
    with pytest.raises(ChainlabError, match="found 1 usable training utterance"):
        hold_out({"train": [Utterance("u", "s", "", ())]})


@pytest.mark.parametrize(
    ("said", "settings", "text", "entry"),
    [
        ("Yes, hello!", [], "YES HELLO", "YES Y EH S"),
        ("Yes, hello!", ["lexicon.source=graphemes"], "yes hello", "yes y e s"),
        ("Sí, ¡señor!", [], "sí señor", "sí s í"),
    ],
)
def test_the_lexicon_is_chosen_by_and_made_of_the_training_text(
    tmp_path, capsys, said, settings, text, entry
):
    rows = "".join(f"{n}.wav;{said};train\n" for n in range(10))
    write_files(tmp_path, {"in/a.csv": f"path;text;set\n{rows}d.wav;zebra;dev\nt.wav;okapi;test\n"})

    prepare(tmp_path / "out", load_config([], [f"corpus.dir={tmp_path}/in", *settings]))

    lexicon = (tmp_path / "out/lexicon.txt").read_text().splitlines()
    assert read_table(tmp_path / "out/train/text")["0"] == text
    assert entry in lexicon and {line.split()[0] for line in lexicon} == set(text.split())
    assert "dev: 100.0% of the words are not in the lexicon, mostly " in capsys.readouterr().out


def test_labels_that_recur_are_dropped_and_listed(tmp_path, capsys):
    rows = "".join(f"{n}.wav;Ann: {'la ' * n}(lacht) so\n" for n in range(11))
    write_files(tmp_path, {"in/a.csv": f"path;text\n{rows}11.wav;Achtung: Zug\n"})

    settings = [f"corpus.dir={tmp_path}/in", "text.rules=3", "lexicon.source=graphemes"]
    prepare(tmp_path / "out", load_config([], settings))

    said = [text for path in tmp_path.glob("out/*/text") for text in read_table(path).values()]
    assert "achtung zug" in said and "ann" not in " ".join(said)
    listed = "speaker labels: 'Ann:' (11)\ntext: dropped as notes: '(lacht)' (11)"
    assert listed in capsys.readouterr().out
