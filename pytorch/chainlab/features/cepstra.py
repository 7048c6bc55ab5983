"""From windows of samples to Kaldi's cepstra, many at once.

kaldi-native-fbank gives the filters. It computes a frame at a time, and takes over twice as long.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from chainlab.features.front_end import Frames

_FLOOR = np.finfo(np.float32).eps


def liftered_cosines(bands: int, cepstra: int, lifter: float) -> NDArray[np.float64]:
    """[bands, cepstra]: an orthonormal DCT, and then Kaldi's lifter unless that is 0."""
    orders = np.arange(cepstra)
    cosines = np.cos(np.pi / bands * np.outer(np.arange(bands) + 0.5, orders))
    cosines *= np.sqrt(np.where(orders, 2, 1) / bands)
    if lifter:
        cosines *= 1 + lifter / 2 * np.sin(np.pi * orders / lifter)
    return np.asarray(cosines, np.float64)


class Cepstra:
    def __init__(self, options: Any) -> None:
        """`options` are the library's `MfccOptions`."""
        import kaldi_native_fbank as library  # a model with another front end starts without it

        self._options, framing = options, options.frame_opts
        self._taper = np.array(library.FeatureWindowFunction(framing).window, np.float32)
        size = len(self._taper)
        self._fft_size = 1 << (size - 1).bit_length() if framing.round_to_power_of_two else size
        filters = library.MelBanks(options.mel_opts, framing, 1.0).get_matrix()
        self._filters = np.ascontiguousarray(filters.T, np.float32)
        cosines = liftered_cosines(len(filters), options.num_ceps, options.cepstral_lifter)
        if options.htk_compat:
            cosines[:, 0] *= np.sqrt(2)
        self._cosines = cosines.astype(np.float32)

    def __call__(self, windows: Frames) -> Frames:
        """`windows` is [frames, samples], on the scale of 16-bit integers."""
        options, framing = self._options, self._options.frame_opts
        if framing.remove_dc_offset:
            windows = windows - windows.mean(1, keepdims=True)
        padded = np.zeros((len(windows), self._fft_size), np.float32)
        shaped = padded[:, : len(self._taper)]
        np.multiply(windows[:, :-1], -framing.preemph_coeff, out=shaped[:, 1:])
        shaped[:, 0] = -framing.preemph_coeff * windows[:, 0]
        shaped += windows
        shaped *= self._taper
        spectra = np.fft.rfft(padded)
        bands = (spectra.real**2 + spectra.imag**2) @ self._filters
        cepstra = np.log(bands.clip(min=_FLOOR)) @ self._cosines
        if options.use_energy:
            energy = np.square(windows if options.raw_energy else shaped).sum(1)
            cepstra[:, 0] = np.log(energy.clip(min=max(options.energy_floor, _FLOOR)))
        return np.asarray(np.roll(cepstra, -1, 1) if options.htk_compat else cepstra, np.float32)
