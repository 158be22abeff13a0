"""Looking at the table, which changes nothing: the roster, one sheet, and who wins from here."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from click import style

from rulecast.base.names import fold, titled
from rulecast.base.problems import Problem, RulesError, inert
from rulecast.engine.exact.budget import Progress, TooLarge
from rulecast.engine.scene.given import Given, scalar
from rulecast.engine.scene.sheet_formulas import evaluate
from rulecast.fight.line_up import LineUp
from rulecast.fight.order import DRAW
from rulecast.language.cache import load_cached
from rulecast.language.model.printers import as_source, nested, possessive, source_parts
from rulecast.language.model.program import SHARED, Field, Program
from rulecast.language.model.sheets import Scene
from rulecast.language.model.uses import reachable
from rulecast.language.model.values import MISSING, CharacterId
from rulecast.play.state import State
from rulecast.play.state_file import StateFile
from rulecast.play.table import Table
from rulecast.play.upkeep import take_back_upkeep
from rulecast.render.figures import percent, within
from rulecast.render.narration import side_name
from rulecast.source.locate import find
from rulecast.words.lines import is_number, named

_EFFORT = 0.1  # the table is waiting
_MOST_SOLVED = 4  # fighters; with more, an exact answer is not worth the try
_TRIALS = 2_000


def ruleset_of(file: StateFile) -> str:
    """A path is looked for from here, and then beside the state file."""
    name: str = file.data["ruleset"]
    return str(beside) if not find(name, Path()) and (beside := file.path.parent / name).is_file() else name


def outcome(table: Table) -> str:
    winner, rounds = table.standing.winner, table.seating.round
    when = f" in round {rounds}" if rounds else ""
    if winner is None or winner == DRAW:
        return f"a draw{when}: nobody stands"
    side = table.seating.sides[winner]
    return f"{side_name(side)} win{'s' if len(side) == 1 else ''}{when}"


def whose_turn(table: Table) -> str:
    seating = table.seating
    if table.is_over or not seating.round:
        return "Fight over" if table.is_over else "Setting up"
    return f"Round {seating.round}" + (f", {titled(seating.turn)}" if seating.turn else "")


def _columns(rows: list[list[str]], styles: list[dict[str, Any]]) -> Iterator[str]:
    rows = [[inert(" ".join(cell.splitlines())) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row, styled in zip(rows, styles, strict=True):
        line = "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True) if width).rstrip()
        yield style(line, **styled) if styled else line


def _first_values(state: State, who: str) -> dict[str, Any]:
    first = state.data.get("play", {}).get("first", {})
    return {fold(name): value for key in first if fold(key) == fold(who) for name, value in first[key].items()}


def _worth_telling(table: Table, who: CharacterId, vital: set[Any]) -> Iterator[str]:
    """What has changed, what is not as it starts, and what the fighter's staying in the fight hangs on."""
    first, program = _first_values(table.state, who), table.program
    for name, value in table.kept.sheets[who].values.items():
        field, was = program.fields_of(who)[name], first.get(fold(name), MISSING)
        has_changed = was is not MISSING and was != source_parts(value)
        is_unusual = not field.start and field.default is not MISSING and value != field.default
        is_live = name in program.changing and (is_unusual or (field in vital and bool(value)))
        if not field.notes.hidden and (has_changed or is_live):
            past = f" (was {as_source(was)})" if has_changed and is_number(value) and was != "0" else ""
            yield named(field.label, value) + past


def roster(table: Table) -> Iterator[str]:
    seating, rows, styles = table.seating, [], list[dict[str, Any]]()
    vital = set(reachable(*filter(None, (table.rules.out, table.rules.down))))
    yield style(inert(f"Fight over: {outcome(table)}" if table.is_over else whose_turn(table)), bold=True)
    sides = dict(zip(seating.fighters, seating.side_of, strict=True))
    for who in dict.fromkeys([*seating.order, *seating.fighters]):
        state = "out" if who in seating.out else "down" if who in seating.down else ""
        has_turn = who == seating.turn and not table.is_over
        rows.append(
            [
                f"{'>' if has_turn else ' '} {titled(who)}",
                f"side {sides[who] + 1}",
                "player" if who in seating.players else "",
                state,
                ", ".join(_worth_telling(table, who, vital)),
            ]
        )
        styles.append(
            {"dim": True} if state == "out" else {"fg": "yellow"} if state else {"bold": True} if has_turn else {}
        )
    yield from _columns(rows, styles)
    if SHARED in table.kept.sheets and (shared := ", ".join(_worth_telling(table, SHARED, set()))):
        yield inert(f"  Shared: {shared}")
    if idle := [titled(who) for who in table.kept.sheets if who not in sides and not table.program.is_shared(who)]:
        yield inert(f"  On no side: {', '.join(idle)}")


