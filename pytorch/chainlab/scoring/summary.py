"""What `chainlab score` prints."""

from collections import Counter
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import groupby

from chainlab.scoring.calibration import are_right, reliability
from chainlab.scoring.details import Column, aligned, describe_interval, errors_by_speaker
from chainlab.scoring.error_rate import Transcripts, character_error_rate, count_errors

_MAX_SPEAKERS, _MAX_CONFUSIONS, _MAX_UNKNOWN = 20, 12, 8


def summary(
    references: Transcripts,
    hypotheses: Transcripts,
    confidences: Mapping[str, Sequence[float]],
    speakers: Mapping[str, str],
    vocabulary: Container[str] | None,
) -> Iterator[str]:
    """`vocabulary` is None for a model that can spell any word."""
    yield str(count_errors(references, hypotheses))
    yield describe_interval(references, hypotheses)
    yield f"{character_error_rate(references, hypotheses):.2f}% of the characters are wrong"

    by_speaker = errors_by_speaker(references, hypotheses, speakers)
    worst = sorted(by_speaker.items(), key=lambda pair: -pair[1].rate)[:_MAX_SPEAKERS]
    some = f", the worst {len(worst)} of {len(by_speaker)}" if len(worst) < len(by_speaker) else ""
    yield f"\nBy speaker{some}"
    yield from (f"  {name} {counts}" for name, counts in worst)

    alignments = [aligned(words, hypotheses.get(key, ())) for key, words in references.items()]
    errors = Counter(each for columns in alignments for each in columns if each.operation != "C")
    if errors:
        yield "\nCommonest confusions: said, and heard"
    for column, count in errors.most_common(_MAX_CONFUSIONS):
        yield f"{count:7}  {column.said or '***'} -> {column.heard or '***'}"
    if vocabulary is not None:
        yield from _unknown_words(alignments, vocabulary, errors.total())

    if any(hypotheses.values()):
        yield "\nWords that were right, by confidence"
    marks = [
        mark for key, words in hypotheses.items() for mark in are_right(references[key], words)
    ]
    for each in reliability([value for key in hypotheses for value in confidences[key]], marks):
        yield f"{each.words:7}  near {each.confidence:.2f}: {each.right:.0%}"


def errors_of_unknown_words(columns: Sequence[Column], vocabulary: Container[str]) -> int:
    """Each one's own error, and the insertions beside it, since it is often heard as several."""

    def is_unknown(column: Column) -> bool:
        return column.operation in "SD" and column.said not in vocabulary

    runs = groupby(columns, lambda column: column.operation == "I" or is_unknown(column))
    return sum(len(run) for run in (list(run) for _, run in runs) if any(map(is_unknown, run)))


def _unknown_words(
    alignments: Sequence[Sequence[Column]], vocabulary: Container[str], errors: int
) -> Iterator[str]:
    said = [column.said for columns in alignments for column in columns if column.said]
    unknown = Counter(word for word in said if word not in vocabulary)
    caused = sum(errors_of_unknown_words(columns, vocabulary) for columns in alignments)
    yield (
        f"\nUnknown words are {unknown.total() / max(1, len(said)):.1%} of the words, "
        f"and caused {caused / max(1, errors):.1%} of the errors"
    )
    yield from (f"{count:7}  {word}" for word, count in unknown.most_common(_MAX_UNKNOWN))
