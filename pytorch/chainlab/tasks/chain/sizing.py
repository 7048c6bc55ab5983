"""Defaults for the user's own corpus, from a look at its training set."""

from typing import Any

from chainlab.lang_building.advice import HIGH_UNKNOWN_SHARE
from chainlab.lang_building.privacy import MIN_OPEN_VOCABULARY, MIN_SENTENCE_SECONDS
from chainlab.tasks.survey import Survey

_MIN_SECONDS_TO_ADAPT = 20
_MIN_SPEAKERS_FOR_IVECTORS = 20
_TINY_HOURS = 0.4
_SMALL_HOURS, _LARGE_HOURS = 3, 30
_MIN_SPEAKERS_FOR_OPEN_IVECTORS = 100


def settings_for(survey: Survey) -> dict[str, Any]:
    """docs/own-data.md tabulates the result."""
    hours, speakers, typical_seconds, sample_rate, vocabulary, unknown_share, _ = survey
    settings = {"features.sample_rate": 8000 if sample_rate < 16000 else 16000}
    settings |= _for_closed_vocabulary(hours, speakers, typical_seconds)
    if vocabulary >= MIN_OPEN_VOCABULARY and typical_seconds >= MIN_SENTENCE_SECONDS:
        settings |= _changes_for_open_vocabulary(hours, speakers, typical_seconds)
    if vocabulary >= MIN_OPEN_VOCABULARY and unknown_share > HIGH_UNKNOWN_SHARE:
        settings |= {"lm.common_words": 30000, "lm.order": 4}
    return settings


def epochs_for(hours: float) -> int:
    return max(6, min(round(12 * float(hours**-0.2)), 30))


def _for_closed_vocabulary(hours: float, speakers: int, typical_seconds: float) -> dict[str, Any]:
    leaves = max(100, min(round(330 * hours**0.6, -1), 6000))
    is_small, is_short = hours < _SMALL_HOURS, typical_seconds < MIN_SENTENCE_SECONDS
    hidden, bottleneck, prefinal, layers = (
        (384, 64, 128, 7)
        if is_small
        else (768, 96, 192, 10)
        if hours < _LARGE_HOURS
        else (1024, 128, 256, 12)
    )
    can_adapt = _can_adapt(hours, speakers)
    gmms = [
        "mono",
        *([] if is_small else ["delta"]),
        "lda_mllt",
        *(["sat"] if can_adapt and not is_small else []),
    ]
    settings = {
        "gmm.models": gmms,
        "tree.leaves": int(leaves),
        "tree.phone_lm_order": 2 if is_small else 4,
        "egs.chunk_widths": [90, 60, 45, 30] if is_short else [150, 99, 60, 30],
        "model.hidden_dim": hidden,
        "model.bottleneck_dim": bottleneck,
        "model.prefinal_dim": prefinal,
        "model.kernel_sizes": [3, 3, 1, *[3] * (layers - 3)],
        "model.subsampling_factors": [1, 3, *[1] * (layers - 2)],
        "train.epochs": epochs_for(hours),
        "train.minibatch_size": 16 if hours < 0.3 else 32 if is_small else 64,
        # A flat start's egs are whole utterances. In full minibatches, it gets too few steps.
        "train.long_eg_frames": 100,
        "train.learning_rate": 0.004 if is_small else 0.002,
    }
    if can_adapt and speakers >= _MIN_SPEAKERS_FOR_IVECTORS:
        dim, gaussians = (30, 64) if is_small else (100, 512)
        settings |= {"ivectors.dim": dim, "ivectors.gaussians": gaussians}
    if hours < _TINY_HOURS:
        settings |= {"model.input": "lda"}
    else:
        settings |= {"model.network": "cnn_tdnnf"}
        settings |= {"spec_augment.band_masks": 1, "spec_augment.time_masks_per_second": 1}
    if is_small:
        settings |= {"model.dropout_schedule": "0"}
        settings |= {"gmm.mono.iterations": 16, "gmm.mono.gaussians": 500}
        settings |= {"gmm.lda_mllt.iterations": 13, "gmm.lda_mllt.leaves": int(1.5 * leaves)}
        settings |= {"gmm.lda_mllt.gaussians": int(10 * leaves)}
    return settings


def _changes_for_open_vocabulary(
    hours: float, speakers: int, typical_seconds: float
) -> dict[str, Any]:
    """Sentences have more phone contexts than commands, and their LM mends fewer errors."""
    is_small = hours < _SMALL_HOURS
    layers = 8 if is_small else 9 if hours < _LARGE_HOURS else 12
    leaves = round(700 * hours**0.6, -1) if hours < 1.1 else round(700 * hours**0.33, -2)
    settings = {
        # A flat start aligns long utterances slowly, and 40 phones need little speech.
        "gmm.mono.max_utterances": max(20, round(1000 / typical_seconds)),
        "gmm.lattices.beam": 5,
        "gmm.lattices.min_active": 20,
        "tree.leaves": int(max(100, min(leaves, 6000))),
        "model.network": "cnn_tdnnf",
        "model.input": "batch_norm",
        # The convolutions have seen every frame, so all layers can run at the output's rate.
        "model.kernel_sizes": [3] * layers,
        "model.subsampling_factors": [3, *[1] * (layers - 1)],
        "spec_augment.band_masks": 1,
        "spec_augment.time_masks_per_second": 1,
        "spec_augment.frequency_warp": 0.7,
        "spec_augment.equaliser_db": 3,
        "train.optimiser": "muon",
        "train.learning_rate": 0.005 if hours < _LARGE_HOURS else 0.003,
        "train.precision": "auto",
    }
    if is_small:  # with Muon, further epochs on an hour gained nothing on dev
        settings |= {"train.epochs": max(6, min(round(6 * hours**-0.6), epochs_for(hours)))}
    if hours < _LARGE_HOURS:
        settings |= {"tree.phone_lm_order": 3, "tree.phone_lm_states": 0}
    if _SMALL_HOURS <= hours < _LARGE_HOURS:
        settings |= _for_some_hours(hours, speakers, typical_seconds)
    if speakers < _MIN_SPEAKERS_FOR_OPEN_IVECTORS:  # warping and equalising take their place
        settings |= {"ivectors.dim": 0}
    return settings


def _for_some_hours(hours: float, speakers: int, typical_seconds: float) -> dict[str, Any]:
    """As much as a CPU trains in an afternoon."""
    return {
        "gmm.models": ["mono", "lda_mllt", *(["sat"] if _can_adapt(hours, speakers) else [])],
        "gmm.mono.iterations": 16,
        "gmm.mono.gaussians": 500,
        "gmm.mono.max_utterances": max(20, int(round(1100 / typical_seconds, -1))),
        "gmm.lda_mllt.iterations": 13,
        "gmm.lda_mllt.leaves": 500,
        "gmm.lda_mllt.gaussians": 3300,
        "gmm.lda_mllt.max_utterances": max(100, int(round(4000 / typical_seconds, -2))),
        "gmm.sat.iterations": 13,
        "gmm.sat.leaves": 1500,
        "gmm.sat.gaussians": 10000,
        "model.hidden_dim": 512,
        "model.bottleneck_dim": 80,
        "model.prefinal_dim": 160,
        "model.dropout_schedule": "0",
        "train.epochs": int(12 * hours**-0.2),
    }


def _can_adapt(hours: float, speakers: int) -> bool:
    return speakers > 1 and 3600 * hours / speakers >= _MIN_SECONDS_TO_ADAPT
