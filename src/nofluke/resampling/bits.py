"""Random words from a counter, which a kernel makes several times as fast as NumPy's generators."""

from typing import Any

import numpy as np

from nofluke.arrays import Array
from nofluke.resampling.kernel import kernel

_STRIDE = np.uint64(0x9E3779B97F4A7C15)


def random_words(rng: np.random.Generator, size: int, *, compiled: bool) -> Array:
    """`size` words of 64 random bits: the same ones, whether compiled or not."""
    key = np.uint64(rng.bit_generator.random_raw())
    if compiled:
        return _words(key, size)
    return np.asarray(_mix.plain(key + np.arange(size, dtype=np.uint64) * _STRIDE))


@kernel
def _mix(z: Any) -> Any:
    """SplitMix64 (Steele, Lea and Flood 2014), of a word or of an array of them."""
    z = (z ^ z >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ z >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return z ^ z >> np.uint64(31)


@kernel
def _words(key: np.uint64, size: int) -> Array:
    words = np.empty(size, dtype=np.uint64)
    for i in range(size):
        words[i] = _mix(key + np.uint64(i) * _STRIDE)
    return words
