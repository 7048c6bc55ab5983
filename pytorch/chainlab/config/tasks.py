"""What each task allows of the settings, and which of them decide what it learns."""

from collections.abc import Mapping
from typing import Any, ClassVar

from chainlab.config.sections import Sections


class TaskRules:
    name: ClassVar[str]
    """As in `task: NAME`. It also names its extra and steps/tasks/NAME.sh, if it has them."""
    extra_modules: ClassVar[tuple[str, ...]] = ()
    """What it imports from that extra."""
    takes_encoder: ClassVar[bool] = True
    needs_lexicon: ClassVar[bool] = False
    error_rates: ClassVar[tuple[str, ...]] = ("wer", "cer")
    """What `decode.metric` may be."""
    lm_text_settings: ClassVar[Mapping[str, Any] | None] = None
    """What `lm.text` changes in the defaults. None if the task takes no text."""
    networks_that_tune: ClassVar[tuple[str, ...]] = ()
    """The values of `model.network` under which an encoder's top layers can be fine-tuned."""
    always_reverberates: ClassVar[bool] = False
    """Whether it uses `augment.room_dir` whatever `augment.reverb_share` is."""
    training_inputs: ClassVar[tuple[str, ...]] = ("data", "dev")
    """The options of `chainlab train` that it needs."""
    learned_settings: ClassVar[tuple[str, ...]]
    """The keys, or sections with their dot, that decide what it learns, besides `train.`."""
    unused_settings: ClassVar[tuple[str, ...]] = ()
    """The keys in `train.` that it takes no notice of."""

    def check(self, config: Sections) -> None:
        """Raise ValueError for settings that this task cannot work with."""
        if config.model.encoder and not self.takes_encoder:
            raise ValueError(f"the {self.name} task takes no model.encoder; drop it")
        augment = config.augment
        if augment.room_dir and not (augment.reverb_share or self.always_reverberates):
            raise ValueError("augment.room_dir is of no use while reverb_share is 0; try 0.3")
        if config.lm.text and self.lm_text_settings is None:
            raise ValueError(f"the {self.name} task cannot use lm.text; only recognisers can")
        if config.corpus.untranscribed and not self.needs_lexicon:
            raise ValueError("only chain recipes can use corpus.untranscribed")
        mixes = config.lm.mixed_arpa or config.lm.min_weight
        if (mixes or augment.noise_alone_share) and not self.needs_lexicon:
            names = "lm.mixed_arpa, lm.min_weight and augment.noise_alone_share"
            raise ValueError(f"only chain recipes can use {names}")
        if augment.noise_alone_share and config.tree.flat_start:
            raise ValueError("augment.noise_alone_share needs the GMMs; drop tree.flat_start")
        is_tunable = config.model.encoder and config.model.network in self.networks_that_tune
        if config.encoder.tuned_layers and not is_tunable:
            raise ValueError("encoder.tuned_layers needs model.encoder and a chain model's tdnnf")
        if config.encoder.tuning is True and not config.can_tune_encoder:
            raise ValueError("encoder.tuning needs model.encoder, and no i-vectors or CMVN")
        if config.decode.metric not in self.error_rates:
            problem = f"the {self.name} task has no decode.metric {config.decode.metric}"
            raise ValueError(f"{problem}; choose {' or '.join(self.error_rates)}")


class ChainRules(TaskRules):
    name = "chain"
    needs_lexicon = True
    networks_that_tune = ("tdnnf",)
    lm_text_settings: ClassVar = {}
    training_inputs = ("egs", "den_fst")
    learned_settings = ("model.", "spec_augment.", "loss.")
    unused_settings = ("train.minibatch_seconds",)


class CtcRules(TaskRules):
    name = "ctc"
    error_rates = ("wer", "cer", "uer")
    lm_text_settings: ClassVar = {"decode.use_lm": True, "decode.beam_size": 20}
    learned_settings = ("ctc.", "spec_augment.")
    unused_settings = ("train.long_eg_frames",)

    def check(self, config: Sections) -> None:
        super().check(config)
        if config.features.chooses_front_end:
            raise ValueError(
                "a CTC model's spectra follow from ctc.network; drop features.front_end, "
                "features.dim and features.frame_shift_ms"
            )
        if config.lm.text and not (config.decode.use_lm and config.decode.beam_size > 1):
            raise ValueError("lm.text needs decode.use_lm=true and a decode.beam_size such as 20")
        if config.decode.use_lm and config.lm.order == 1:
            raise ValueError("beam search needs an lm.order of 2 or more")


class EnhanceRules(TaskRules):
    name = "enhance"
    extra_modules = ("pyroomacoustics", "pystoi")
    takes_encoder = False
    always_reverberates = True
    learned_settings = (
        *("enhance.", "features.sample_rate"),
        *("augment.noise_dir", "augment.room_dir", "augment.min_snr", "augment.max_snr"),
    )
    # Its phases say these.
    unused_settings = (
        "train.epochs",
        "train.learning_rate",
        "train.minibatch_size",
        "train.minibatch_seconds",
        "train.long_eg_frames",
    )

    def check(self, config: Sections) -> None:
        super().check(config)
        if config.train.average_last > 1:
            raise ValueError("an enhancer's phases cannot be averaged; drop train.average_last")


TASK_RULES = {each.name: each for each in (ChainRules(), CtcRules(), EnhanceRules())}
