"""The Mandarin corpora in their own layouts, and corpora joined."""

import numpy as np
import soundfile

from chainlab.config.loading import load_config
from chainlab.corpora import mandarin_words, thchs30
from chainlab.corpora.combining import add_corpora
from chainlab.files.text import write_lines
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.kaldi.tables import read_table


def write_audio(path, seconds=0.2):
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, np.random.default_rng(0).normal(0, 0.1, int(8000 * seconds)), 8000)


def test_thchs30(tmp_path):
    root = tmp_path / "data_thchs30"
    for name, key in {"train": "A11_0", "dev": "A13_41", "test": "D4_750"}.items():
        write_audio(root / f"data/{key}.wav")
        write_lines(root / f"data/{key}.wav.trn", ["绿 是 l =", "lv4 shi4", "l v4 sh ix4"])
        write_lines(root / name / f"{key}.wav.trn", [f"../data/{key}.wav.trn"])
        (root / name / f"{key}.wav").symlink_to(f"../data/{key}.wav")
    for units, text in {"pinyin": "lv4 shi4", "characters": "绿 是"}.items():
        thchs30.prepare(tmp_path / units, units, tmp_path)
        assert read_table(tmp_path / units / "test/text") == {"D4_750": text}
    assert read_table(tmp_path / "pinyin/dev/utt2spk") == {"A13_41": "A13"}


def test_a_mandarin_word_is_in_one_set_only(tmp_path):
    words = [chr(0x4E00 + number) for number in range(20)]
    for word in [*words, "一_就_"]:
        for folder, seconds in {"18k-abr": 0.1, "64k": 0.5}.items():
            write_audio(tmp_path / folder / f"hsk/cmn-{word}.mp3", seconds)

    mandarin_words.prepare(tmp_path / "out", tmp_path)

    sets = [read_data_dir(tmp_path / "out" / name) for name in ("train", "dev", "test")]
    assert [len(each) for each in sets] == [16, 2, 2]
    assert sorted(each.words[0] for part in sets for each in part) == words
    assert all("/64k/" in each.audio for each in sets[0])


def test_only_the_training_part_of_another_corpus_is_added(tmp_path):
    write_lines(tmp_path / "own/text", ["train_a HELLO"])
    write_lines(tmp_path / "own/wav.scp", ["train_a a.wav"])
    for name in ("train", "test"):
        write_audio(tmp_path / f"other/{name}/a.wav")
        (tmp_path / f"other/{name}/a.txt").write_text(f"Hello, {name}!")

    add_corpora(
        tmp_path / "own",
        tmp_path / "both",
        load_config([], [f"corpus.extra_dirs={tmp_path}/other"]),
    )

    expected = {"train_a": "HELLO", "extra1-train_a": "HELLO TRAIN"}
    assert read_table(tmp_path / "both/text") == expected
