"""The corpus that a model is adapted with, and the part of it that is held out."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from chainlab.audio.reading import inspect
from chainlab.audio.waveforms import source_of
from chainlab.config.data import CorpusConfig
from chainlab.corpora.custom.account import describe
from chainlab.corpora.custom.preparation import normalised, read_sets
from chainlab.data.faults import by_reason
from chainlab.errors import AudioError, ChainlabError
from chainlab.kaldi.data_dir import Utterance
from chainlab.recognition.recognizer import Recognizer, transcribe_all
from chainlab.recognition.references import ReferenceRules
from chainlab.scoring.error_rate import ErrorCounts, count_errors
from chainlab.text.omissions import describe_omissions
from chainlab.transcripts.recordings import Recording
from chainlab.transcripts.words import as_spoken

MAX_MINUTES, _MAX_UTTERANCE_SECONDS = 120, 120
_MAX_HELD_OUT = 250
"""Of dev, and of test."""


@dataclass(frozen=True)
class Speech:
    training: list[Utterance]
    dev: list[Utterance]
    test: list[Utterance]
    account: list[str]

    @classmethod
    def read(cls, config: CorpusConfig, rules: ReferenceRules) -> Self:
        sets, found = read_sets(config, lambda _: None)
        kept, seconds = {name: list[Utterance]() for name in sets}, 0.0
        for name, utterances in sets.items():
            step = 1 if name == "train" else -(-len(utterances) // _MAX_HELD_OUT)
            for each in normalised(utterances[::step], rules.normalise, found):
                try:
                    length = _checked_seconds(each)
                except ChainlabError as error:
                    reason = "unreadable audio" if isinstance(error, AudioError) else "unusable"
                    found.skip(reason, f"{each.text_origin or each.id}: {error}")
                    continue
                kept[name].append(each)
                if (seconds := seconds + length * (name == "train")) > 60 * MAX_MINUTES:
                    raise ChainlabError(
                        f"{config.dir} has more than {MAX_MINUTES} minutes of speech; adapt with a "
                        "part of it, or train on all of it with ./run.sh --recipe custom"
                    )
        account = [*describe(found), *by_reason(found.faults + found.left_out)]
        account += describe_omissions(found.omissions)
        if not (kept["train"] and kept["dev"] + kept["test"]):
            raise ChainlabError("\n".join([f"{config.dir} has too little to adapt with", *account]))
        account.append(f"{seconds / 60:.1f} minutes to learn from, in {len(kept['train'])} pieces")
        return cls(kept["train"], kept["dev"], kept["test"], account)

    @property
    def held_out(self) -> list[Utterance]:
        return self.dev + self.test


def _checked_seconds(utterance: Utterance) -> float:
    _, start, end, _ = utterance.span
    seconds = (inspect(source_of(utterance)).duration if end < 0 else end) - start
    if not utterance.words:
        raise ChainlabError("has an empty transcript; write what is said")
    if seconds > _MAX_UTTERANCE_SECONDS:
        raise ChainlabError(
            f"lasts over {_MAX_UTTERANCE_SECONDS} s; give it subtitles, as `chainlab align` writes"
        )
    return seconds


def errors_of(
    recognizer: Recognizer, utterances: Sequence[Utterance], rules: ReferenceRules, threads: int
) -> ErrorCounts:
    audio = [Recording.of_utterance(each).blocks for each in utterances]
    results = enumerate(transcribe_all(recognizer, audio, threads))
    heard = {
        str(n): [word.text for word in as_spoken(each.words)]
        for n, each in results
        if not isinstance(each, AudioError)
    }
    return count_errors({str(n): rules.as_output(x.words) for n, x in enumerate(utterances)}, heard)
