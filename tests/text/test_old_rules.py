"""Models that were trained with older text rules depend on them, faults and all."""

from dataclasses import replace
from pathlib import Path

import pytest

from chainlab.config.data import TextConfig
from chainlab.corpora.text_rules import choose_rules, corpus_rules
from chainlab.files.archives import unpack
from chainlab.lang_building.sources import read_text
from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules


@pytest.mark.parametrize(
    ("language", "text", "words"),
    [
        (None, "O: e a (e). (a sight) 3-4 \x1b[1mo", "e a <UNK> <UNK> 3 4 1mo"),
        ("he", "תנ״ך שָׁלוֹם", "תנ ך שָׁלוֹם"),
        ("ca", "col·legi 3,5 €", "col legi tres coma cinc euros"),
        (
            "en",
            "$5-10 $2m $3.50 2/5 1½ 2 1/2 kg 3 ft",
            "five dollars ten two million dollars three dollars fifty cents two five "
            "one and a half two and a half kg three ft",
        ),
        (
            "en",
            "Jan 5, May 5, 2019-03-02 at 5pm or 7:00",
            "jan five may fifth march second twenty nineteen at five p m or seven o'clock",
        ),
        (
            "en",
            "Mount St. Helens, St. Paul, Type II, Part IV",
            "mount saint helens saint paul type the second part four",
        ),
        (
            "en",
            "555-0134 555-010-2030 2+2=4 1 000 ann@a.com",
            "five hundred fifty five zero one three four five five five zero one "
            "zero two zero three zero two plus two four one zero zero zero ann a com",
        ),
        (
            "de",
            "am 3. Mai 10.30 Uhr 1:05 1 € 25.12.2020",
            "am dritte mai zehn komma drei null uhr eins uhr fünf eins euro "
            "fünfundzwanzig komma eins zwei zweitausendzwanzig",
        ),
        ("zh", "2008年 50% 2个 ¥5", "二 八 年 五 十 二 个 五 日 元"),
        ("ja", "3.5 0", "三 五 〇"),
        ("ko", "3개 10:30 KBS $5 1/2", "세 개 열 시 삼십 분 케이비에스 오 달러 일 이"),
        ("lv", "3,5", "trīs septiņas pieci"),
        ("sl", "3000", "dva tisoč"),
        ("ru", "3,5 $2", "три запятая пять два доллара сша"),
    ],
)
def test_the_second_rules_read_as_they_did_when_released(language, text, words):
    stored = {"case": "lower", "punctuation": "remove", "language": language, "version": 2}
    normalise = Normaliser(TextRules(**stored)).within([text])
    assert " ".join(normalise(text)) == words


def test_older_settings_choose_the_rules_that_they_chose():
    second = TextRules("lower", version=2)
    assert choose_rules(TextConfig(rules=2), (), "he") == second
    assert choose_rules(TextConfig(rules=1, language="de"), (), None).version == 2


def test_a_released_work_directory_reads_its_text_as_it_did(tmp_path):
    unpack(Path(__file__).parents[1] / "compatibility/stored/3/files.tar.xz", tmp_path)
    stored = corpus_rules(tmp_path / "encoder/data/local/corpus", TextConfig(), ())

    def second_sentence(rules):
        text = read_text([tmp_path / "written.txt"], Normaliser(rules), 1000, lambda *_: None)
        return " ".join([*text.sentences()][1])

    assert second_sentence(stored) == "e a <UNK>"
    assert second_sentence(replace(stored, version=3)) == "o e a e"
