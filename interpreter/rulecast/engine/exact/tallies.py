"""Pools that are only ever tallied. All their tallies come from one product of polynomials.

That goes for a chain of pools too, in which the hits of one are the dice of the next: each first die then stands for
all that follows from it.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import gcd, lcm
from operator import mul
from typing import Any, NamedTuple

from rulecast.base.problems import RulesError
from rulecast.engine.exact.lazy.dealing import Ways
from rulecast.engine.exact.lazy.draws import Draws, Outcomes, last_outcomes
from rulecast.engine.exact.lazy.sums import convolve, kept_sums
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
Face = tuple[int, tuple[int, ...], dict["Link", int]]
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
        self.pools: list[Reg] = []
        self.looks = 0

    def __call__(self, *handfuls: Dice) -> TalliedChain:
        return TalliedChain(self, handfuls)


class TalliedChain(NamedTuple):
    """What a RollDice rolls in place of a chain. It gives a tuple of the tallies."""

    chain: Chain
    handfuls: tuple[Dice, ...]

    def outcomes(self, draws: Draws, scorer: Callable[[Any], Score]) -> tuple[Outcomes, int]:
        chain, tallies = self.chain, [terms for terms, _ in self.chain.tallies.values()]

        def faces_of(link: Link, dice: Dice) -> list[Face]:
            """For each face: its weight, what it adds to each tally, and how many dice it leads to."""
            die = draws.die(dice._replace(remembered=True))
            draws.budget.spend(20 * len(die.values) * (len(tallies) + len(chain.sizes)))

            def worths(terms: Terms) -> list[int]:
                total = [0] * len(die.values)
                for score, factor in ((scorer(score), factor) for (at, score), factor in terms.items() if at is link):
                    total = [
                        so_far + factor * score(face, die.kind) for so_far, face in zip(total, die.values, strict=True)
                    ]
                return total

            own, more = zip(*map(worths, tallies), strict=True), {to: worths(one) for to, one in chain.sizes.items()}
            return [
                (weight, points, {to: counts[at] for to, counts in more.items() if counts[at]})
                for at, (weight, points) in enumerate(zip(die.weights, own, strict=True))
            ]

        later = {link: faces_of(link, link.dice[0]) for link in reversed(chain.sizes)}
        first = [(faces_of(chain.first, dice), dice.size) for dice in self.handfuls if dice.size]
        places, place = [], 1  # each tally is one digit of a long number
        for at in range(len(tallies)):
            low, high = (_extreme(pick, at, later, first) for pick in (min, max))
            places.append((place, low, high - low + 1))
            place *= high - low + 1
        known: dict[Link, Ways] = {}
        units = [place for place, _, _ in places]

        def one_die(faces: list[Face]) -> Ways:
            parts = []
            for weight, own, more in faces:
                ways = {sum(map(mul, own, units)): 1}
                for link, count in more.items():
                    ways = convolve(
                        ways, kept_sums(((draws.weighted(known[link]), count),), 0, 0, draws.budget), draws.budget
                    )
                parts.append((weight, ways, sum(ways.values())))
            common, mixed = lcm(*[out_of for _, _, out_of in parts]), defaultdict[int, int](int)
            for weight, ways, out_of in parts:
                for value, count in ways.items():
                    mixed[value] += weight * count * (common // out_of)
            shared = gcd(*mixed.values())
            return {value: count // shared for value, count in mixed.items()}

        for link, faces in later.items():
            known[link] = one_die(faces)
        ways = kept_sums(tuple([(draws.weighted(one_die(faces)), size) for faces, size in first]), 0, 0, draws.budget)
        draws.budget.spend(4 * len(ways) * len(places))
        lowest = sum([place * low for place, low, _ in places])
        digits = [[(value - lowest) // place % span + low for value in ways] for place, low, span in places]
        return last_outcomes(zip(*digits, strict=True), ways.values()), sum(ways.values())


def _extreme(
    pick: Callable[..., int], at: int, later: dict[Link, list[Any]], first: list[tuple[list[Any], int]]
) -> int:
    known: dict[Link, int] = {}

    def of_die(faces: list[Any]) -> int:
        return pick([own[at] + sum([count * known[to] for to, count in more.items()]) for _, own, more in faces])

    for link, faces in later.items():
        known[link] = of_die(faces)
    return sum([size * of_die(faces) for faces, size in first])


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
        size.chain.pools.append(roll.target)
        return True

    def _start(self, pool: Reg, rolls: list[RollDice], block: Block, loop: Loop | None) -> None:
        link = self.links[pool] = Link([self.dice[one.target] for one in rolls], loop)
        link.chain.pools.append(pool)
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
        rewriter.plain -= {chain.pools[0] for chain in idle}
    return routine, 0
