"""From the user's corpus to `train`, `dev`, `test` and a lexicon."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from chainlab.config.data import CorpusConfig, TextConfig
from chainlab.config.schema import Config
from chainlab.corpora.custom.account import describe, report_left_out
from chainlab.corpora.custom.found import Found
from chainlab.corpora.custom.holding_out import hold_out
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.corpora.custom.long_recordings import (
    Cutter,
    cut_evenly,
    cut_long_recordings,
    place_doubtful_pieces,
)
from chainlab.corpora.text_rules import choose_rules, record_rules
from chainlab.data.copies import converted_copies
from chainlab.data.faults import by_reason
from chainlab.data.overlap import overlapping
from chainlab.data.validation import FIRST_MODEL, write_unvalidated
from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Utterance
from chainlab.kaldi.tables import read_symbols
from chainlab.lang.cmudict import cmudict_words, read_cmudict
from chainlab.lang.dictionary import Dictionary, describe_unknown
from chainlab.lang.pronouncer import write_corpus_lexicon
from chainlab.text.g2p import MIN_WORDS
from chainlab.text.normalisation import Normaliser
from chainlab.text.omissions import describe_omissions
from chainlab.text.rules import UNKNOWN_WORD, TextRules, guess_language

_MIN_CMUDICT_COVERAGE = 0.9
_LONGEST_CLIP_WORDS = 300

_Finder = Callable[[list[Utterance], list[Utterance]], Iterable[Utterance]]


def read_sets(
    config: CorpusConfig, cutter: Cutter = cut_evenly
) -> tuple[dict[str, list[Utterance]], Found]:
    """The three sets, and the account of how they were found."""
    if config.dir is None:
        raise ChainlabError("the custom recipe needs your corpus; name it with --corpus-dir DIR")
    layout, found = read_corpus(config.dir, config)
    found.note("read", layout)
    sets = {name: [table[key] for key in sorted(table)] for name, table in found.sets.items()}
    recordings = cut_long_recordings(sets, config, cutter, found)
    try:
        try:
            found.note("sets", *filter(None, [hold_out(sets, config.hold_out)]))
        finally:
            place_doubtful_pieces(sets, recordings, found)
        _drop_held_out_audio(sets, overlapping, found)
    except ChainlabError as error:
        lines = [f"{config.dir}: {error}", *describe(found)]
        lines += by_reason(found.faults + found.left_out)
        if any(len(each.words) > _LONGEST_CLIP_WORDS for each in sets.get("train", ())):
            lines.append(f"Long recordings must be cut. {FIRST_MODEL}")
        if found.sets.keys() - {"train"}:
            lines.append("If the names of sets mislead, give --set corpus.named_sets=false")
        raise ChainlabError("\n".join(lines)) from None
    return sets, found


def _drop_held_out_audio(sets: dict[str, list[Utterance]], find: _Finder, found: Found) -> None:
    repeated = list(find(sets["train"], sets["dev"] + sets["test"]))
    sets["train"] = without_repeated(sets["train"], repeated, found)
    if repeated and not sets["train"]:
        raise ChainlabError("all training audio is also in dev or test; give those other audio")


def without_repeated(
    training: list[Utterance], repeated: Iterable[Utterance], found: Found
) -> list[Utterance]:
    """Leave out and list the `repeated` utterances, whose audio dev or test has too."""
    dropped = {each.id: each for each in repeated}
    for each in dropped.values():
        found.leave_out("also held out", each.text_origin, "dev or test has the same audio")
    return [each for each in training if each.id not in dropped]


def prepare(target: Path, config: Config, cutter: Cutter = lambda _: None) -> None:
    """Only the training text decides the lexicon."""
    sets, found = read_sets(config.corpus, cutter)
    print(*describe(found), sep="\n")
    needs_lexicon = config.task_rules.needs_lexicon
    given = _given_words(config) if needs_lexicon else None
    source = _choose_source(sets["train"], config) if needs_lexicon and not given else None
    known = given or (set(read_cmudict()) if source == "cmudict" else set())
    language = "en" if source == "cmudict" else guess_language(_spoken(sets["train"]))
    rules = choose_rules(config.text, known, language)
    if source == "cmudict":
        known = cmudict_words(rules)
    normalise = Normaliser(rules, known)

    for name, utterances in sets.items():
        sets[name] = list(normalised(utterances, normalise, found))
    _drop_held_out_audio(sets, converted_copies, found)
    for name, utterances in sets.items():
        write_unvalidated(target / name, utterances, found.faults if name == "train" else [])
    report_left_out(found, target)
    for line in describe_omissions(found.omissions):
        print(f"text: {line}")
    record_rules(target, rules)
    if remark := _describe_numbers(rules, _spoken(sets["train"]).keys() - known):
        print(remark)
    if not needs_lexicon:
        return
    if source:
        words, is_first = _spoken(sets["train"]), rules.version == 1
        known = write_corpus_lexicon(target, words, source, marks_are_phones=is_first)
    print(f"lexicon: {len(known)} words, from {source or 'your file'}")
    if config.lexicon.file and config.lexicon.g2p and len(known) < MIN_WORDS:
        print(
            f"warning: {config.lexicon.file} is too small to train G2P on, which takes {MIN_WORDS} "
            "words, so words that it lacks will stay unknown. Add to it, or drop lexicon.file"
        )
    # The held-out sets' rates would mislead if stage 1 is still to add words.
    lm = config.lm
    sources = (lm.arpa, lm.text, lm.common_words, lm.whole_dictionary, config.lexicon.extra_words)
    for name in ("train",) if any(sources) else ("train", "dev", "test"):
        print(f"{name}: {describe_unknown(_spoken(sets[name]), {*known, UNKNOWN_WORD})}")


def normalised(
    utterances: Iterable[Utterance], normalise: Normaliser, found: Found
) -> Iterator[Utterance]:
    """Subtitles have many cues such as `[Music]`, which are no fault."""
    normalise = normalise.within(" ".join(each.words) for each in found)
    for each in utterances:
        words = normalise(text := " ".join(each.words))
        found.omissions += normalise.omissions(text)
        if set(words) - {UNKNOWN_WORD} or not (each.words and each.segment):
            yield replace(each, words=words)
        else:
            found.leave_out("no spoken words", each.text_origin, "has only notes or labels")


def _given_words(config: Config) -> Collection[str] | None:
    if config.lexicon.lang_dir:
        return read_symbols(config.lexicon.lang_dir / "words.txt")
    return set(Dictionary.read(config.lexicon.file).words) if config.lexicon.file else None


def _choose_source(training: list[Utterance], config: Config) -> str:
    if config.lexicon.source != "auto":
        return config.lexicon.source
    transcripts = (" ".join(each.words) for each in training)
    return "cmudict" if is_english(transcripts, config.text) else "graphemes"


def is_english(transcripts: Iterable[str], config: TextConfig) -> bool:
    """Whether the CMU dictionary has nearly all of their words."""
    if (language := config.language) and language.partition("_")[0] != "en":
        return False
    version = choose_rules(config, (), None).version
    transcripts = list(transcripts)
    normalise = Normaliser(TextRules("upper", version=version)).within(transcripts)
    spoken = Counter(word for each in transcripts for word in normalise(each))
    del spoken[UNKNOWN_WORD]
    if version > 1:  # digits are in no dictionary, and say nothing of the language
        spoken = Counter({word: n for word, n in spoken.items() if not _has_digit(word)})

    def nearly_all(words: Collection[str]) -> bool:
        return sum(spoken[word] for word in words) >= _MIN_CMUDICT_COVERAGE * spoken.total()

    # The first test spares other languages the download.
    return nearly_all([*filter(str.isascii, spoken)]) and nearly_all(spoken.keys() & read_cmudict())


def _describe_numbers(rules: TextRules, unknown: Collection[str]) -> str | None:
    if rules.language:
        return f"text: numbers and abbreviations are read as text.language={rules.language}"
    if numbers := sorted(filter(_has_digit, unknown)):
        return (
            f"warning: {len(numbers)} word(s) have digits, such as {numbers[0]}; "
            "set text.language to have numbers spelled out, or write them as they were spoken"
        )
    return None


def _has_digit(word: str) -> bool:
    return any(map(str.isdecimal, word))


def _spoken(utterances: list[Utterance]) -> Counter[str]:
    return Counter(word for utterance in utterances for word in utterance.words)
