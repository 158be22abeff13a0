"""Sources of dice. `roll` picks one of some faces; `rank` orders fighters by a score that may itself roll."""

import math
from fractions import Fraction
from hashlib import blake2b
from itertools import permutations
from random import Random

from reference.values import TooLarge

GAMMA = 0x9E3779B97F4A7C15


class Seeded:
    """Draws on the generator just as the product does, so that one seed gives both the same dice."""

    def __init__(self, seed):
        self.random = Random(seed).random
        self.rolled = []

    def below(self, count):
        return math.floor(self.random() * count)

    def roll(self, faces):
        self.rolled.append(faces[self.below(len(faces))])
        return self.rolled[-1]

    def rank(self, fighters, score):
        scores, order = {fighter: score(fighter) for fighter in fighters}, []
        for high in sorted(set(scores.values()), reverse=True):
            tied = [one for one in fighters if scores[one] == high]
            for last in reversed(range(1, len(tied))):
                drawn = self.below(last + 1)
                tied[last], tied[drawn] = tied[drawn], tied[last]
            order += tied
        return order


class Trial(Seeded):
    """One trial of a sample: SplitMix64, as Steele, Lea and Flood give it, of which the top 32 bits are used."""

    def __init__(self, seed, trial):
        self.rolled = []
        self.state = int.from_bytes(blake2b(hex(seed).encode(), digest_size=8).digest()) + (trial - 1) * GAMMA
        self.state = self.next()

    def next(self):
        z = self.state = (self.state + GAMMA) % 2**64
        z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9 % 2**64
        return (z ^ (z >> 27)) * 0x94D049BB133111EB % 2**64

    def below(self, count):
        while (product := (self.next() >> 32) * count) % 2**32 < 2**32 % count:
            pass
        return product >> 32


class Given:
    def __init__(self, dice):
        self.left = list(dice)

    def roll(self, faces):
        assert self.left[0] in faces
        return self.left.pop(0)


class Path:
    """One way for the dice to fall: the picks that it is given, then first faces, noting the turns not taken."""

    def __init__(self, picks):
        self.picks, self.used, self.chance, self.forks = picks, 0, Fraction(1), []

    def roll(self, faces):
        if self.used == len(self.picks):
            self.forks += [[*self.picks, at] for at in range(1, len(faces))]
            self.picks.append(0)
        self.used += 1
        self.chance /= len(faces)
        return faces[self.picks[self.used - 1]]

    def rank(self, fighters, score):
        scores = {fighter: score(fighter) for fighter in fighters}
        falling = sorted(scores.values(), reverse=True)
        return self.roll([order for order in permutations(fighters) if [scores[one] for one in order] == falling])


def every_roll(play, most):
    """What `play(dice)` gives for every way that the dice can fall, each with its chance."""
    waiting, outcomes = [[]], []
    while waiting:
        path = Path(waiting.pop())
        outcomes.append((play(path), path.chance))
        waiting += path.forks
        # One long path foretells many others, and giving up early saves most of the tests' time.
        if len(outcomes) + len(waiting) > most or path.chance * most < 1:
            raise TooLarge
    return outcomes
