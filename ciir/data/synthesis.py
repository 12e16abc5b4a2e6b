"""Between a waveform and its short-time spectrum.

librosa has both directions, but its first call compiles for 20 seconds.
"""

import numpy as np

ITERATIONS, MOMENTUM = 32, 0.9


def spectrum(wave: np.ndarray, window: int, hop: int) -> np.ndarray:
    """`[frames, window // 2 + 1]`, complex, under a Hann window."""
    return np.fft.rfft(np.lib.stride_tricks.sliding_window_view(wave, window)[::hop] * _hann(window))


def griffin_lim(magnitudes: np.ndarray, window: int, hop: int) -> np.ndarray:
    """A waveform whose spectrum has about these magnitudes."""
    places = (hop * np.arange(len(magnitudes))[:, None] + np.arange(window)).ravel()
    # The floor keeps the ends, which one window's tail alone covers, from clicking.
    overlap = np.maximum(np.bincount(places, np.tile(_hann(window) ** 2, len(magnitudes))), 0.1)
    phases = earlier = np.exp(2j * np.pi * np.random.default_rng(0).random(magnitudes.shape))
    for _ in range(ITERATIONS):
        frames = np.fft.irfft(magnitudes * phases / (np.abs(phases) + 1e-20), window) * _hann(window)
        wave = np.bincount(places, frames.ravel()) / overlap
        latest = spectrum(wave, window, hop)
        phases, earlier = latest + MOMENTUM * (latest - earlier), latest
    return wave


def _hann(window: int) -> np.ndarray:
    return np.hanning(window + 1)[:-1]
