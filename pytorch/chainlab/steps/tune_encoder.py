"""Fine-tunes the encoder, and says from dev's error rates whether to try that and to keep it."""

from pathlib import Path

from chainlab.config.loading import load_config
from chainlab.config.schema import Config
from chainlab.config.training import TrainConfig
from chainlab.errors import ChainlabError
from chainlab.features.encoder import HOP, SAMPLE_RATE
from chainlab.jobs.process import STOP_SIGNALS, handling
from chainlab.kaldi.data_dir import read_data_dir
from chainlab.kaldi.tables import read_table
from chainlab.tasks.front_ends import configured_encoder
from chainlab.training.stopping import Interrupted, StopRequest

# Below these, what is left is mostly words that the LM lacks, and tuning triples a run for little.
_MIN_ERROR_RATES = {"wer": 15, "cer": 5, "uer": 5}
_HOURS_HEARD, _MAX_EPOCHS = 13, 12
_WARM_UP_SHARE = 0.08
_VALIDATED_EVERY, _MAX_VALIDATED = 50, 40


def is_called_for(dev_dir: Path, tuned: Path, config: Config) -> bool:
    """By `encoder.tuning`, and the frozen model's errors in `dev_dir`. What is `tuned` stays."""
    if config.encoder.tuning != "auto" or not config.can_tune_encoder:
        return config.encoder.tuning is True
    metric = config.decode.metric
    return (tuned / "encoder").exists() or _error_rate(dev_dir, metric) >= _MIN_ERROR_RATES[metric]


def verdict(frozen: Path, tuned: Path, config: Config) -> str:
    """Of the two models' results on dev. It ends in "kept" if the tuned one is better."""
    before, after = (_error_rate(each, config.decode.metric) for each in (frozen, tuned))
    change = f"takes dev's {config.decode.metric.upper()} from {before:.2f} to {after:.2f}"
    return f"tuning the encoder {change}, so it is {'kept' if after < before else 'left out'}"


def tune(checkpoint: Path, lang: Path, data: Path, settings: Path, target: Path) -> None:
    """A job: write `target/encoder`, and the network that goes with it as `target/final.pt`."""
    stop = StopRequest()
    with handling(STOP_SIGNALS, stop.note):
        try:
            _tune(checkpoint, lang, data, load_config([settings]), target, stop)
        except Interrupted as interruption:
            raise SystemExit(interruption.exit_status) from None


def _tune(
    checkpoint: Path, lang: Path, data: Path, config: Config, target: Path, stop: StopRequest
) -> None:
    from chainlab.encoders.trainable import TrainableEncoder  # the other calls need no torch
    from chainlab.tasks.devices import inference_device
    from chainlab.training.checkpoint import load_checkpoint, save_checkpoint
    from chainlab.training.session import train
    from chainlab.tuning.heads import ChainHead, CtcHead
    from chainlab.tuning.task import MAX_SECONDS, Clip, TuningTask

    is_chain = config.task_rules.needs_lexicon
    head = ChainHead(checkpoint, lang, data, config) if is_chain else CtcHead(checkpoint)
    frames = read_table(data / "utt2num_frames")
    clips = [Clip(x, int(frames.get(x.id, 0)) * HOP / SAMPLE_RATE) for x in read_data_dir(data)]
    clips = [
        clip for clip in clips if 0 < clip.seconds <= MAX_SECONDS and head.can_learn(clip.utterance)
    ]
    validation = clips[::_VALIDATED_EVERY][:_MAX_VALIDATED]
    if not (training := [clip for clip in clips if clip not in validation]):
        problem = f"{data} has too few utterances of at most {MAX_SECONDS} s to tune the encoder on"
        raise ChainlabError(f"{problem}; cut them shorter, or set encoder.tuning=false")

    stored = configured_encoder(config)
    assert stored
    encoder = TrainableEncoder(stored, inference_device(config.train.device))
    rate, hours = config.features.sample_rate, sum(clip.seconds for clip in training) / 3600
    train(
        lambda group: TuningTask(encoder, head, (training, validation), rate, group.device),
        config.model_copy(update={"train": _schedule(config, hours)}),
        *(target / "training", None, stop),
    )
    encoder.cpu().save(target / "encoder")
    frozen = load_checkpoint(checkpoint)
    kept = {key: frozen[key] for key in ("task", "epoch", "learning_rate", "objf")}
    save_checkpoint(target / "final.pt", kept | {"state_dict": head.network.cpu().state_dict()})


def _schedule(config: Config, hours: float) -> TrainConfig:
    from chainlab.tuning.task import MINIBATCH_SECONDS

    epochs = config.encoder.tuning_epochs or max(1, min(round(_HOURS_HEARD / hours), _MAX_EPOCHS))
    return TrainConfig(
        epochs=epochs,
        learning_rate=config.encoder.tuning_rate,
        lr_schedule="cosine",
        warmup_steps=round(_WARM_UP_SHARE * epochs * hours * 3600 / MINIBATCH_SECONDS),
        keep_last=1,
        **config.train.model_dump(include={"seed", "precision", "device", "loader_workers"}),
    )


def _error_rate(decode_dir: Path, metric: str) -> float:
    return float((decode_dir / metric).read_text().split()[1])
