"""ARPAbet in the International Phonetic Alphabet."""

from collections.abc import Iterable

from chainlab.lang.stress import without_stress

_TABLE = """
    AA ɑ  AE æ  AH ʌ  AO ɔ  AW aʊ  AY aɪ  EH ɛ  ER ɝ  EY eɪ  IH ɪ  IY i  OW oʊ  OY ɔɪ  UH ʊ  UW u
    B b  CH tʃ  D d  DH ð  F f  G ɡ  HH h  JH dʒ  K k  L l  M m  N n  NG ŋ  P p  R ɹ  S s  SH ʃ
    T t  TH θ  V v  W w  Y j  Z z  ZH ʒ  AH0 ə  ER0 ɚ  SIL sil  SPN spn
"""
_SYMBOLS = dict(zip(_TABLE.split()[::2], _TABLE.split()[1::2], strict=True))
_STRESS = {"1": "ˈ", "2": "ˌ"}


def is_arpabet(phones: Iterable[str]) -> bool:
    return _SYMBOLS.keys() >= set(without_stress(phones))


def in_ipa(phone: str) -> str:
    """The mark of stress stands before the vowel, as a phone knows nothing of its syllable."""
    return _SYMBOLS.get(phone) or _STRESS.get(phone[-1], "") + _SYMBOLS[phone[:-1]]
