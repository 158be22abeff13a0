"""The dice of a sample. Each trial of a seed has a stream of its own, so it falls alike whoever plays it, and when.

The generator is SplitMix64, of which the top half is used. `native/kernel/dice.py` has its twin.
"""

from collections.abc import Sequence
from hashlib import blake2b

STEP, FIRST_FACTOR, SECOND_FACTOR = 0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB
_BITS, _HALF = 2**64, 2**32


def seed_bits(seed: int) -> int:
    """So that seeds that are near each other share no trials."""
    return int.from_bytes(blake2b(hex(seed).encode(), digest_size=8).digest(), signed=True)


def _mixed(bits: int) -> int:
    bits = (bits ^ bits >> 30) * FIRST_FACTOR % _BITS
    return (bits ^ bits >> 27) * SECOND_FACTOR % _BITS


class Stream:
    def __init__(self, seed: int, trial: int = 0) -> None:
        self._state = _mixed((seed_bits(seed) + trial * STEP) % _BITS)

    def below(self, count: int) -> int:
        """From 0, all equally likely: the few draws that would favour some are thrown away (Lemire's method)."""
        while True:
            self._state = (self._state + STEP) % _BITS
            number, rest = divmod(_mixed(self._state) // _HALF * count, _HALF)
            if rest >= _HALF % count:
                return number

    def pick(self, faces: Sequence[int], draw: object = None) -> int:
        """It serves as a source of dice."""
        return faces[self.below(len(faces))]
