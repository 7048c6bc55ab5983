import pytest

from chainlab.text.normalisation import Normaliser
from chainlab.text.rules import TextRules
from chainlab.text.units import TOKENISERS


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("2024년 6월 10일에 3개를 샀다.", "이천이십사 년 유월 십 일에 세 개를 샀다."),
        ("10:30에 50%가 5km를 갔다", "열 시 삼십 분에 오십 퍼센트가 오 킬로미터를 갔다"),
        ("₩5,000 $20 3만 원", "오천 원 이십 달러 삼 만 원"),
        ("010-1234-5678로", "공일공 일이삼사 오육칠팔로"),
        ("KBS는 MP3, 5G?", "케이비에스는 엠피 삼, 오 지?"),
        ("3개월 1번째 21명 120명 16월", "삼 개월 첫 번째 스물한 명 백이십 명 십육 월"),
        ("정답은 3.", "정답은 삼."),
    ],
)
def test_written_korean_becomes_hangul_that_jamo_can_spell(written, spoken):
    words = Normaliser(TextRules("lower", "keep", "ko"))(written)
    jamo = TOKENISERS["jamo"]
    assert " ".join(words) == spoken
    assert set(jamo.split(words)) <= set(jamo.inventory([]))
    assert jamo.join(jamo.split(words)) == spoken.split()


def test_a_particle_shares_the_span_of_its_number():
    text = "그 50%가, 왔다"
    found = Normaliser(TextRules("lower", language="ko")).with_spans(text)
    assert [(word, text[start:end]) for word, start, end in found][2] == ("퍼센트가", "50%가,")
