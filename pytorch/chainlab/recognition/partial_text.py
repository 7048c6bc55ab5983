"""The text so far, from a model that hears only whole stretches of audio."""

from collections.abc import Callable

from chainlab.audio.distortion import Signal
from chainlab.transcripts.words import Word

Draft = Callable[[Signal], list[Word]]

_EVERY_SECONDS = 0.6
_WINDOW_SECONDS, _OPEN_SECONDS = 4.0, 2.0


class PartialText:
    """It hears the last few seconds again and again. Earlier words stay, which bounds the cost."""

    def __init__(self, draft: Draft, rate: int) -> None:
        self._draft, self._rate = draft, rate
        self.start_again()

    def start_again(self) -> None:
        self._settled: list[str] = []
        self._start, self._heard, self._text = 0, 0, ""

    def of(self, utterance: Signal) -> str:
        """`utterance` is all of it so far."""
        if len(utterance) - self._heard < _EVERY_SECONDS * self._rate:
            return self._text
        words, self._heard = self._draft(utterance[self._start :]), len(utterance)
        self._text = " ".join([*self._settled, *(word.text for word in words)])
        seconds = (self._heard - self._start) / self._rate
        if seconds > _WINDOW_SECONDS:
            done = [word for word in words if word.end <= seconds - _OPEN_SECONDS]
            cut = min([seconds - _OPEN_SECONDS, *(word.start for word in words[len(done) :])])
            self._settled += (word.text for word in done)
            self._start += round(max(cut, seconds - 2 * _WINDOW_SECONDS) * self._rate)
        return self._text
