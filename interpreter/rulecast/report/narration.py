"""An action or a fight as lines for a terminal. It does without Rich, whose import would slow every `resolve`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

from click import style

from rulecast.base.names import spoken, titled
from rulecast.base.problems import inert
from rulecast.run.odds import Assumption
from rulecast.run.show import show
from rulecast.run.task import Result
from rulecast.run.trace import Line, Trace

if TYPE_CHECKING:
    from rulecast.run.fight.story import Story, Turn

_MARGIN = 12
_WIDEST_LABEL = 22
_WIDEST_TEXT = 64


def _one_line(text: str) -> str:
    return inert(" ".join(text.splitlines()))


def visible(trace: Trace, *, verbose: bool = False) -> Iterator[tuple[int, Line]]:
    """The lines to show, each with how many shown actions it is inside."""
    headings: list[int] = []
    for line in trace:
        headings = [depth for depth in headings if depth < line.depth]
        if line.kind != "house rule" and (verbose or not line.detail):
            yield len(headings), line
            headings += [line.depth] * (line.kind == "action")


def trace_lines(trace: Trace, *, verbose: bool = False, indent: int = 0) -> Iterator[str]:
    shown = [(indent + 2 * level, line) for level, line in visible(trace, verbose=verbose)]
    label_end = max(
        (at + len(line.label) for at, line in shown if len(line.label) <= _WIDEST_LABEL and line.kind != "action"),
        default=0,
    )
    label_end = max(label_end + 2, _MARGIN)
    text_width = max((len(line.text) for _, line in shown if line.value and len(line.text) <= _WIDEST_TEXT), default=0)
    for at, line in shown:
        text, origin = _one_line(line.text), style(f"  ({_one_line(line.origin)})", dim=True) * bool(line.origin)
        if line.kind in ("action", "say", "note"):
            yield " " * at + style(text, bold=line.kind == "action" or None, italic=line.kind == "say" or None) + origin
        else:
            label = style(f"{' ' * at}{_one_line(line.label)}".ljust(label_end - 2), fg="cyan")
            value = f"{text.ljust(text_width)}  {style(_one_line(line.value), bold=True)}" if line.value else text
            yield f"{label}  {value}{origin}"


def labelled(label: str, lines: Iterable[str]) -> Iterator[str]:
    for at, line in enumerate(lines):
        yield style((label if not at else "").ljust(_MARGIN), bold=True) + _one_line(line)


def assumed_lines(assumed: Iterable[Assumption]) -> Iterator[str]:
    return labelled("Assumed", map(str, assumed))


def change_lines(changes: Iterable[tuple[str, str, str, str]]) -> list[str]:
    """From each character, field, old value and new value."""
    by_character: dict[str, list[str]] = {}
    for who, field, old, new in changes:
        by_character.setdefault(titled(who), []).append(f"{spoken(field)} {old} -> {new}")
    return [f"{who}: {', '.join(parts)}" for who, parts in by_character.items()]


def seed_lines(seed: int | None) -> Iterator[str]:
    return labelled("Seed", [] if seed is None else [f"{seed} (repeat with --seed {seed})"])


def result_summary(result: Result) -> tuple[str, list[str]]:
    """The results in one line, and a line for each character who changed."""
    played = result._played
    results = ", ".join(f"{spoken(name)} {show(value)}" for name, value in played.results.items() if value is not None)
    return results, change_lines((who, name, show(old), show(new)) for who, name, old, new in played.changes())


def result_lines(result: Result, *, verbose: bool = False) -> Iterator[str]:
    results, changes = result_summary(result)
    yield from trace_lines(result.trace, verbose=verbose)
    yield from labelled("Result", filter(None, [results]))
    yield from labelled("Changes", changes)
    yield from labelled(
        "House rule", [f"{line.text} ({line.origin})" for line in result.trace if line.kind == "house rule"]
    )
    yield from assumed_lines(result.assumed)
    yield from seed_lines(result.seed if result.dice else None)


def roll_lines(result: Result) -> Iterator[str]:
    line = result.trace[-1]
    yield f"{_one_line(line.text)}  {style(_one_line(line.value), bold=True)}"
    yield from seed_lines(result.seed if result.dice else None)


def plain_words(value: Any) -> str:
    """A plain value, in which a name can no longer be told from text."""
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key}: {plain_words(item)}" for key, item in value.items()) + "}"
    return ", ".join(map(plain_words, value)) or "none" if isinstance(value, tuple | list) else spoken(show(value))


def side_name(side: Iterable[str]) -> str:
    return " and ".join(map(titled, side))


def turn_changes(turn: Turn) -> list[str]:
    parts = ((*key.rsplit(".", 1), plain_words(old), plain_words(new)) for key, (old, new) in turn.changes.items())
    return change_lines((who, field, old, new) for who, field, old, new in parts)


def verdict(story: Story) -> str:
    rounds = f"{story.rounds} round{'s' * (story.rounds != 1)}"
    if story.winner is None:
        return f"a draw: {'the limit was reached' if story.standing else 'nobody stands'} after {rounds}"
    side = story.sides[story.winner]
    return f"{side_name(side)} win{'s' * (len(side) == 1)} after {rounds}"


def story_lines(story: Story, *, verbose: bool = False) -> Iterator[str]:
    yield style(_one_line(" against ".join(map(side_name, story.sides))), bold=True)
    for number, one in enumerate(story.log, 1):
        order = ", ".join(f"{titled(who)} {show(one.initiative[who])}" for who in one.order if who in one.initiative)
        yield ""
        yield style(f"Round {number}", bold=True, underline=True) + _one_line(f"  initiative: {order}" * bool(order))
        for turn in one.turns:
            lines = list(trace_lines(turn.trace, verbose=verbose, indent=2))
            changes = turn_changes(turn)
            if turn.refused:
                yield style(
                    _one_line(f"  {titled(turn.fighter)} loses {spoken(turn.action)}: {turn.refused}"), fg="yellow"
                )
            elif len(lines) > 1 or changes or verbose:
                yield from lines
                yield from (style(_one_line(f"    => {line}"), fg="green") for line in changes)
            yield from (style(_one_line(f"  {titled(who)} is out."), fg="red", bold=True) for who in turn.out)
    yield ""
    yield from labelled("Result", [verdict(story)])
    left = {
        who: [f"{spoken(name)} {plain_words(value)}" for name, value in story.left[who].items() if value]
        for who in story.standing
    }
    yield from labelled(
        "Standing", [f"{titled(who)}: {', '.join(fields)}".rstrip(": ") for who, fields in left.items()]
    )
    yield from labelled("Refused", [f"{story.refused} actions were lost"] * bool(story.refused))
    yield from assumed_lines(story.assumed)
    yield from seed_lines(story.seed)
