"""Works out the language of transcripts, from their commonest words."""

from collections import Counter

import stopwordsiso
from pydantic import ValidationError

from chainlab.config.data import TextConfig
from chainlab.text.rules import guess_language

_LOOKED_AT, _MIN_LISTED, _MIN_LEAD = 30, 24, 4


def evident_language(spoken: Counter[str]) -> str | None:
    """A value for `text.language`. None if it is unsure, or if the text rules see it themselves.

    A language that has no list shares many short words with its neighbours, whose numbers would be
    wrong for it. So nearly all of the words must be in one list, and in no other.
    """
    commonest = {word for word, _ in spoken.most_common(_LOOKED_AT)}
    counts = {code: len(commonest & stopwordsiso.stopwords(code)) for code in stopwordsiso.langs()}
    (best, listed), (_, runner_up) = Counter(counts).most_common(2)
    if listed < max(_MIN_LISTED, runner_up + _MIN_LEAD) or guess_language(spoken):
        return None
    try:
        return TextConfig(language=best).language
    except ValidationError:  # we cannot read its numbers
        return None
