"""Pools that are only ever tallied. All their tallies come from one product of polynomials.

That goes for a chain of pools too, in which the hits of one are the dice of the next: each first die then stands for
all that follows from it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
from math import gcd, lcm
from operator import mul
from typing import Any, NamedTuple

from rulecast.base.problems import RulesError
from rulecast.engine.exact.lazy.dealing import Faces, Ways
from rulecast.engine.exact.lazy.draws import Draws, Outcomes, last_outcomes
from rulecast.engine.exact.lazy.sums import kept_sums
from rulecast.engine.lower import liveness
from rulecast.engine.lower.ir import (
    Apply,
    Assign,
    Block,
    Const,
    Loop,
    Operand,
    Reg,
    RollDice,
    Routine,
    instructions,
    rebuilt,
)
from rulecast.language.model.values import Kind
from rulecast.language.semantics.dice import Dice
from rulecast.language.semantics.pools import Count, Score
from rulecast.language.semantics.primitives import P

Terms = dict[tuple["Link", Any], int]  # a factor for each pool's score
Handful = tuple["Link", Dice, int]  # so many of these dice, in one pool
_MOST_TALLIES = 5


def _face(face: int, kind: Kind) -> int:
    return face


def _one(face: int, kind: Kind) -> int:
    return 1


class Link:
    """One pool of a chain. `dice` has one die of each kind in it."""

    def __init__(self, dice: list[Dice], loop: Loop | None, chain: Chain | None = None) -> None:
        self.dice, self.loop = dice, loop
        self.chain = chain or Chain(self)


class Chain:
    def __init__(self, first: Link) -> None:
        self.first = first
        self.sizes: dict[Link, Terms] = {}  # of the later pools
        self.tallies: dict[frozenset[Any], tuple[Terms, Reg]] = {}
        self.looks = 0

    def __call__(self, *handfuls: Dice) -> TalliedChain:
        return TalliedChain(self, handfuls)


class TalliedChain(NamedTuple):
    """What a RollDice rolls in place of a chain. It gives a tuple of the tallies."""

    chain: Chain
    handfuls: tuple[Dice, ...]

    def outcomes(self, draws: Draws, scorer: Callable[[Any], Score]) -> tuple[Outcomes, int]:
        chain, budget = self.chain, draws.budget

        @cache
        def faces_of(link: Link, dice: Dice) -> list[_Face]:
            die, found = draws.die(dice._replace(remembered=True)), []
            budget.spend(20 * len(die.values) * (len(chain.tallies) + len(chain.sizes)))

            def worth(face: int, terms: Terms) -> int:
                return sum([n * scorer(score)(face, die.kind) for (at, score), n in terms.items() if at is link])

            for face, weight in zip(die.values, die.weights, strict=True):
                more = [(to, to.dice[0], size) for to, terms in chain.sizes.items() if (size := worth(face, terms))]
                found.append(_Face(weight, [worth(face, terms) for terms, _ in chain.tallies.values()], more))
            return found

        @cache
        def extreme(pick: Callable[..., int], at: int, link: Link, dice: Dice) -> int:
            """The least or most that one die can bring to a tally."""
            return pick(
                face.points[at] + sum([size * extreme(pick, at, to, die) for to, die, size in face.leads_to])
                for face in faces_of(link, dice)
            )

        first = [(chain.first, dice, dice.size) for dice in self.handfuls if dice.size]
        units, lows = [1], []  # each tally is one digit of a long number
        for at in range(len(chain.tallies)):
            low, high = (sum([size * extreme(pick, at, to, die) for to, die, size in first]) for pick in (min, max))
            units.append(units[-1] * (high - low + 1))
            lows.append(low)

        def sums(handfuls: list[Handful]) -> Ways:
            return kept_sums(tuple([(one_die(link, dice), size) for link, dice, size in handfuls]), 0, 0, budget)

        @cache
        def one_die(link: Link, dice: Dice) -> Faces:
            """It stands for all that follows from it."""
            parts = [(face, sums(face.leads_to)) for face in faces_of(link, dice)]
            common, mixed = lcm(*[sum(ways.values()) for _, ways in parts]), Counter[int]()
            for face, ways in parts:
                budget.spend(2 * len(ways))
                own, weight = sum(map(mul, face.points, units)), face.weight * common // sum(ways.values())
                mixed.update({own + value: weight * count for value, count in ways.items()})
            shared = gcd(*mixed.values())
            return draws.weighted({value: count // shared for value, count in mixed.items()})

        ways, lowest = sums(first), sum(map(mul, lows, units))
        budget.spend(4 * len(ways) * len(lows))
        places = zip(lows, units, units[1:], strict=False)
        digits = [[(value - lowest) % above // unit + low for value in ways] for low, unit, above in places]
        return last_outcomes(zip(*digits, strict=True), ways.values()), sum(ways.values())


class _Face(NamedTuple):
    weight: int
    points: list[int]  # for each tally
    leads_to: list[Handful]


class _Sum(NamedTuple):
    chain: Chain | None
    terms: Terms
    constant: int


def _score_of(look: Apply) -> Any:
    if len(look.reads) > 1 or not isinstance(look.operands[0], Reg):
        return None
    given = [one.value for one in look.operands[1:] if isinstance(one, Const)]
    scores = {P.TOTAL: _face, P.POOL_SIZE: _one, P.KINDS: _one, P.COUNT: Count(tuple(given))}
    return given[0] if look.primitive is P.SCORE else scores.get(look.primitive)


class _Rewriter:
    def __init__(self, routine: Routine) -> None:
        steps = list(instructions(routine.body))
        self.writes = Counter(one.target for one in steps if isinstance(one, Assign | RollDice))
        values = {one.target: one.value for one in steps if isinstance(one, Assign) and self.writes[one.target] == 1}
        self.made = {
            name: one for name, one in values.items() if isinstance(one, Apply) and one.primitive is P.MAKE_DICE
        }
        self.joins = {name: one for name, one in values.items() if isinstance(one, Apply) and one.primitive is P.POOL}
        rolls = [one for one in steps if isinstance(one, RollDice) and one.target.pool and self.writes[one.target] == 1]
        self.dice = {one.target: die for one in rolls if (die := self._one_die(one.dice))}
        self.roll_of = {one.dice.reads[0]: one for one in rolls if one.dice.reads}
        readers = Counter(register for one in steps for register in one.reads)
        self.joins = {
            name: join
            for name, join in self.joins.items()
            if all(one in self.dice and readers[one] == 1 for one in join.operands)
        }
        self.parts = {one for join in self.joins.values() for one in join.reads}
        self.plain = {*self.dice, *self.joins} - self.parts - {*routine.outputs}
        for step in steps:
            if not (isinstance(step, Assign) and isinstance(step.value, Apply) and _score_of(step.value)):
                self.plain -= set(step.reads)

    def _one_die(self, dice: Operand) -> Dice | None:
        die = dice.value if isinstance(dice, Const) else None
        made = self.made.get(dice.reads[0]) if dice.reads else None
        if made and not any(one.reads for one in made.operands[1:]):
            with suppress(RulesError):
                die = made.primitive.function(1, *[one.value for one in made.operands[1:] if isinstance(one, Const)])
        return None if die is None or die.explode or die.keeps or die.each else die

    def rewritten(self, routine: Routine) -> Block:
        self.links: dict[Reg, Link] = {}
        self.sums: dict[Reg, _Sum] = {}
        self.rolls: dict[Reg, RollDice] = {}
        self.starts: list[tuple[Block, RollDice, Chain]] = []
        body = self._block(routine.body, None)
        body += [Assign(one, self._operand(one)) for one in routine.outputs if one in self.sums]
        return body

    def _sum(self, operand: Operand) -> _Sum | None:
        if not isinstance(operand, Apply):
            is_whole = isinstance(operand, Const) and type(operand.value) is int
            return _Sum(None, {}, operand.value) if isinstance(operand, Const) and is_whole else self.sums.get(operand)  # type: ignore[arg-type]
        if operand.operands and (link := self.links.get(operand.operands[0])):  # type: ignore[arg-type]
            link.chain.looks += 1
            return _Sum(link.chain, {(link, _score_of(operand)): 1}, 0)
        if operand.primitive not in (P.ADD, P.SUBTRACT, P.MULTIPLY):
            return None
        left, right = map(self._sum, operand.operands)
        if not left or not right or (left.chain and right.chain and left.chain is not right.chain):
            return None
        if operand.primitive is P.MULTIPLY:
            terms = {key: factor * right.constant for key, factor in left.terms.items()}
            return None if right.chain else _Sum(left.chain, terms, left.constant * right.constant)
        sign = 1 if operand.primitive is P.ADD else -1
        terms = {key: left.terms.get(key, 0) + sign * right.terms.get(key, 0) for key in left.terms | right.terms}
        return _Sum(left.chain or right.chain, terms, left.constant + sign * right.constant)

    def _operand(self, operand: Operand) -> Operand:
        if isinstance(operand, Apply) and operand.primitive is P.KINDS and operand.operands[0] in self.links:
            return Const(frozenset(die.faces for die in self.links[operand.reads[0]].dice))
        if operand.reads and (found := self._sum(operand)) and found.chain:
            tally = found.chain.tallies.setdefault(frozenset(found.terms.items()), (found.terms, Reg()))[1]
            return Apply(P.ADD, (tally, Const(found.constant))) if found.constant else tally
        if isinstance(operand, Apply):
            return Apply(operand.primitive, tuple(map(self._operand, operand.operands)))
        return operand

    def _follows(self, step: Assign, loop: Loop | None) -> bool:
        """Whether these are the dice of a later pool in a chain, which then takes them in."""
        roll, made = self.roll_of.get(step.target), self.made.get(step.target)
        size = self._sum(made.operands[0]) if made and roll and roll.target in self.plain else None
        if not (roll and size and size.chain) or size.constant or size.chain.first.loop is not loop:
            return False
        for link in {link for link, _ in size.terms}:
            own = [(score, factor) for (at, score), factor in size.terms.items() if at is link]
            faces = ((face, die.faces) for die in link.dice for face in die.faces)
            if not all(callable(score) for score, _ in own) or any(
                sum(factor * score(*one) for score, factor in own) < 0 for one in faces
            ):
                return False
        link = self.links[roll.target] = Link([self.dice[roll.target]], loop, size.chain)
        size.chain.sizes[link] = size.terms
        return True

    def _start(self, pool: Reg, rolls: list[RollDice], block: Block, loop: Loop | None) -> None:
        link = self.links[pool] = Link([self.dice[one.target] for one in rolls], loop)
        dice = Apply(P.CALL, (Const(link.chain), *(one.dice for one in rolls)))
        block.append(roll := RollDice(Reg(), dice, rolls[0].site, rolls[0].purpose))
        self.starts.append((block, roll, link.chain))

    def _block(self, block: Block, loop: Loop | None) -> Block:
        kept: Block = []
        waits = {one for name, join in self.joins.items() if name in self.plain for one in join.reads}
        for step in block:
            if isinstance(step, RollDice) and (step.target in self.plain or step.target in waits):
                self.rolls[step.target] = step
                if step.target in self.plain and step.target not in self.links:
                    self._start(step.target, [step], kept, loop)
            elif isinstance(step, Assign) and step.target in self.plain:
                self._start(step.target, [self.rolls[one] for one in step.reads], kept, loop)
            elif isinstance(step, Assign) and (found := self._named_sum(step)):
                self.sums[step.target] = found
            elif not (isinstance(step, Assign) and self._follows(step, loop)):
                inside = step if isinstance(step, Loop) else loop
                kept.append(rebuilt(step, self._operand, partial(self._block, loop=inside)))
        return kept

    def _named_sum(self, step: Assign) -> _Sum | None:
        is_kinds = isinstance(step.value, Apply) and step.value.primitive is P.KINDS
        found = None if is_kinds or step.target.mutable or self.writes[step.target] > 1 else self._sum(step.value)
        return found if found and found.chain else None


def tallied(routine: Routine) -> tuple[Routine, int]:
    """With the most tallies that come from one chain, which is 0 if nothing was gained."""
    looks = [
        one.value for one in instructions(routine.body) if isinstance(one, Assign) and isinstance(one.value, Apply)
    ]
    counted = [one.reads[:1] for one in looks if one.primitive in (P.COUNT, P.SCORE, P.TOTAL)]
    if len(set(counted)) == len(counted) and not any(one.primitive is P.MAKE_DICE for one in looks):
        return routine, 0
    rewriter = _Rewriter(routine)
    while rewriter.plain:
        body = rewriter.rewritten(routine)
        chains = [chain for _, _, chain in rewriter.starts]
        idle = [one for one in chains if one.looks < 2 or not 0 < len(one.tallies) <= _MOST_TALLIES]
        if not idle:
            for block, roll, chain in rewriter.starts:
                parts = (
                    Assign(tally, Apply(P.AT, (roll.target, Const(at))))
                    for at, (_, tally) in enumerate(chain.tallies.values())
                )
                block[block.index(roll) + 1 : block.index(roll) + 1] = parts
            return liveness.finish(body, routine.outputs), max((len(one.tallies) for one in chains), default=0)
        rewriter.plain -= {
            pool for pool, link in rewriter.links.items() if link.chain in idle and link.chain.first is link
        }
    return routine, 0
