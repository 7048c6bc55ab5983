"""Splits off the dev and test sets that a corpus lacks."""

import hashlib
from collections import defaultdict
from collections.abc import Callable
from operator import attrgetter

from chainlab.errors import ChainlabError
from chainlab.kaldi.data_dir import Utterance

_SHARE = 0.1
_MAX_UTTERANCES = 2000
_MIN_UTTERANCES = 10
_MIN_GROUPS = 5


def hold_out(sets: dict[str, list[Utterance]], unit: str = "speaker") -> str | None:
    """Move a tenth of `train` to each missing set, and say how. `unit` is `corpus.hold_out`.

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
    groups, how = _choose_groups(training, unit, wanted, len(missing))
    for name in missing:
        sets[name] = []
        while len(sets[name]) < wanted and groups:
            sets[name] += groups.pop()
    taken = {each.id for name in missing for each in sets[name]}
    sets["train"] = [each for each in training if each.id not in taken]
    return f"split off {' and '.join(reversed(missing))} by {how}"


def _choose_groups(
    training: list[Utterance], unit: str, wanted: int, set_count: int
) -> tuple[list[list[Utterance]], str]:
    """By the first kind of unit that there are enough of."""
    reason = ""
    for kind in ("speaker", "recording") if unit == "auto" else {unit} - {"utterance"}:
        every = _grouped(training, attrgetter(kind))
        # A speaker who has much of the data would take too much of it away.
        groups = [group for group in every if len(group) <= 2.5 * wanted]
        if len(every) < _MIN_GROUPS or sum(map(len, groups)) < 2 * set_count * wanted:
            reason = reason or f", as {kind}s are few"
        elif len(every) < len(training):
            return groups, kind + reason
        elif kind == "speaker":
            reason = ", as the speakers are not known"
            if len({each.recording for each in training}) == len(training):
                return groups, "utterance" + reason
    return _grouped(training, attrgetter("id")), "utterance" + reason


def _grouped(
    utterances: list[Utterance], name: Callable[[Utterance], str]
) -> list[list[Utterance]]:
    groups = defaultdict(list)
    for utterance in utterances:
        groups[hashlib.sha256(name(utterance).encode()).digest()].append(utterance)
    return [groups[key] for key in sorted(groups)]
