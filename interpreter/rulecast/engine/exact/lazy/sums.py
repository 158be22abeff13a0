"""In how many ways dice come to each sum. A long polynomial is multiplied as one big integer."""

from collections.abc import Callable, Iterator
from functools import cache, partial, reduce
from itertools import pairwise, product, repeat
from math import comb
from typing import Any

from rulecast.engine.exact.budget import Budget, product_cost
from rulecast.engine.exact.lazy.dealing import SETTLED, DealStep, Faces, Groups, Ways, all_ways, deal, size_of, unpack

_FEW_TERMS = 11  # up to here, a recurrence beats multiplying
_SHORT = 300  # pairs; below this, plain loops beat packing
_MOST_PACKED_BYTES = 500_000  # one product of longer numbers would take seconds, with no way to stop it


def _pack(ways: Ways, low: int, length: int, width: int) -> int:
    return int.from_bytes(b"".join([ways.get(low + at, 0).to_bytes(width, "little") for at in range(length)]), "little")


def convolve(first: Ways, second: Ways, budget: Budget) -> Ways:
    pairs = len(first) * len(second)
    if pairs > _SHORT:
        lows = min(first), min(second)
        lengths = max(first) - lows[0] + 1, max(second) - lows[1] + 1
        width = (sum(first.values()) * sum(second.values())).bit_length() // 8 + 1
        budget.room_for(min(pairs, sum(lengths)), bits=8 * width)
        if (
            sum(lengths) * 4 < pairs
            and min(lengths) * width <= _MOST_PACKED_BYTES
            and max(lengths) * width <= 3 * _MOST_PACKED_BYTES
        ):
            budget.spend(6 * sum(lengths) + product_cost(8 * width * lengths[0], 8 * width * lengths[1]))
            return unpack(
                _pack(first, lows[0], lengths[0], width) * _pack(second, lows[1], lengths[1], width), sum(lows), width
            )
    sums: Ways = {}
    bits = [max(ways.values()).bit_length() for ways in (first, second)] if pairs > _SHORT else [0, 0]
    each = 2 + 2 * product_cost(*bits) + sum(bits) // 1_000
    for a, a_ways in first.items():
        for b, b_ways in second.items():
            sums[a + b] = sums.get(a + b, 0) + a_ways * b_ways
        budget.spend(each * len(second))
    return sums


