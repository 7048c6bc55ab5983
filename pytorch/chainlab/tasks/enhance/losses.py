"""The enhancer's losses, each a mean. Waveforms are [crops, samples], of about unit power."""

from collections.abc import Sequence

import torch
from torch import Tensor

from chainlab.models.spectra import log_power

_RESOLUTIONS = ((2048, 512), (512, 128))

Judgements = Sequence[Sequence[Tensor]]
"""By discriminator: its layers' outputs, and last its scores."""


def waveform_loss(enhanced: Tensor, clean: Tensor) -> Tensor:
    return (enhanced - clean).abs().mean()


def snr_loss(enhanced: Tensor, clean: Tensor) -> Tensor:
    """Minus the signal-to-noise ratio in bels, up to 3: easy crops count as much as hard ones."""
    return torch.log10((enhanced - clean).square().mean(1) + 1e-3).mean()


def log_spectrograms(waveform: Tensor) -> list[Tensor]:
    """Of magnitudes, at each resolution."""
    return [log_power(waveform, size, hop) / 2 for size, hop in _RESOLUTIONS]


def spectrogram_loss(enhanced: Tensor, clean_spectrograms: Sequence[Tensor]) -> Tensor:
    pairs = zip(log_spectrograms(enhanced), clean_spectrograms, strict=True)
    return _total([(ours - theirs).square().mean() for ours, theirs in pairs])


def discriminator_loss(of_enhanced: Judgements, of_clean: Judgements) -> Tensor:
    """A hinge: clean speech should score above 1, and enhanced below -1."""
    return _total([(1 + outputs[-1]).relu().mean() for outputs in of_enhanced]) + adversarial_loss(
        of_clean
    )


def adversarial_loss(judgements: Judgements) -> Tensor:
    return _total([(1 - outputs[-1]).relu().mean() for outputs in judgements])


def feature_loss(of_enhanced: Judgements, of_clean: Judgements) -> Tensor:
    """The two should look alike to every layer of every discriminator."""
    return _total(
        [
            (ours - theirs.detach()).abs().mean() / len(enhanced[:-1])
            for enhanced, clean in zip(of_enhanced, of_clean, strict=True)
            for ours, theirs in zip(enhanced[:-1], clean[:-1], strict=True)
        ]
    )


def _total(terms: list[Tensor]) -> Tensor:
    return torch.stack(terms).float().sum()
