"""An action or a fight as lines for a terminal. It does without Rich, whose import would slow every `resolve`."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from click import style

from rulecast.base.english import series
from rulecast.base.names import spoken, titled
from rulecast.base.problems import inert
from rulecast.engine.exact.odds import Assumption
from rulecast.language.model.printers import in_words
from rulecast.words.lines import Line, Trace
from rulecast.words.results import Result

if TYPE_CHECKING:
    from rulecast.words.story import Round, Story, Turn

_MARGIN = 12
_WIDEST_LABEL = 22
_WIDEST_TEXT, _NARROWEST_TEXT = 72, 30
_LONGEST_NOTE = 160
_MOST_NAMED = 12


def _one_line(text: str) -> str:
    return inert(" ".join(text.splitlines()))


def _wrapped(text: str, taken: int) -> list[str]:
    """On a terminal, a long line goes on in its own column."""
    if not sys.stdout.isatty():
        return [text]
    from shutil import get_terminal_size
    from textwrap import wrap

    return wrap(text, max(_NARROWEST_TEXT, get_terminal_size().columns - taken), break_on_hyphens=False) or [text]


def visible(trace: Trace, *, verbose: bool = False) -> Iterator[tuple[int, Line]]:
    """The lines to show, each with how many shown actions it is inside."""
    headings: list[int] = []
    for line in trace:
        headings = [depth for depth in headings if depth < line.depth]
        if line.kind != "house rule" and (verbose or not line.detail):
            yield len(headings), line
            headings += [line.depth] if line.kind == "action" else []


def trace_lines(trace: Trace, *, verbose: bool = False, indent: int = 0) -> Iterator[str]:
    shown = [(indent + 2 * level, line) for level, line in visible(trace, verbose=verbose)]
    label_end = max(
        (at + len(line.label) for at, line in shown if len(line.label) <= _WIDEST_LABEL and line.kind != "action"),
        default=0,
    )
    label_end = max(label_end + 2, _MARGIN)
    ends = (_wrapped(line.text, label_end + len(line.value) + 2)[-1] for _, line in shown if line.value)
    text_width = max((len(one) for one in ends if len(one) <= _WIDEST_TEXT), default=0)
    for at, line in shown:
        text, origin = _one_line(line.text), style(f"  ({_one_line(line.origin)})", dim=True) if line.origin else ""
        if line.kind in ("action", "say", "note"):
            yield " " * at + style(text, bold=line.kind == "action" or None, italic=line.kind == "say" or None) + origin
        else:
            label = style(f"{' ' * at}{_one_line(line.label)}".ljust(label_end - 2), fg="cyan")
            *above, text = _wrapped(text, label_end + len(line.value) + 2)
            for part in above:
                yield f"{label}  {part}"
                label = " " * (label_end - 2)
            value = f"{text.ljust(text_width)}  {style(_one_line(line.value), bold=True)}" if line.value else text
            yield f"{label}  {value}{origin}"


def labelled(label: str, lines: Iterable[str]) -> Iterator[str]:
    for at, line in enumerate(lines):
        yield style((label if not at else "").ljust(_MARGIN), bold=True) + _one_line(line)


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


def seed_lines(seed: int | None) -> Iterator[str]:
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


def _roll(value: Any) -> str:
    return "/".join(map(in_words, value)) if isinstance(value, list | tuple) else in_words(value)


def initiative_of(one: Round) -> str:
    return ", ".join(f"{titled(who)} {_roll(one.initiative[who])}" for who in one.order if who in one.initiative)


def _turn_lines(turns: Iterable[Turn], *, verbose: bool, brief: bool) -> Iterator[str]:
    for turn in turns:
        lines = list(trace_lines(turn.trace, verbose=verbose, indent=2))
        if turn.refused:
            yield style(_one_line(f"  {titled(turn.fighter)} loses {spoken(turn.action)}: {turn.refused}"), fg="yellow")
        elif len(lines) <= 1 and not turn.trace.changes and not verbose:
            continue
        elif brief:
            yield _one_line(f"  {turn.trace.brief}")
        else:
            yield from lines
            yield from (style(_one_line(f"    => {line}"), fg="green") for line in turn.trace.changes)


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
