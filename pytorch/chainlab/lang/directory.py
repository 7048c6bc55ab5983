"""Kaldi's lang directory, with position-dependent phones."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from chainlab.files.text import write_lines
from chainlab.kaldi.fst import write_transducer
from chainlab.kaldi.tables import read_symbols, read_table, write_symbols
from chainlab.lang.dictionary import Dictionary, PhoneGroups
from chainlab.lang.lexicon import Pronunciation
from chainlab.lang.lexicon_fst import BACKOFF, EPSILON, disambiguate, lexicon_fst
from chainlab.lang.subwords import continues_word, leaves_word_open
from chainlab.lang.topology import gmm_topology
from chainlab.text.rules import UNKNOWN_WORD

_POSITIONS = {"": "nonword", "_B": "begin", "_E": "end", "_I": "internal", "_S": "singleton"}
_SILENCE_SUFFIXES = tuple(_POSITIONS)
_SPEECH_SUFFIXES = _SILENCE_SUFFIXES[1:]
_MARK = re.compile(r"#\d+")
_USUAL_SILENCE_PROBABILITY = 0.5


def prepare_lang(dict_dir: Path, lang: Path, silence_probability: float) -> None:
    """Write all of `lang` but its grammar, from Kaldi's dict directory."""
    dictionary = Dictionary.read(dict_dir).with_unknown_word()
    lexicon = [Pronunciation(word, with_positions(way, word)) for word, way in dictionary.lexicon]
    marked, marks = _disambiguated(lexicon)
    _write_phone_files(lang, dictionary, marks)
    write_lines(lang / "oov.txt", [UNKNOWN_WORD])
    _write_word_tables(lang, lexicon, marked, marks[-1], silence_probability)


def rewrite_word_tables(lang: Path, lexicon: Sequence[Pronunciation]) -> None:
    """Give `lang` other words. Its phones keep their numbers, which a trained model depends on."""
    marked, marks = _disambiguated(lexicon)
    phones = read_symbols(lang / "phones.txt")
    for mark in marks:
        phones.setdefault(mark, max(phones.values()) + 1)
    write_lines(lang / "phones.txt", (f"{phone} {number}" for phone, number in phones.items()))
    marks = [phone for phone in phones if _MARK.fullmatch(phone)]
    write_lines(lang / "phones/disambig.txt", marks)
    write_lines(lang / "phones/disambig.int", map(phones.__getitem__, marks))
    write_lines(lang / "phones/disambig.csl", [_numbers(marks, phones).replace(" ", ":")])
    _write_word_tables(lang, lexicon, marked, marks[-1], _USUAL_SILENCE_PROBABILITY)


def write_align_lexicon(lang: Path, lexicon: Sequence[Pronunciation]) -> None:
    """The lexicon as Kaldi's programs take it to find words in a lattice, with the pause."""
    words, phones = read_symbols(lang / "words.txt"), read_symbols(lang / "phones.txt")
    pause = tuple(read_table(lang / "phones/optional_silence.txt"))
    aligned = sorted([Pronunciation(EPSILON, pause), *lexicon])
    write_lines(lang / "phones/align_lexicon.txt", (" ".join((w, w, *p)) for w, p in aligned))
    write_lines(
        lang / "phones/align_lexicon.int",
        (f"{words[word]} {words[word]} {_numbers(spoken, phones)}" for word, spoken in aligned),
    )


def word_symbols(lexicon: Iterable[Pronunciation]) -> list[str]:
    """In the order of `words.txt`."""
    return [EPSILON, *sorted({entry.word for entry in lexicon}), BACKOFF, "<s>", "</s>"]


def _disambiguated(lexicon: Sequence[Pronunciation]) -> tuple[list[Pronunciation], list[str]]:
    """The first mark is the grammar's back-off, and the last follows silence."""
    marked, last_mark = disambiguate(lexicon)
    return marked, [f"#{number}" for number in range(last_mark + 2)]


