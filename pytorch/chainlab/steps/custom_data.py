"""Stage 0 for the user's own corpus."""

import json
import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from chainlab.audio.waveforms import source_of
from chainlab.bundle.opening import STARTER, open_bundle
from chainlab.config.schema import Config
from chainlab.corpora.custom import preparation
from chainlab.corpora.custom.long_recordings import Cut, LongRecording
from chainlab.data.validation import FIRST_MODEL
from chainlab.errors import ChainlabError
from chainlab.files.hashes import content_hash
from chainlab.files.kept_results import KeptResults
from chainlab.kernels.cores import usable_cores
from chainlab.kernels.prefetch import prefetch
from chainlab.steps.lib.events import show_progress

_MAX_THREADS = 8
_CUTS_VERSION = 2


def prepare(target: Path, config: Config, jobs: int = _MAX_THREADS) -> None:
    """Write the sets of `corpus.dir` in `target`, and a lexicon unless the user has one."""
    threads = min(jobs, usable_cores(), _MAX_THREADS)
    cuts = target / ".cuts"  # hidden, since a teacher's run reads `target` as its corpus
    preparation.prepare(target, config, partial(_cut, config, cuts, threads))


def _cut(
    config: Config, folder: Path, threads: int, recordings: Sequence[LongRecording]
) -> Iterator[list[Cut] | ChainlabError] | None:
    lines = (line for each in recordings for line in each.lines)
    if config.corpus.aligner or preparation.is_english(lines, config.text):
        return _aligned_pieces(config.corpus.aligner or Path(STARTER), folder, threads, recordings)
    if config.corpus.retime:
        raise ChainlabError(f"corpus.retime needs a model of the language. {FIRST_MODEL}")
    return None


def _aligned_pieces(
    model: Path, folder: Path, threads: int, recordings: Sequence[LongRecording]
) -> Iterator[list[Cut] | ChainlabError]:
    from chainlab.corpora.custom.pieces import cut_into_pieces
    from chainlab.recognition.engines import aligner_for  # most corpora need none of this
    from chainlab.transcripts.recordings import Recording

    try:
        bundle = open_bundle(model)
    except ChainlabError as error:
        advice = "It is to cut long recordings; --set corpus.cut_over=null leaves them whole."
        raise ChainlabError(f"{error}\n{advice}") from None
    aligner = aligner_for(bundle, "cpu")
    kept, key_of = KeptResults(folder), partial(_key, bundle.manifest)
    kept.keep_only([] if os.environ.get("CHAINLAB_FORCE") else map(key_of, recordings))

    def cut(recording: LongRecording) -> list[Cut]:
        blocks = Recording.of_utterance(recording.whole).blocks(aligner.sample_rate)
        lines, own = dict(enumerate(recording.lines, 1)), max(1, threads // len(recordings))
        return list(cut_into_pieces(aligner.align(blocks, lines, threads=own)))

    def pieces(recording: LongRecording) -> list[Cut] | ChainlabError:
        try:
            return [Cut(*each) for each in kept.once(key_of(recording), partial(cut, recording))]
        except ChainlabError as error:
            return error

    for done, result in enumerate(prefetch(pieces, recordings, threads), 1):
        show_progress(done, len(recordings), "aligning long recordings")
        yield result


def _key(aligner: object, recording: LongRecording) -> str:
    """All that a recording's cuts depend on, so that stage 0 aligns only what has changed."""
    source, (_, *span) = source_of(recording.whole), recording.whole.span
    audio = None if source.is_command else content_hash(Path(source.location))
    return json.dumps([_CUTS_VERSION, aligner, source.entry(), audio, span, recording.lines])
