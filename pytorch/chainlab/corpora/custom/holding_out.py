"""Splits off the dev and test sets that a corpus lacks."""

import hashlib
from collections import defaultdict
from collections.abc import Callable

from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Utterance

_SHARE = 0.1
_MAX_UTTERANCES = 2000
_MIN_UTTERANCES = 10
_MIN_SPEAKERS = 5


def hold_out(sets: dict[str, list[Utterance]]) -> str | None:
    """Move a tenth of `train` to each missing set, and say how.

    Who goes is decided by a hash of the name, so that added data moves few across.
    """
    missing = [name for name in ("test", "dev") if not sets.get(name)]
    training = sets.get("train", [])
    if len(training) < _MIN_UTTERANCES:
        raise ChainlabError(
            f"found {len(training)} usable training utterance(s); at least {_MIN_UTTERANCES} are "
            "needed, and some ten minutes of speech to learn anything"
        )
    if not missing:
        return None
    wanted = max(1, min(round(_SHARE * len(training)), _MAX_UTTERANCES))
    speakers = _grouped(training, lambda each: each.speaker)
    # A speaker who has much of the data would take too much of it away.
    groups = [group for group in speakers if len(group) <= 2.5 * wanted]
    how = "by speaker"
    if len(speakers) < _MIN_SPEAKERS or sum(map(len, groups)) < 2 * len(missing) * wanted:
        groups, how = _grouped(training, lambda each: each.id), "by utterance, as speakers are few"
    elif len(speakers) == len(training):
        how = "by utterance, as the speakers are not known"
    for name in missing:
        sets[name] = []
        while len(sets[name]) < wanted and groups:
            sets[name] += groups.pop()
    taken = {each.id for name in missing for each in sets[name]}
    sets["train"] = [each for each in training if each.id not in taken]
    return f"split off {' and '.join(reversed(missing))} {how}"


def _grouped(
    utterances: list[Utterance], name: Callable[[Utterance], str]
) -> list[list[Utterance]]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[hashlib.sha256(name(utterance).encode()).digest()].append(utterance)
    return [groups[key] for key in sorted(groups)]
