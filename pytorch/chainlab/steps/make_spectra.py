"""Computes the features of a CTC network."""

import sys
from pathlib import Path

import torch

from chainlab.audio.reading import FULL_SCALE
from chainlab.data.waveforms import read_utterances
from chainlab.kaldi.archive import write_matrix
from chainlab.models.ctc.network import spectra_for


def print_spectra(data: Path, network: str, sample_rate: int) -> None:
    """Print the spectra that `network` reads, for each utterance of `data`, as an archive."""
    spectra = spectra_for(network, sample_rate)
    for key, samples in read_utterances(data, sample_rate):
        write_matrix(sys.stdout.buffer, key, spectra.of(torch.tensor(samples) / FULL_SCALE).numpy())
