"""An action or a fight as lines for a terminal."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from click import style
from rich.console import RenderableType
from rich.text import Text

from rulecast.base.english import series
from rulecast.base.names import spoken, titled
from rulecast.base.problems import inert
from rulecast.engine.exact.odds import Assumption
from rulecast.render.terminal import UNWRAPPED, lines_of, table, text
from rulecast.words.lines import Line, Trace, count_in_words
from rulecast.words.results import Result

if TYPE_CHECKING:
    from rulecast.words.story import Round, Story, Turn

_MARGIN = 12
_WIDEST_LABEL = 22
_WIDEST_TEXT = 72
_LONGEST_NOTE = 160
_MOST_NAMED = 12


def _one_line(text: str) -> str:
    return inert(" ".join(text.splitlines()))


def visible(trace: Trace, *, verbose: bool = False) -> Iterator[tuple[int, Line]]:
    """The lines to show, each with how many shown actions it is inside."""
    headings: list[int] = []
    for line in trace:
        headings = [depth for depth in headings if depth < line.depth]
        if line.kind != "house rule" and (verbose or not line.detail):
            yield len(headings), line
            headings += [line.depth] if line.kind == "action" else []


def _row(indent: int, line: Line) -> list[Text]:
    label, words, value = text(" " * indent + line.label, "cyan"), text(line.text), text(line.value, "bold")
    (value if line.value else words).append_text(text(line.origin and f"  ({line.origin})", "not bold dim"))
    return [label, words, value]


def _trace_parts(shown: list[tuple[int, Line]]) -> Iterator[RenderableType]:
    """Headings and sayings run right across, so the rows between them are tables of their own, all alike in width."""
    rows = [_row(at, line) for at, line in shown]
    labels = (
        row[0].cell_len
        for row, (_, line) in zip(rows, shown, strict=True)
        if line.kind != "action" and len(line.label) <= _WIDEST_LABEL
    )
    least = [
        max([_MARGIN - 2, *labels]),
        max((words.cell_len for _, words, value in rows if value and words.cell_len <= _WIDEST_TEXT), default=0),
    ]
    alike: list[list[Text]] = []
    for (at, line), row in zip(shown, rows, strict=True):
        is_a_row = line.kind in ("formula", "table")
        if is_a_row and all(cell.cell_len <= width for cell, width in zip(row, least, strict=False)):
            alike.append(row)
            continue
        yield from [table([""] * 3, alike, indent=0, least=least)] if alike else ()
        alike = []
        if is_a_row:
            yield table([""] * 3, [row], indent=0, least=least)
        else:
            yield Text.assemble(" " * at, row[1], style={"action": "bold", "say": "italic"}.get(line.kind, ""))
    yield from [table([""] * 3, alike, indent=0, least=least)] if alike else ()


def trace_lines(trace: Trace, *, verbose: bool = False, indent: int = 0) -> list[str]:
    shown = [(indent + 2 * level, line) for level, line in visible(trace, verbose=verbose)]
    return lines_of(_trace_parts(shown), UNWRAPPED)


def labelled(label: str, lines: Iterable[str]) -> list[str]:
    rows = [(text("" if at else label, "bold"), line) for at, line in enumerate(lines)]
    return lines_of([table(["", ""], rows, indent=0, least=[_MARGIN - 2])], UNWRAPPED) if rows else []


def assumption_notes(assumed: Sequence[Assumption], *, verbose: bool) -> list[str]:
    """One line, unless `verbose`: the reasons if they fit, and else only the names."""
    in_full = list(map(str, assumed))
    if verbose or not assumed:
        return in_full
    if len(one_line := "; ".join(in_full)) <= _LONGEST_NOTE:
        return [one_line]
    names = list(dict.fromkeys(spoken(one.subject.partition("[")[0]).replace(".", " ") for one in assumed))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return [f"{', '.join(names[:_MOST_NAMED])}{more} (-v says why)"]


def seed_lines(seed: int | None) -> list[str]:
    return labelled("Seed", [] if seed is None else [f"{seed} (repeat with --seed {seed})"])


def result_lines(result: Result, *, verbose: bool = False, brief: bool = False) -> Iterator[str]:
    trace = result.tell(verbose=verbose)
    yield from labelled("Given", result.given_in_words)
    if brief:
        yield _one_line(trace.brief)
        return
    yield from trace_lines(trace, verbose=verbose)
    yield from labelled("Result", filter(None, [trace.results]))
    yield from labelled("Changes", trace.changes)
    yield from labelled("House rule", [f"{line.text} ({line.origin})" for line in trace if line.kind == "house rule"])
    yield from labelled("Assumed", assumption_notes(result.assumed, verbose=verbose))
    yield from seed_lines(result.seed if result.dice else None)


def roll_lines(result: Result) -> Iterator[str]:
    line = result.trace[-1]
    yield f"{_one_line(line.text)}  {style(_one_line(line.value), bold=True)}".strip()
    yield from seed_lines(result.seed if result.dice else None)


def side_name(side: Iterable[str]) -> str:
    return series([*map(titled, side)])


def verdict(story: Story) -> str:
    rounds = f"{story.rounds} round{'' if story.rounds == 1 else 's'}"
    if story.winner is None:
        why = "undecided, since nobody can win any more" if story.endless else "undecided, as the limit was reached"
        return f"a draw after {rounds}: {why if story.standing else 'nobody stands'}"
    side = story.sides[story.winner]
    return f"{side_name(side)} win{'s' if len(side) == 1 else ''} after {rounds}"


def _turn_lines(turns: Iterable[Turn], *, verbose: bool, brief: bool) -> Iterator[str]:
    for turn in turns:
        kinds = [line.kind for _, line in visible(turn.trace)]
        is_idle = kinds in ([], ["action"]) and not turn.trace.changes and not verbose
        if turn.refused:
            yield style(_one_line(f"  {titled(turn.fighter)} loses {spoken(turn.action)}: {turn.refused}"), fg="yellow")
        elif is_idle:
            continue
        elif brief:
            yield _one_line(f"  {turn.trace.brief}")
        else:
            yield from trace_lines(turn.trace, verbose=verbose, indent=2)
            yield from (style(_one_line(f"    => {line}"), fg="green") for line in turn.trace.changes)


def initiative_of(one: Round) -> str:
    return ", ".join(count_in_words(who, one.initiative[who]) for who in one.order if who in one.initiative)


def _part_lines(story: Story, *, verbose: bool, brief: bool) -> Iterator[str]:
    """One fight, or what the first side does between two."""
    if len(story.sides) < 2:
        lines = list(_turn_lines(story.start, verbose=verbose, brief=brief))
        yield from [style("Afterwards", bold=True), *lines] if lines else []
        yield from labelled("Standing", story.closing if lines else [])
        return
    yield style(_one_line(" against ".join(map(side_name, story.sides))), bold=True)
    yield from _turn_lines(story.start, verbose=verbose, brief=brief)
    for number, one in enumerate(story.log, 1):
        order = initiative_of(one)
        yield from [] if brief else [""]
        yield style(f"Round {number}", bold=True, underline=True) + _one_line(order and f"  initiative: {order}")
        yield from _turn_lines(one.turns, verbose=verbose, brief=brief)
    yield from [] if brief else [""]
    yield from labelled("Result", [verdict(story)])
    yield from labelled("Standing", story.closing)
    yield from labelled("Refused", [f"{story.refused} actions were lost"] if story.refused else [])


def story_lines(story: Story, *, verbose: bool = False, brief: bool = False) -> Iterator[str]:
    for part in story.earlier:
        lines = list(_part_lines(part, verbose=verbose, brief=brief))
        yield from [*lines, ""] if lines else []
    yield from _part_lines(story, verbose=verbose, brief=brief)
    yield from labelled("Assumed", [] if brief else assumption_notes(story.assumed, verbose=verbose))
    yield from seed_lines(story.seed)
