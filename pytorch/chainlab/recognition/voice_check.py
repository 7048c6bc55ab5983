"""Drops the words that a model hears in noise, by asking a voice activity detector."""

from collections.abc import Sequence
from statistics import fmean

from chainlab.audio.distortion import Signal
from chainlab.audio.voice_activity import has_speech
from chainlab.transcripts.words import Word, between_pauses

_PAUSE_SECONDS, _MARGIN_SECONDS = 0.6, 0.3
_SURE = 0.9


def voiced_words(words: Sequence[Word], samples: Signal, sample_rate: int) -> list[Word]:
    """The surer the model, the less must the detector hear: it may miss a song or a whisper."""
    kept: list[Word] = []
    for phrase in (words[run] for run in between_pauses(words, _PAUSE_SECONDS)):
        start = round(max(0, phrase[0].start - _MARGIN_SECONDS) * sample_rate)
        end = round((phrase[-1].end + _MARGIN_SECONDS) * sample_rate)
        is_sure = fmean(word.confidence for word in phrase) >= _SURE
        if (is_sure and len(phrase) > 1) or has_speech(
            samples[start:end], sample_rate, a_hint_will_do=is_sure
        ):
            kept += phrase
    return kept
