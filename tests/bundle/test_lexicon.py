from chainlab.bundle.lexicon import Lexicon
from chainlab.lang.lexicon import Pronunciation


def test_a_word_is_told_from_those_that_begin_alike():
    lexicon = Lexicon(["AB a b", "A! x", "A e i", "A a", "A'S e s", "A a", "É e"])
    assert lexicon.ways("A") == [("a",), ("e", "i")]
    assert sorted(lexicon) == ["A", "A!", "A'S", "AB", "É"]
    assert not any(word in lexicon for word in ("", "A e", "ABC", "B", "Éé"))


def test_adding_leaves_the_first_lexicon_as_it_was():
    first = Lexicon(["B b"])
    second = first.with_entries([Pronunciation("A", ("a",)), Pronunciation("B", ("p",))])
    assert (list(first), list(second), second.ways("B")) == (["B"], ["A", "B"], [("b",), ("p",)])
