"""Two handfuls of dice, paired from the top. Both are dealt out face by face, and no roll is ever listed."""

from collections import defaultdict
from collections.abc import Callable
from itertools import product
from typing import Any

from rulecast.engine.exact.budget import Budget
from rulecast.engine.exact.lazy.sums import Faces, Ways, all_ways, unpack

Handful = tuple[Faces, int]
# A die that waits for a partner is only what it would score against each face that the other can still show.
Waiting = tuple[tuple[int, ...], ...]


def paired_sums(hands: list[Handful], pairs: int, score: Callable[[Any, None], int], budget: Budget) -> Ways:
    """The ways to each total are the digits of one long number, so a score is a shift."""
    width, values = all_ways(tuple(hands)).bit_length() // 8 + 1, [faces.values[::-1] for faces, _ in hands]
    budget.spend(10 * len(values[0]) * len(values[1]))
    scores = {pair: int(score(pair, None)) for pair in product(*values)}
    least = min(scores.values())
    budget.room_for(length := pairs * (max(scores.values()) - least) + 1, bits=8 * width)
    states: dict[tuple[int, int, Waiting], int] = {(0, 0, ()): 1}  # by how many of each are dealt
    for face, side in sorted(((one, at) for at in (0, 1) for one in values[at]), reverse=True):
        faces, size = hands[side]
        weight, is_last = faces.weights[faces.values.index(face)], face == faces.values[0]
        to_come = (other for other in values[1 - side] if (other, 1 - side) < (face, side))
        waits = tuple([8 * width * (scores[(other, face) if side else (face, other)] - least) for other in to_come])
        following: dict[tuple[int, int, Waiting], int] = defaultdict(int)
        for (first, second, waiting), packed in states.items():
            dealt, theirs = (second, first) if side else (first, second)
            budget.spend((size - dealt + 1) * (8 + len(waiting) * len(waits) // 8 + length * width // 200))
            shifts = [one[0] for one in waiting] if dealt < theirs else []
            waiting = tuple([one[1:] for one in waiting]) if shifts else waiting
            for now in range(dealt, size + 1):
                if now == size or not is_last:
                    following[(theirs, now, waiting) if side else (now, theirs, waiting)] += packed
                packed = packed * (size - now) * weight // (now - dealt + 1)
                if now < min(theirs, pairs):
                    packed, waiting = packed << shifts[now - dealt], waiting[1:]
                elif now < pairs:
                    waiting += (waits,)
        budget.room_for(len(states := following), 1 + pairs, bits=8 * width * length)
    return unpack(states[hands[0][1], hands[1][1], ()], pairs * least, width)