def sheet_lines(state: State, scene: Scene, who: CharacterId, *, hidden: bool = False) -> Iterator[str]:
    first, rows = _first_values(state, who), []

    def value_of(field: Field) -> Any:
        with suppress(RulesError):
            return evaluate(scene, field.derived, who)[0] if field.derived else scene.cast[who].values[field.name]
        return None

    for name, field in scene.program.fields_of(who).items():
        if hidden or not field.notes.hidden:
            value, was = value_of(field), first.get(fold(name), MISSING)
            past = f"was {as_source(was)}" if was is not MISSING and was != source_parts(value) else ""
            rows.append([f"  {name}", nested(value), past])
    yield style(inert(titled(who)), bold=True)
    yield from _columns(rows, [{"bold": True} if row[2] else {} for row in rows])


def state_lines(path: Path, name: str | None, *, hidden: bool) -> tuple[list[str], list[Problem]]:
    """The roster or one sheet, with warnings. Without rules that load, there is neither."""
    from rulecast.engine.scene.stored import StoredSceneBuilder

    state = State(StateFile(path))
    try:
        program = load_cached(ruleset_of(state.file))
        if name is None:
            return [*roster(Table(state, program))], state.warnings
        kept = state.kept(program)
        who = kept.find(name) or CharacterId(name)
        scene = StoredSceneBuilder(kept, None).for_fight([[] if program.is_shared(who) else [scalar(who)]], [])[0]
        return [*sheet_lines(state, scene, who, hidden=hidden)], state.warnings
    except RulesError as error:
        message = f"the characters are shown as they are stored, since {error.problems[0].message}"
        return [], [state.tree.key("ruleset").place.problem("state", message, error.problems[0].hint, "warning")]


def need_two_sides(table: Table) -> None:
    if len(table.seating.sides) < 2:
        raise table.place.error("missing", "a fight needs two sides", "give each in `play`: `add NAME:CHARACTER ...`")


def line_up_from_here(table: Table, given: Iterable[Given] = ()) -> LineUp:
    """A turn in which nothing was done yet is still to come. One that was begun by hand is over."""
    need_two_sides(table)
    seating = table.seating
    if seating.taken:
        seating.gone += 1
    else:
        take_back_upkeep(table)
    return LineUp(table.scene_of(seating.sides, given), seating.sides, begins_at=seating.position)


def line_up_in(path: Path, program: Program, given: Iterable[Given]) -> LineUp:
    return line_up_from_here(Table(State(StateFile(path)), program), given)


def odds_lines(table: Table, seed: int, progress: Progress | None) -> Iterator[str]:
    from rulecast.fight.sampled import simulate_fight

    if table.is_over:
        yield inert(f"The fight is over: {outcome(table)}.")
        return
    line_up, odds, seating = line_up_from_here(table), None, table.seating
    if len(table.standing.fighters) <= _MOST_SOLVED:
        from rulecast.fight.solving.solved import solve_fight  # it imports NumPy

        with suppress(TooLarge):
            odds = solve_fight(line_up, _EFFORT, progress)
    odds = odds or simulate_fight(line_up, _TRIALS, seed, None, progress)
    since = f"the {'end' if seating.taken else 'start'} of {possessive(seating.turn)} turn" if seating.turn else "here"
    how = f"sampled from {_TRIALS:,} fights, within {within(odds.margin, 1)}" if odds.trials else "exact"
    yield style("Who wins", bold=True) + inert(f" from {since}, if all keep to their tactics ({how})")
    chances = [
        *zip(map(side_name, odds.sides), odds.wins, strict=True),
        *([("a draw", odds.draw)] if odds.draw > 1e-4 else []),
    ]
    rows = [[f"  {name}", percent(p, 1 if odds.trials else 2, cut_off=odds.cut_off).rjust(7)] for name, p in chances]
    yield from _columns(rows, [{}] * len(rows))
