from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lexicon_fst import disambiguate


def test_homophones_are_numbered_and_other_words_are_not():
    lexicon = {"TO": "T", "ONE": "W", "TWO": "T", "A": "A", "WON": "W", "TOO": "T"}
    marked, most = disambiguate([Pronunciation(word, (phone,)) for word, phone in lexicon.items()])
    assert ["".join(each.phones) for each in marked] == ["T#1", "W#1", "T#2", "A", "W#2", "T#3"]
    assert most == 3
