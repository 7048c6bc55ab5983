"""Has a teacher label the speech in `corpus.untranscribed`."""

import statistics
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from chainlab.audio.streaming import read_blocks
from chainlab.audio.voice_activity import SAMPLE_RATE, find_speech
from chainlab.audio.waveforms import source_of
from chainlab.bundle.opening import open_bundle
from chainlab.config.loading import load_config
from chainlab.config.schema import Config
from chainlab.corpora.labels import Label, Labelled
from chainlab.data.copies import KnownRecordings
from chainlab.errors import AudioError, ChainlabError, InputError
from chainlab.files.kept_results import KeptResults
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.kernels.cores import usable_cores
from chainlab.steps.lib.gpus import take_gpu
from chainlab.transcripts.recordings import Recording, find_recordings
from chainlab.transcripts.words import as_spoken

if TYPE_CHECKING:
    from chainlab.recognition.recognizer import Recognizer


def check(config: Config) -> None:
    """Fail if there is nothing to label, or if `teacher.model` is no bundle."""
    _recordings(config)
    if config.teacher.model:
        open_bundle(Path(config.teacher.model))


def label(
    teacher: Path, held_out: list[Path], target: Path, job: int, jobs: int, settings: Path
) -> None:
    """Write a file in `target` for each of this job's recordings that has none yet."""
    from chainlab.recognition.recognizer import Recognizer

    config = load_config([settings])
    # The search stays on the CPU, so a GPU needs several threads to keep it busy.
    threads = max(1, usable_cores() // jobs) if take_gpu(job, "onnxruntime") else 1
    recognizer = Recognizer.load(config.teacher.model or teacher)
    utterances = (each for folder in held_out for each in read_data_dir(folder, []))
    known = KnownRecordings(map(source_of, utterances))

    def heard_in(recording: Recording) -> dict[str, Any]:
        labels, fault = list[Label](), []
        try:
            if recording.source in known:
                fault = ["audio of dev or test", recording.source.location]
            elif not (labels := _labels(recognizer, recording, threads)):
                fault = ["no speech", recording.source.location]
        except AudioError as error:
            fault = ["unreadable audio", str(error)]
        return asdict(Labelled(recording.key, recording.source.entry(), labels, fault))

    for recording in _recordings(config)[job - 1 :: jobs]:
        KeptResults(target).once(recording.key, partial(heard_in, recording))


def _recordings(config: Config) -> list[Recording]:
    if not (folder := config.corpus.untranscribed):
        raise ChainlabError("there is no audio to label; give --set corpus.untranscribed=DIR")
    if not folder.exists():
        raise InputError(folder, "does not exist; check corpus.untranscribed")
    return find_recordings([folder])


def _labels(recognizer: "Recognizer", recording: Recording, threads: int) -> list[Label]:
    from chainlab.recognition.recognizer import transcribe_all

    found = find_speech(recording.blocks(SAMPLE_RATE))
    spans = [(recording.start + start, recording.start + end) for start, end in found]
    pieces = (partial(read_blocks, recording.source, start=a, end=b) for a, b in spans)
    labels = []
    for span, heard in zip(spans, transcribe_all(recognizer, pieces, threads), strict=True):
        if isinstance(heard, AudioError):
            raise heard
        words = as_spoken(heard.words)
        confidence = statistics.fmean([word.confidence for word in words] or [0])
        labels.append(Label(*span, " ".join(word.text for word in words), round(confidence, 3)))
    return labels
