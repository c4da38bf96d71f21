"""A mixing function for 64-bit hash keys."""

import numpy as np

from bayesfloor._runtime.arrays import Array


def mix_hashes(keys: Array) -> Array:
    """Scramble 64-bit keys, with the multipliers of SplitMix64."""
    keys = keys * np.uint64(0xBF58476D1CE4E5B9)
    keys ^= keys >> np.uint64(31)
    keys *= np.uint64(0x94D049BB133111EB)
    keys ^= keys >> np.uint64(29)
    return keys
