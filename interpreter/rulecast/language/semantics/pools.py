"""Looks inside a pool of dice. A score is a function of one die's face and kind."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from rulecast.base.names import Names
from rulecast.base.problems import whole_file
from rulecast.language.model.operations import AT_MOST_DICE, OF_SYMBOL
from rulecast.language.model.program import Field
from rulecast.language.model.types import INT, RecordType
from rulecast.language.model.values import Die, Kind, NamedDie, Pool, Record, RolledPool, Value, dice_of
from rulecast.language.semantics.dice import Dice
from rulecast.language.semantics.operators import COMPARISONS, Site, count

_TESTS = COMPARISONS | {"in": lambda face, faces: face in faces, "not in": lambda face, faces: face not in faces}


class _BuiltInRecord(RecordType):
    def __init__(self, name: str, *fields: str) -> None:
        super().__init__(name, Names((one, Field(one, INT, whole_file(""))) for one in fields))

    def __reduce__(self) -> str:
        return self.name.upper()  # so that a cached program has this very one

    def of(self, *values: int) -> Record:
        return Record(dict(zip(self.fields, values, strict=True)), type=self)


SET, DIE = _BuiltInRecord("set", "width", "height"), _BuiltInRecord("die", "face", "sides")
set_of, _die_of = lru_cache(4096)(SET.of), lru_cache(4096)(DIE.of)


class Score(Protocol):
    def __call__(self, face: int, kind: Kind) -> Any: ...


class Symbol(NamedTuple):
    name: str

    def __call__(self, face: int, kind: Kind) -> int:
        return kind.symbols[face - 1].count(self.name) if isinstance(kind, NamedDie) else 0


class Count(NamedTuple):
    tests: tuple[tuple[int, str, Value], ...]

    def __call__(self, face: int, kind: Kind) -> int:
        return count((face,), *self.tests)


class DieTest(NamedTuple):
    tests: tuple[tuple[str, Value], ...]
    symbol: Symbol | None = None  # it is how many of these a die shows that is tested
    most: int | None = None

    def __call__(self, face: int, kind: Kind) -> bool:
        shown = self.symbol(face, kind) if self.symbol else face
        return all(_TESTS[sign](shown, other) for sign, other in self.tests)


def die_test(*parts: Value) -> DieTest:
    pairs = list(zip(parts[::2], parts[1::2], strict=True))
    symbol, most = (dict(pairs).get(sign) for sign in (OF_SYMBOL, AT_MOST_DICE))
    return DieTest(tuple(pair for pair in pairs if pair[0] in _TESTS), Symbol(symbol) if symbol else None, most)


def score(pool: Sequence[int], of: Score) -> int:
    return sum([of(face, kind) for face, kind in dice_of(pool)])


def best_score(pool: Sequence[int], of: Score, is_highest: bool) -> Value:
    """A die that scores none is passed over."""
    scores = [one for face, kind in dice_of(pool) if (one := of(face, kind)) is not None]
    return (max if is_highest else min)(scores, default=None)


def paired(pool: Sequence[int], of: Callable[[Any, Kind], int], pairs: int, other: Sequence[int]) -> int:
    """Highest meets highest, and so on. The score takes the two faces as one."""
    return sum([of(pair, None) for pair in zip(*(sorted(one)[::-1][:pairs] for one in (pool, other)), strict=True)])


def _like(dice: Sequence[Die], *pools: Sequence[int]) -> Sequence[int]:
    return RolledPool(dice) if any(isinstance(one, RolledPool) for one in pools) else tuple([face for face, _ in dice])


def joined(*pools: Sequence[int]) -> Sequence[int]:
    return _like([die for pool in pools for die in dice_of(pool)], *pools)


def put_away(pool: Sequence[int] | None) -> Pool | None:
    return pool if pool is None or isinstance(pool, RolledPool) else Pool(sorted(pool, reverse=True))


def keep(pool: Sequence[int], test: Score) -> Sequence[int]:
    return _like([die for die in dice_of(pool) if test(*die)], pool)


def without_highest(pool: Sequence[int]) -> Sequence[int]:
    return tuple(sorted(pool, reverse=True)[1:])


def _chosen(pool: Sequence[int], test: DieTest) -> list[int]:
    """Where the dice to roll again stand, in the order first rolled. Among equal faces, the earlier are taken first."""
    dice = dice_of(pool)
    passing = [at for at, die in enumerate(dice) if test(*die)]
    return passing if test.most is None else sorted(sorted(passing, key=lambda at: dice[at][0])[: test.most])


def to_reroll(pool: Sequence[int], test: DieTest) -> Dice:
    dice = dice_of(pool)
    each = tuple([dice[at][1] or () for at in _chosen(pool, test)])
    return Dice(len(each), each[0] if each else (1,), remembered=True, each=each)


def rerolled(pool: Sequence[int], test: DieTest, fresh: Sequence[int]) -> RolledPool:
    replaced = dict(zip(_chosen(pool, test), dice_of(fresh), strict=True))
    return RolledPool(replaced.get(at, die) for at, die in enumerate(dice_of(pool)))


def sets(pool: Sequence[int], most: int | None = None) -> tuple[Record, ...]:
    """`most` is how many of them anything reads."""
    found = sorted([(width, face) for face, width in Counter(pool).items() if width > 1], reverse=True)
    return tuple([set_of(*one) for one in found[:most]])


def each_die(pool: Sequence[int]) -> tuple[Record, ...]:
    return tuple(
        [_die_of(-face, sides) for face, sides in sorted([(-face, len(kind or ())) for face, kind in dice_of(pool)])]
    )


def kinds(pool: Sequence[int]) -> frozenset[Kind]:
    return frozenset([kind for _, kind in dice_of(pool)])


def of_known_kinds(found: frozenset[Kind], site: Site) -> None:
    if any(kind is None or (isinstance(kind, NamedDie) and not kind.name) for kind in found):
        message = f"`{site.text}` must know what dice these are, and they were given or stored as faces alone"
        raise site.error("bad-dice", message, "roll them in this action, or keep their sides in a list of their own")


def of_numbers(found: frozenset[Kind], site: Site) -> None:
    if symbols := sorted(
        symbol for kind in found if isinstance(kind, NamedDie) for face in kind.symbols for symbol in face
    ):
        hint = f"count one of them, as in `{site.text}.{symbols[0]}`"
        raise site.error("type", f"`{site.text}` shows symbols here, and is not a number", hint)
