"""`chainlab score`."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from chainlab.cli.parsing import (
    Parser,
    add_config_options,
    add_corpus_track_option,
    add_device_option,
    add_jobs_option,
    add_model_argument,
    add_second_pass_option,
    add_trust_option,
)
from chainlab.cli.progress import showing_progress
from chainlab.cli.results import Failures
from chainlab.config.data import CorpusConfig
from chainlab.config.loading import load_config
from chainlab.corpora.custom.account import describe
from chainlab.corpora.custom.found import Found
from chainlab.corpora.custom.layouts import read_corpus
from chainlab.corpora.custom.preparation import normalised
from chainlab.data.faults import by_reason
from chainlab.errors import InputError
from chainlab.kaldi.data_dir import Utterance
from chainlab.text.omissions import describe_omissions
from chainlab.transcripts.words import as_spoken

_MAX_DEFAULT_JOBS = 4


def main(arguments: Sequence[str]) -> int:
    parser = _parser()
    given = parser.parse_args(arguments)
    config = load_config(given.config, given.set).corpus
    found, utterances = _read(given.corpus, config, given.split)

    from chainlab.bundle.opening import open_bundle
    from chainlab.recognition.engines import engine_for
    from chainlab.recognition.recognizer import Recognizer, transcribe_all
    from chainlab.recognition.references import reference_rules
    from chainlab.scoring.summary import summary
    from chainlab.transcripts.recordings import Recording

    bundle = open_bundle(given.model)
    recognizer = Recognizer(
        engine_for(bundle, given.device, None, given.second_pass), bundle["sample_rate"]
    )
    rules = reference_rules(bundle)
    for each in utterances:
        if not each.words:
            found.skip("no words", f"{each.text_origin}: {each.id} has an empty transcript")
    utterances = list(normalised((u for u in utterances if u.words), rules.normalise, found))
    if left_out := by_reason(found.faults + found.left_out):
        print("not scored:", *left_out, sep="\n", file=sys.stderr)
    for line in describe_omissions(found.omissions):
        print(line, file=sys.stderr)
    if not utterances:
        raise InputError(given.corpus, "has no transcript with spoken words; write what is said")

    recordings = list(map(Recording.of_utterance, utterances))
    failures, heard = Failures(parser.prog, len(recordings)), {}
    with showing_progress(parser.prog, recordings) as progress:
        results = transcribe_all(recognizer, progress.audio(), given.nj)
        for each, result in zip(utterances, results, strict=True):
            if isinstance(result, Exception):
                failures.report(
                    f"{each.audio_origin or each.id}, whose words count as deleted", result
                )
            else:
                heard[each.id] = as_spoken(result.words)
    lines = summary(
        {each.id: rules.as_output(each.words) for each in utterances},
        {key: [word.text for word in words] for key, words in heard.items()},
        {key: [word.confidence for word in words] for key, words in heard.items()},
        {each.id: each.speaker for each in utterances},
        rules.vocabulary,
    )
    print(*lines, sep="\n")
    return failures.exit_status()


def _read(corpus: Path, config: CorpusConfig, split: str | None) -> tuple[Found, list[Utterance]]:
    """Nothing is held out here. Ids need only differ within a set, so each gets its set's name."""
    layout, found = read_corpus(corpus, config)
    found.note("read", layout)
    split = split or ("test" if found.sets.get("test") else "all")
    if split != "all" and not found.sets.get(split):
        raise InputError(corpus, f"names no {split} set; give --split all")
    utterances = [
        replace(table[key], id=f"{name}/{key}")
        for name, table in found.sets.items()
        for key in sorted(table)
        if split in (name, "all")
    ]
    chosen = "all" if split == "all" else f"the {split} set's"
    print(
        *describe(found),
        f"scoring {chosen} {len(utterances)} utterance(s)",
        sep="\n",
        file=sys.stderr,
    )
    return found, utterances


def _parser() -> Parser:
    parser = Parser(
        "chainlab score",
        "Transcribe a corpus, and count the errors. Its layout may be any that the custom recipe "
        "reads, and the corpus.* settings say how to read it.",
    )
    add = parser.add_argument
    add_model_argument(parser)
    add("corpus", type=Path, metavar="CORPUS", help="a folder of audio and transcripts")
    splits = ("train", "dev", "test", "all")
    add("--split", choices=splits, help="default: test if the corpus names such a set, else all")
    add_config_options(parser)
    add_corpus_track_option(parser)
    add_jobs_option(parser, _MAX_DEFAULT_JOBS)
    add_second_pass_option(parser)
    add_device_option(parser)
    add_trust_option(parser)
    return parser