def _power(faces: Faces, size: int, budget: Budget) -> Ways:
    weights, span = dict(zip(faces.values, faces.weights, strict=True)), faces.values[-1] - faces.values[0]
    if size == 1:
        return weights
    if span <= 8 * len(weights) and len(terms := _recurrence(weights, size)) <= _FEW_TERMS:
        bits, first = size * faces.weight.bit_length(), faces.weights[0]
        budget.room_for(size * span, bits=3 * bits)
        budget.spend(3 * span + size * span * len(terms) * (1_000 + bits) // 1_000)
        counts = [first**size]
        for at in range(1, size * span + 1):
            ways = 0
            for back, fixed, falling in terms:
                if back <= at:
                    ways += (fixed - falling * at) * counts[at - back]
            counts.append(ways // (at * first))
        return {at: ways for at, ways in enumerate(counts, size * faces.values[0]) if ways}
    half = _power(faces, size // 2, budget)
    whole = convolve(half, half, budget)
    return convolve(whole, weights, budget) if size % 2 else whole


def _recurrence(weights: Ways, size: int) -> list[tuple[int, int, int]]:
    """J. C. P. Miller's, for the coefficients of a polynomial's power: each term looks so far back, with two factors.

    The polynomial is taken as a quotient by 1 - x, so that a run of faces of one weight needs terms only at its ends.
    """
    low = min(weights)
    steps = [weights.get(face, 0) - weights.get(face - 1, 0) for face in range(low, max(weights) + 3)]
    return [
        (back, size * (back * step - (back - 2) * before) + back * (step - before), step - before)
        for back, (before, step) in enumerate(pairwise(steps), 1)
        if before or step
    ]


def kept_sums(groups: Groups, drop_low: int, drop_high: int, budget: Budget) -> Ways:
    if size_of(groups) <= drop_low + drop_high:
        return {0: all_ways(groups)}
    if len(groups) == 1 and bool(drop_low) != bool(drop_high):
        return _best_sums(*groups[0], drop_low + drop_high, bool(drop_low), budget)
    if drop_low or drop_high:
        return _ranked_sums(groups, drop_low, drop_high, budget)
    return reduce(partial(convolve, budget=budget), [_power(faces, size, budget) for faces, size in groups])


def _best_sums(faces: Faces, size: int, dropped: int, from_top: bool, budget: Budget) -> Ways:
    """Like dice, kept from one end: go by the worst face that is kept, and by how many dice beat it.

    Dealing would take the square of the dice that are kept, which puts `500d6dl1` out of reach.
    """
    if not from_top:
        mirrored = Faces(tuple([-face for face in reversed(faces.values)]), faces.weights[::-1], faces.number)
        return {-value: ways for value, ways in _best_sums(mirrored, size, dropped, True, budget).items()}
    kept, base = size - dropped, faces.values[0]
    bits = 8 * ((faces.weight**size).bit_length() // 8 + 1)
    length = kept * (faces.values[-1] - base) + 1
    budget.room_for(length, bits=4 * bits)
    budget.room_for(kept, bits=kept * size // 8)
    orders = [(comb(rest - 1, dropped), comb(size, rest)) for rest in range(dropped + 1, size + 1)]
    worse, done = faces.weight, 0
    for at in reversed(range(len(faces.values))):
        face, weight = faces.values[at], faces.weights[at]
        worse -= weight
        budget.spend(20 + 3 * (len(faces.values) - at) + length * bits // 2_000)
        better = [
            ((other - face) * bits, times)
            for other, times in zip(faces.values[at + 1 :], faces.weights[at + 1 :], strict=True)
        ]
        # The ways for one more die each time to show this face or worse, with no more than the dropped ones worse.
        ways, too_many, packed = (weight + worse) ** dropped, worse ** (dropped + 1), 0
        for spoilt, places in orders:
            ways, too_many = ways * (weight + worse) - spoilt * too_many, too_many * weight
            budget.spend(5 + len(better) * (2 + packed.bit_length() // 1_000) + product_cost(bits, bits))
            packed = sum([packed * times << shift for shift, times in better], places * ways)
        done += packed << kept * (face - base) * bits
    return unpack(done, kept * base, bits // 8)


def _ranked_sums(groups: Groups, drop_low: int, drop_high: int, budget: Budget) -> Ways:
    """The dice are dealt from the nearer end, until the kept ones all are."""
    kept, skipped = size_of(groups) - drop_low - drop_high, min(drop_low, drop_high)
    low, high = min(faces.values[0] for faces, _ in groups), max(faces.values[-1] for faces, _ in groups)

    def fold(_: None, turn: DealStep) -> Iterator[tuple[object, int]]:
        dealt = sum(turn.dealt)
        for now in range(dealt, skipped + kept):
            yield None, max(0, now - max(dealt, skipped)) * (turn.face - low)
        yield SETTLED, (skipped + kept - max(dealt, skipped)) * (turn.face - low)

    return deal(groups, fold, None, range(kept * low, kept * high + 1), budget, from_top=drop_high <= drop_low)[SETTLED]


def paired_sums(hands: Groups, pairs: int, score: Callable[[Any, None], int], budget: Budget) -> Ways:
    """Of two handfuls, whose highest dice are paired, then the next, and so on."""
    values = [faces.values[::-1] for faces, _ in hands]
    budget.spend(10 * len(values[0]) * len(values[1]))
    scores = {pair: int(score(pair, None)) for pair in product(*values)}
    least = min(scores.values())

    @cache
    def prospects(face: int, side: int) -> tuple[int, ...]:
        """A die that waits for a partner is only what it would score against each face that is still to be dealt."""
        to_come = (other for other in values[1 - side] if (other, 1 - side) < (face, side))
        return tuple([scores[(other, face) if side else (face, other)] - least for other in to_come])

    def fold(waiting: tuple[tuple[int, ...], ...], turn: DealStep) -> Iterator[tuple[object, int]]:
        ours, theirs, points = turn.dealt[turn.group], min(pairs, turn.dealt[1 - turn.group]), 0
        if ours < theirs:
            partners, waiting = waiting, tuple([one[1:] for one in waiting])
            for partner in partners:
                yield waiting, points
                ours, points, waiting = ours + 1, points + partner[0], waiting[1:]
        for _ in range(ours, pairs):
            yield waiting, points
            waiting += (prospects(turn.face, turn.group),)
        yield from repeat((waiting, points))

    return deal(hands, fold, (), range(pairs * least, pairs * max(scores.values()) + 1), budget)[()]
