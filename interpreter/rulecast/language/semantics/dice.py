"""What a handful of dice is, and how it is rolled."""

from collections.abc import Callable, Sequence
from math import floor
from typing import NamedTuple

from rulecast.base import limits
from rulecast.base.names import spoken
from rulecast.base.problems import RulesError
from rulecast.language.model.values import NamedDie, RolledPool, Value
from rulecast.language.semantics.operators import COMPARISONS, Site

Rule = tuple[str, str, int]
Pick = Callable[[Sequence[int]], int]
FEW = 20  # rolling up to this many dice counts as one step


class Test(NamedTuple):
    comparison: str
    number: int

    def __call__(self, face: int) -> bool:
        return COMPARISONS[self.comparison](face, self.number)


class Dice(NamedTuple):
    size: int
    faces: Sequence[int]
    reroll: Test | None = None
    reroll_once: bool = False
    explode: Test | None = None
    compound: bool = False
    keeps: tuple[tuple[str, int], ...] = ()
    remembered: bool = False
    each: tuple[Sequence[int], ...] = ()  # the faces of each die, if they are not all alike

    def dropped(self, size: int) -> tuple[int, int]:
        """How many of `size` dice are dropped from the low end, and from the high end."""
        low = high = 0
        for kind, amount in self.keeps:
            left = size - low - high
            gone = min(left, amount) if kind[0] == "d" else max(0, left - amount)
            low, high = (low + gone, high) if kind in ("kh", "dl") else (low, high + gone)
        return low, high


class Cards(tuple[int, ...]):
    """A deck as a die: the positions of its cards."""

    cards: tuple[Value, ...]


def one_card(deck: tuple[Value, ...]) -> Dice:
    faces = Cards(range(1, len(deck) + 1))
    faces.cards = deck
    return Dice(1, faces)


def make_dice(size: int, die: int | tuple[int, ...], rules: tuple[Rule, ...], site: Site) -> Dice:
    if size > limits.DICE or (isinstance(die, int) and die > limits.SIDES):
        limit = f"{limits.DICE:,} dice" if size > limits.DICE else f"{limits.SIDES:,} sides"
        raise site.error("limit", f"`{site.text}` is past the limit of {limit}", "use fewer")

    def impossible(why: str, hint: str) -> RulesError:
        return site.error("bad-dice", f"`{site.text}` {why}", hint)

    if size < 0:
        raise impossible(f"asks for {size} dice", "keep the count at 0 or more: `(max(0, n))d6`")
    if isinstance(die, int) and die < 1:
        raise impossible(f"asks for a die with {die} sides", "a die has at least 1 side")
    dice = Dice(size, range(1, die + 1) if isinstance(die, int) else die)
    if not rules:
        return dice
    # Tests are thresholds, so the ends of a long run of faces and those near each threshold speak for all.
    near = {amount + step for _, _, amount in rules for step in (-1, 0, 1)}
    faces = [face for face in {1, 2, die - 1, die, *near} if 1 <= face <= die] if isinstance(die, int) else die
    for kind, comparison, amount in rules:
        if kind in ("r", "ro"):
            dice = dice._replace(reroll=Test(comparison, amount), reroll_once=kind == "ro")
        elif kind in ("!", "!!", "e"):
            dice = dice._replace(explode=Test(comparison, amount if kind == "e" else max(faces)), compound=kind == "!!")
        elif amount < 0:
            raise impossible(f"keeps or drops {amount} dice", "keep the number at 0 or more")
        else:
            dice = dice._replace(keeps=(*dice.keeps, (kind, amount)))
    standing = [face for face in faces if dice.reroll_once or not dice.reroll or not dice.reroll(face)]
    if not standing:
        raise impossible("would reroll for ever", "leave at least one face that stands")
    if dice.explode and all(dice.explode(face) for face in standing):
        raise impossible("would explode for ever", "leave at least one face that does not explode")
    return dice


def roll(dice: Dice, pick: Pick, rolled: list[int], site: Site) -> Sequence[int]:
    """The pool. Every die that was thrown for it is added to `rolled`."""
    if dice.each:
        rolled += map(pick, dice.each)
        return RolledPool(zip(rolled[-dice.size :], dice.each, strict=True))
    if dice.reroll or dice.explode:
        pool = _with_rerolls(dice, pick, rolled, site)
    else:
        rolled += (pool := [*map(pick, [dice.faces] * dice.size)])
    if not dice.keeps and not dice.remembered:
        return pool
    low, high = dice.dropped(len(pool))
    if dice.remembered:
        kept = sorted(range(len(pool)), key=pool.__getitem__)[low : len(pool) - high]
        return RolledPool((pool[at], dice.faces) for at in sorted(kept))
    return sorted(pool)[low : len(pool) - high]


def _with_rerolls(dice: Dice, pick: Pick, rolled: list[int], site: Site) -> list[int]:
    most = len(rolled) + limits.DICE_THROWN

    def throw() -> int:
        if len(rolled) >= most:
            message = f"`{site.text}` is past the limit of {limits.DICE_THROWN:,} dice with its rerolls and explosions"
            raise site.error("limit", message, "let fewer faces reroll or explode")
        rolled.append(pick(dice.faces))
        return rolled[-1]

    def standing() -> int:
        face = throw()
        while dice.reroll and dice.reroll(face):
            face = throw()
            if dice.reroll_once:
                break
        return face

    pool: list[int] = []
    for _ in range(dice.size):
        chain = [standing()]
        while dice.explode and dice.explode(chain[-1]):
            chain.append(standing())
        pool += [sum(chain)] if dice.compound else chain
    return pool


def at_random(random: Callable[[], float]) -> Pick:
    # Of Python's generator, only `random()` is promised to give the same numbers in every version.
    return lambda faces: faces[floor(random() * len(faces))]


def describe(faces: Sequence[int]) -> str:
    """A die's name, for whoever must pick it up."""
    if isinstance(faces, range):
        return f"d{len(faces)}"
    if isinstance(faces, NamedDie | Cards):
        return f"{spoken(faces.name)} die" if isinstance(faces, NamedDie) else "card"
    if len(faces) == 36 and (faces[0], faces[6], faces[-1]) == (11, 21, 66):
        return "d66"
    return "dF" if tuple(faces) == (-1, 0, 1) else f"d[{', '.join(map(str, faces))}]"


class Hand(NamedTuple):
    """What exact odds roll in place of draws: so many cards at once, in the deck's own order."""

    deck: tuple[Value, ...]
    size: int
    view: Callable[[Value], object] | None = None  # all that is read of a card
