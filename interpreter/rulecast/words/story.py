"""One fight, played and narrated."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, NamedTuple

from rulecast.base.names import titled
from rulecast.engine.exact.odds import Assumption, assumptions
from rulecast.fight.bout import Acted, Bout, Ordered, RoundBegins, StatusChecked, through_the_legs
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DRAW
from rulecast.language.effects.counters import effects_borne
from rulecast.language.model.printers import as_data
from rulecast.language.model.values import CharacterId, Mark
from rulecast.language.semantics import dice
from rulecast.words.lines import Trace
from rulecast.words.summary import change_lines, changes_as_data, explain


class Turn(NamedTuple):
    """One fighter's action. `changes` maps "fighter.field" to the values before and after."""

    fighter: str
    action: str
    trace: Trace
    changes: dict[str, tuple[Any, Any]]
    refused: str | None
    out: tuple[str, ...]


class Round(NamedTuple):
    order: tuple[str, ...]
    initiative: dict[str, Any]
    turns: list[Turn]


@dataclass(frozen=True)
class Story:
    """`winner` counts sides from 0, and is None for a draw. `left` holds the fields that can change, at the end.

    `endless` says that it was stopped because nobody could win any more, and `closing` how those who stand are left.
    A chain's story is that of its last part, with those that were won before it in `earlier`. A rest has one side.
    """

    sides: list[list[str]]
    winner: int | None
    rounds: int
    refused: int
    standing: list[str]
    left: dict[str, dict[str, Any]]
    seed: int
    assumed: tuple[Assumption, ...]
    log: list[Round] = field(repr=False)
    closing: tuple[str, ...] = field(default=(), repr=False, compare=False)
    start: list[Turn] = field(default_factory=list, repr=False)  # before round 1
    endless: bool = False
    earlier: list["Story"] = field(default_factory=list, repr=False)

    @property
    def undecided(self) -> bool:
        return self.winner is None and bool(self.standing)


def is_moot(acted: Acted, out: Collection[CharacterId]) -> bool:
    """Whether all that happened is that effects ran out on those who are out."""
    return acted.action.is_upkeep and bool(acted.changes) and all(who in out for who, *_ in acted.changes)


class _Log:
    """Of one leg. The first of its rounds is all that comes before one begins."""

    def __init__(self, bout: Bout, *, verbose: bool) -> None:
        self.bout, self.program, self.verbose = bout, bout.line_up.scene.program, verbose
        self.rounds, self._out = [Round((), {}, [])], set[CharacterId]()

    def play_out(self) -> None:
        for event in self.bout.play_out():
            latest = self.rounds[-1]
            match event:
                case RoundBegins():
                    rolled_once = latest.initiative if len(self.rounds) == 1 else {}
                    self.rounds.append(Round(tuple(map(str, event.fighters)), rolled_once, []))
                case Ordered():
                    rolls = {str(who): as_data(roll) for who, roll in event.rolls.items()}
                    self.rounds[-1] = Round(tuple(rolls), rolls, latest.turns)
                case Acted():
                    turn = self._turn(event)
                    is_idle = event.action.is_upkeep and not (turn.refused or turn.trace.changes or str(turn.trace))
                    if not (is_idle or is_moot(event, self._out)):
                        latest.turns.append(turn)
                    self._out.update(event.news.out)
                case StatusChecked() if latest.turns:  # they all fall at once, after the last
                    last = latest.turns.pop()
                    self._out.update(event.news.out)
                    last.trace.changes += (told := change_lines(self.program, event.changes, *event.news))
                    last.trace.brief += "".join(f" {one}." for one in told)
                    latest.turns.append(last._replace(out=last.out + tuple(map(str, event.news.out))))

    def _turn(self, acted: Acted) -> Turn:
        head = str(acted.fighter), acted.action.name
        if acted.refusal:
            return Turn(*head, Trace(), {}, acted.refusal.message, ())
        trace = explain(self.program, acted.evaluator, acted.changes, *acted.news, verbose=self.verbose)
        return Turn(*head, trace, changes_as_data(acted.changes, {}), None, tuple(map(str, acted.news.out)))

    def story(self, seed: int, assumed: tuple[Assumption, ...]) -> Story:
        bout, line_up, program = self.bout, self.bout.line_up, self.program
        left: dict[str, dict[str, Any]] = {str(who): {} for who in line_up.scene.cast if who not in line_up.spares}
        for (who, name), value in zip(line_up.keys, bout.values, strict=True):
            if who in left and (name in program.sheet.fields or program.is_shared(who)):
                left[who][name] = as_data(value)
            elif who in left and program.effect_list:
                left[who][program.effect_list.name] = as_data(effects_borne(program, line_up.sheet(who, bout.values)))
        standing = [str(line_up.fighters[at]) for at in bout.standing.on_their_feet]
        moved = line_up.changes(line_up.start, bout.values)
        told = [one for one in moved if one[0] in standing or program.is_shared(one[0])]
        same = "as at the very start" if line_up.leg else "unchanged"  # a chain's changes count from its first fight
        unchanged = (f"{titled(who)}: {same}" for who in standing if all(one[0] != who for one in moved))
        return Story(
            sides=[list(map(str, side)) for side in line_up.sides],
            winner=None if bout.standing.winner == DRAW else bout.standing.winner,
            rounds=bout.rounds,
            refused=bout.refused,
            standing=standing,
            left=left,
            seed=seed,
            assumed=assumed,
            log=self.rounds[1:],
            closing=(*change_lines(program, told, verbose=self.verbose), *unchanged),
            start=self.rounds[0].turns,
            endless=bout.is_endless,
        )


def play_fight(line_up: LineUp, seed: int, *, verbose: bool = False) -> Story:
    pick, marks, stories = dice.at_random(Random(seed).random), dict[Mark, None](), list[Story]()
    for bout in through_the_legs([Bout.at_random(leg, pick) for leg in line_up.legs]):
        (log := _Log(bout, verbose=verbose)).play_out()
        marks |= bout.marks
        stories.append(log.story(seed, assumptions(marks)))
    earlier = [one for one in stories[:-1] if one.sides[1:] or one.start]  # not a pause in which nothing happened
    return replace(stories[-1], earlier=earlier)
