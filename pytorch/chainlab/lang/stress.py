"""Marks of stress, as CMUdict has them: a digit after each vowel, as in `AH0`."""

from collections.abc import Collection, Iterable

_MARKS, _VOWELS = "012", "AEIOU"


def without_stress(phones: Iterable[str]) -> tuple[str, ...]:
    return tuple(phone.rstrip(_MARKS) for phone in phones)


def as_model_has(phones: Iterable[str], known: Collection[str]) -> tuple[str, ...]:
    """A phone loses its mark if the model, whose phones are `known`, has it only without."""
    plain = ((phone, phone.rstrip(_MARKS)) for phone in phones)
    return tuple(bare if phone not in known and bare in known else phone for phone, bare in plain)


def stressed_like(phones: Iterable[str], model: Iterable[str]) -> tuple[str, ...]:
    """The vowels of `phones` take the marks of those of `model` in turn, and then no stress."""
    marks = (phone[-1] for phone in model if phone[-1] in _MARKS)
    return tuple(phone + next(marks, "0") if phone[0] in _VOWELS else phone for phone in phones)
