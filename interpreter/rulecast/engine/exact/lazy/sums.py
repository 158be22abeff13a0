"""In how many ways dice come to each sum. A long polynomial is multiplied as one big integer."""

from itertools import accumulate
from math import comb, factorial, prod

from rulecast.engine.exact.budget import Budget, product_cost
from rulecast.language.model.values import Kind

Ways = dict[int, int]
_NARROW = 8  # between the lowest face and the highest; up to here, a recurrence beats multiplying
_SHORT_BYTES = 2_000  # one product of numbers this short beats any loop
_SHORT = 300  # pairs; below this, plain loops beat packing
_MOST_PACKED_BYTES = 500_000  # one product of longer numbers would take seconds, with no way to stop it


class Faces:
    """Some faces of a die, in rising order, each with its whole-number weight."""

    __slots__ = ("kind", "number", "rank", "values", "weight", "weights")

    def __init__(
        self, values: tuple[int, ...], weights: tuple[int, ...], number: int, kind: Kind = None, rank: int = 0
    ) -> None:
        self.kind = kind
        self.rank = rank  # in a pool of several kinds, the order of rolling
        self.values = values
        self.weights = weights
        self.weight = sum(weights)
        self.number = number  # puts a pool's groups in one order


Groups = tuple[tuple[Faces, int], ...]


def all_ways(groups: Groups) -> int:
    return prod([faces.weight**size for faces, size in groups])


def _pack(ways: Ways, low: int, length: int, width: int) -> int:
    return int.from_bytes(b"".join([ways.get(low + at, 0).to_bytes(width, "little") for at in range(length)]), "little")


