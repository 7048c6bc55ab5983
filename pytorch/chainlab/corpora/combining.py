"""Adds further corpora to a training set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chainlab.config.data import TextConfig
from chainlab.config.schema import Config
from chainlab.corpora.custom.account import describe
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.corpora.custom.preparation import normalised, without_repeated
from chainlab.corpora.text_rules import corpus_rules
from chainlab.data.copies import converted_copies
from chainlab.data.faults import by_reason, read_faults
from chainlab.data.overlap import overlapping
from chainlab.data.validation import SKIPPED, write_unvalidated
from chainlab.kaldi.data_dir import Utterance, read_data_dir
from chainlab.text.normalisation import Normaliser
from chainlab.text.omissions import describe_omissions
from chainlab.text.rules import case_of


def add_corpora(source: Path, target: Path, config: Config) -> None:
    """Write `target`: `source`, and the training parts of `corpus.extra_dirs` in its case.

    Audio that is in the dev or the test set beside `source` is left out.
    """
    faults = read_faults(source / SKIPPED)
    utterances = read_data_dir(source, faults)
    normalise = normaliser_like(utterances, source.parent, config.text)
    folders = filter(Path.is_dir, (source.parent / "dev", source.parent / "test"))
    held_out = [each for folder in folders for each in read_data_dir(folder, [])]
    for number, corpus in enumerate(config.corpus.extra_dirs, 1):
        layout, found = read_corpus(corpus)
        added = list(normalised(found.sets["train"].values(), normalise, found))
        repeated = [*overlapping(added, held_out), *converted_copies(added, held_out)]
        added = without_repeated(added, repeated, found)
        print(f"added {len(added)} utterances from {corpus}: {layout}")
        for line in (
            describe(found) + by_reason(found.left_out) + describe_omissions(found.omissions)
        ):
            print(line)
        utterances += (_renamed(each, f"extra{number}-") for each in added)
        faults += found.faults
    write_unvalidated(target, utterances, faults)


def normaliser_like(training: Sequence[Utterance], corpus: Path, config: TextConfig) -> Normaliser:
    """For further text, which is to be spelled as that of `training` is."""
    words = {word for each in training for word in each.words}
    return Normaliser(replace(corpus_rules(corpus, config, words), case=case_of(words)), words)


def _renamed(utterance: Utterance, prefix: str) -> Utterance:
    segment = utterance.segment
    segment = segment and segment._replace(recording=prefix + segment.recording)
    return replace(
        utterance, id=prefix + utterance.id, speaker=prefix + utterance.speaker, segment=segment
    )