def _write_word_tables(
    lang: Path,
    lexicon: Sequence[Pronunciation],
    marked: Sequence[Pronunciation],
    silence_mark: str,
    silence_probability: float,
) -> None:
    phones = read_symbols(lang / "phones.txt")
    (pause,) = read_table(lang / "phones/optional_silence.txt")
    (unknown,) = read_table(lang / "oov.txt")
    words = write_symbols(lang / "words.txt", word_symbols(lexicon))
    write_lines(lang / "oov.int", [words[unknown]])
    for name, entries, mark in (("L", lexicon, None), ("L_disambig", marked, silence_mark)):
        fst = lexicon_fst(entries, phones, words, pause, silence_probability, mark)
        write_transducer(lang / f"{name}.fst", fst)
    write_align_lexicon(lang, lexicon)
    write_lines(lang / "phones/wdisambig.txt", [BACKOFF])
    write_lines(lang / "phones/wdisambig_phones.int", [phones[BACKOFF]])
    write_lines(lang / "phones/wdisambig_words.int", [words[BACKOFF]])


def _write_phone_files(lang: Path, dictionary: Dictionary, marks: list[str]) -> None:
    """Write `phones.txt`, the topology and the phone sets."""
    silence_sets = [_variants(group, _SILENCE_SUFFIXES) for group in dictionary.silence]
    speech_sets = [_variants(group, _SPEECH_SUFFIXES) for group in dictionary.nonsilence]
    silence, speech = _joined(silence_sets), _joined(speech_sets)
    numbers = write_symbols(lang / "phones.txt", [EPSILON, *silence, *speech, *marks])
    write_lines(
        lang / "topo",
        gmm_topology(map(numbers.__getitem__, speech), map(numbers.__getitem__, silence)),
    )

    def write(name: str, rows: Sequence[Sequence[str]], before: str = "") -> None:
        write_lines(lang / f"phones/{name}.txt", (before + " ".join(row) for row in rows))
        write_lines(lang / f"phones/{name}.int", (before + _numbers(row, numbers) for row in rows))

    for name, members in {
        "silence": silence,
        "nonsilence": speech,
        "context_indep": silence,
        "optional_silence": (dictionary.optional_silence,),
        "disambig": tuple(marks),
    }.items():
        write(name, [[phone] for phone in members])
        write_lines(lang / f"phones/{name}.csl", [_numbers(members, numbers).replace(" ", ":")])
    write("sets", silence_sets + speech_sets)
    write("roots", silence_sets + speech_sets, before="shared split ")
    write("extra_questions", _questions(dictionary))

    suffixes = _SILENCE_SUFFIXES * len(_joined(dictionary.silence))
    suffixes += _SPEECH_SUFFIXES * len(_joined(dictionary.nonsilence))
    places = [(p, _POSITIONS[suffix]) for p, suffix in zip(silence + speech, suffixes, strict=True)]
    write_lines(lang / "phones/word_boundary.txt", (f"{p} {place}" for p, place in places))
    write_lines(lang / "phones/word_boundary.int", (f"{numbers[p]} {place}" for p, place in places))


def _questions(dictionary: Dictionary) -> PhoneGroups:
    """The dictionary's own questions, then one for each position in the word."""
    silence, speech = _joined(dictionary.silence), _joined(dictionary.nonsilence)
    own = [
        _joined(
            _variants([p], _SILENCE_SUFFIXES if p in silence else _SPEECH_SUFFIXES) for p in row
        )
        for row in dictionary.extra_questions
    ]
    return [
        *own,
        *(_variants(speech, [suffix]) for suffix in _SPEECH_SUFFIXES),
        *(_variants(silence, [suffix]) for suffix in _SILENCE_SUFFIXES),
    ]


def with_positions(phones: tuple[str, ...], unit: str = "") -> tuple[str, ...]:
    """Mark the phones of a word, or of the subword `unit`, by their place in the whole word."""
    marks = ["_I"] * len(phones)
    if not continues_word(unit):
        marks[0] = "_B"
    if not leaves_word_open(unit):
        marks[-1] = "_S" if marks[-1] == "_B" else "_E"
    return tuple(map(str.__add__, phones, marks))


def without_position(phone: str) -> str:
    return phone[:-2] if phone.endswith(("_B", "_E", "_I", "_S")) else phone


def _variants(phones: Iterable[str], suffixes: Sequence[str]) -> tuple[str, ...]:
    return tuple(phone + suffix for phone in phones for suffix in suffixes)


def _joined(groups: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
    return tuple(phone for group in groups for phone in group)


def _numbers(phones: Iterable[str], numbers: Mapping[str, int]) -> str:
    return " ".join(str(numbers[phone]) for phone in phones)