def unpack(packed: int, low: int, width: int) -> Ways:
    data = packed.to_bytes(-(-packed.bit_length() // (8 * width)) * width, "little")
    read = int.from_bytes
    return {
        value: ways
        for value, at in enumerate(range(0, len(data), width), low)
        if (ways := read(data[at : at + width], "little"))
    }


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


def _short_sums(groups: Groups, budget: Budget) -> Ways | None:
    """As one product, if that is short."""
    width = sum([size * faces.weight.bit_length() for faces, size in groups]) // 8 + 1
    if (span := sum([size * (faces.values[-1] - faces.values[0]) for faces, size in groups])) * width >= _SHORT_BYTES:
        return None
    budget.spend(50 * len(groups) + 3 * span)
    packed, low = 1, 0
    for faces, size in groups:
        first, pairs = faces.values[0], zip(faces.values, faces.weights, strict=True)
        packed *= sum([weight << 8 * width * (face - first) for face, weight in pairs]) ** size
        low += size * first
    return unpack(packed, low, width)


def _power(faces: Faces, size: int, budget: Budget) -> Ways:
    values, sides = faces.values, len(faces.values)
    if size == 1:
        return dict(zip(values, faces.weights, strict=True))
    if short := _short_sums(((faces, size),), budget):
        return short
    width = size * faces.weight.bit_length() // 8 + 1
    if values[-1] - values[0] == sides - 1 and faces.weight == sides:
        budget.room_for(size * (sides - 1), bits=3 * size * sides.bit_length())
        budget.spend(size * sides * (3 + width // 40))
        return dict(enumerate(_plain_dice(size, sides), size * values[0]))
    if values[-1] - values[0] <= _NARROW:
        budget.room_for(size * (values[-1] - values[0]), bits=3 * size * faces.weight.bit_length())
        budget.spend(size * (values[-1] - values[0]) * sides * (2 + width // 100))
        return {at: ways for at, ways in enumerate(_weighted_dice(size, faces), size * values[0]) if ways}
    half = _power(faces, size // 2, budget)
    whole = convolve(half, half, budget)
    return convolve(whole, _power(faces, 1, budget), budget) if size % 2 else whole


def _weighted_dice(size: int, faces: Faces) -> list[int]:
    """The coefficients of a polynomial's power, by J. C. P. Miller's recurrence."""
    low, first = faces.values[0], faces.weights[0]
    terms = [(face - low, weight) for face, weight in zip(faces.values[1:], faces.weights[1:], strict=True)]
    counts = [first**size]
    for at in range(1, size * (faces.values[-1] - low) + 1):
        ways = 0
        for power, weight in terms:
            if power <= at:
                ways += ((size + 1) * power - at) * weight * counts[at - power]
        counts.append(ways // (at * first))
    return counts


def _plain_dice(size: int, sides: int) -> list[int]:
    """The coefficients of ((1 - x^sides) / (1 - x))^size, by the recurrence that its derivative gives."""
    last = size * (sides - 1)
    counts = [0] * (sides + 1) + [1]
    falling, far = 1 - sides - size * sides, last + sides
    for at in range(last // 2):
        ways = (at + size) * counts[-1] + (at + falling) * counts[at + 2] + (far - at) * counts[at + 1]
        counts.append(ways // (at + 1))
    del counts[: sides + 1]
    return counts + counts[: last - last // 2][::-1]


def kept_sums(groups: Groups, drop_low: int, drop_high: int, budget: Budget) -> Ways:
    if sum(size for _, size in groups) <= drop_low + drop_high:
        return {0: all_ways(groups)}
    if len(groups) == 1 and bool(drop_low) != bool(drop_high):
        return _best_sums(*groups[0], drop_low + drop_high, bool(drop_low), budget)
    if drop_low or drop_high:
        return _ranked_sums(groups, drop_low, drop_high, budget)
    if len(groups) > 1 and (short := _short_sums(groups, budget)):
        return short
    sums = _power(*groups[0], budget)
    for faces, size in groups[1:]:
        sums = convolve(sums, _power(faces, size, budget), budget)
    return sums


def _best_sums(faces: Faces, size: int, dropped: int, from_top: bool, budget: Budget) -> Ways:
    """Like dice, kept from one end: two to four times as fast as `_ranked_sums`.

    Go by the worst face that is kept, and by how many dice beat it.
    """
    if not from_top:
        mirrored = Faces(tuple([-face for face in reversed(faces.values)]), faces.weights[::-1], faces.number)
        return {-value: ways for value, ways in _best_sums(mirrored, size, dropped, True, budget).items()}
    kept, base = size - dropped, faces.values[0]
    bits = 8 * ((faces.weight**size).bit_length() // 8 + 1)
    length = kept * (faces.values[-1] - base) + 1
    budget.room_for(length, bits=4 * bits)
    is_short = length * bits < 32 * _SHORT_BYTES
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
        beaters = sum([times << shift for shift, times in better]) if is_short else 0
        # The ways for one more die each time to show this face or worse, with no more than the dropped ones worse.
        ways, too_many, packed = (weight + worse) ** dropped, worse ** (dropped + 1), 0
        for spoilt, places in orders:
            ways, too_many = ways * (weight + worse) - spoilt * too_many, too_many * weight
            if is_short:
                packed = packed * beaters + places * ways
            else:
                budget.spend(5 + len(better) * (2 + packed.bit_length() // 1_000) + product_cost(bits, bits))
                packed = sum([packed * times << shift for shift, times in better], places * ways)
        budget.spend(kept * (5 + product_cost(packed.bit_length() // 2, beaters.bit_length())) if is_short else 0)
        done += packed << kept * (face - base) * bits
    return unpack(done, kept * base, bits // 8)


def _ranked_sums(groups: Groups, drop_low: int, drop_high: int, budget: Budget) -> Ways:
    """Deal the dice to the faces from one end, and stop as soon as the kept ones are all dealt."""
    dice = sum(size for _, size in groups)
    kept, skipped = dice - drop_low - drop_high, min(drop_low, drop_high)
    each = (
        (face, at, weight)
        for at, (faces, _) in enumerate(groups)
        for face, weight in zip(faces.values, faces.weights, strict=True)
    )
    order = sorted(each, reverse=drop_high <= drop_low)
    base, top = sorted((order[0][0], order[-1][0]))
    width = all_ways(groups).bit_length() // 8 + 1
    length = kept * (top - base) + 1
    budget.room_for(length, bits=8 * width)
    left = [faces.weight for faces, _ in groups]
    undealt, done = {tuple(size for _, size in groups): 1}, 0
    for face, at, weight in order:
        shift, after = (face - base) * 8 * width, left[at] - weight
        following: dict[tuple[int, ...], int] = {}
        for sizes, packed in undealt.items():
            if length * width > 10_000 or len(undealt) > 50:
                budget.room_for(length, bits=8 * width * (len(undealt) + len(following) + skipped + kept))
            size, dealt = sizes[at], dice - sum(sizes)
            lacking, counted, short = skipped + kept - dealt, max(0, dealt - skipped), 0
            before, behind, ways = sizes[:at], sizes[at + 1 :], 1
            for here in range(min(size + 1, lacking)):
                short += ways * after ** (size - here)
                if after or here == size:
                    key, gained = (*before, size - here, *behind), dealt + here - skipped - counted
                    following[key] = following.get(key, 0) + (
                        packed * ways << gained * shift if gained > 0 else packed * ways
                    )
                ways = ways * (size - here) // (here + 1) * weight
            budget.spend(
                20
                + min(size + 1, lacking) * (12 + packed.bit_length() // 1_000 + product_cost(packed.bit_length(), size))
            )
            if size >= lacking:
                ways = left[at] ** size - short
                for other, others in enumerate(sizes):
                    ways *= left[other] ** others if other != at else 1
                done += packed * ways << (kept - counted) * shift
        budget.room_for(4 * len(following))
        undealt, left[at] = following, after
    return unpack(done, kept * base, width)


def best_sets(faces: Faces, size: int, budget: Budget) -> dict[tuple[tuple[int, int], ...], int]:
    """The widest and highest set of like dice. It is no better than `width` of a face if no higher face shows as often.

    With so many allowed of each face, the ways are a coefficient in a product of exponential generating functions.
    """
    sides, orders = len(faces.values), factorial(size)
    bits = sides * orders.bit_length() + size * faces.weight.bit_length() + 2
    budget.spend(size * sides * (40 + 2 * product_cost(size * bits, size * bits)))
    mask, scale = (1 << bits * (size + 1)) - 1, orders ** (sides - 1)
    fewer, so_far = [orders] * sides, 0
    found: dict[tuple[tuple[int, int], ...], int] = {}
    for width in range(1, size + 1):
        if 2 * width > size + 1:  # there is no room for another set as wide
            for face, weight in zip(faces.values, faces.weights, strict=True):
                found[((width, face),)] = comb(size, width) * weight**width * (faces.weight - weight) ** (size - width)
            continue
        allowed = [
            one + (orders // factorial(width) * weight**width << bits * width)
            for one, weight in zip(fewer, faces.weights, strict=True)
        ]
        higher = list(accumulate(reversed(fewer[1:]), lambda product, one: product * one & mask, initial=1))
        lower = 1
        for face, one in zip(faces.values, allowed, strict=True):
            lower = lower * one & mask
            ways = ((lower * higher.pop() & mask) >> bits * size) // scale
            found[((width, face),) if width > 1 else ()], so_far = ways - so_far * (width > 1), ways
        fewer = allowed
    return found
