"""What happens at the table, as lines for a terminal."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, repeat
from typing import Any, assert_never

from click import style, unstyle

from rulecast.base.names import shortened, spoken, titled
from rulecast.base.problems import inert
from rulecast.language.model.printers import as_source
from rulecast.play.events import (
    Announcement,
    Explanation,
    Forecast,
    HelpSection,
    SheetView,
    TableEvent,
    TableView,
    Undone,
)
from rulecast.render.figures import percent, within
from rulecast.render.narration import labelled, side_name, trace_lines
from rulecast.render.terminal import UNWRAPPED, lines_of, table, text

Entry = Mapping[str, Any]
Style = dict[str, Any]
_STYLES: dict[str, Style] = {
    "round": {"bold": True, "underline": True},
    "turn": {"bold": True},
    "refusal": {"fg": "yellow"},
    "aside": {"dim": True},
    "out": {"dim": True},
    "down": {"fg": "yellow"},
}
_LONGEST_DICE = 40
_BOLD: Style = {"bold": True}


def _styled(text: str, styles: Style | None) -> str:
    line = inert(" ".join(text.splitlines()))
    return style(line, **styles) if styles else line


def _columns(rows: Sequence[Sequence[str]], styles: Iterable[Style | None] = ()) -> list[str]:
    """Without the columns that are empty throughout."""
    used = [at for at, column in enumerate(zip(*rows, strict=True)) if any(column)]
    looks = (
        " ".join(key if on is True else on for key, on in (one or {}).items()) for one in chain(styles, repeat(None))
    )
    cells = [[text(row[at], look) for at in used] for row, look in zip(rows, looks, strict=False)]
    return lines_of([table([""] * len(used), cells, indent=0)], UNWRAPPED) if used else []


def _roster(view: TableView) -> Iterator[str]:
    yield _styled(f"{view.heading}: {view.outcome}" if view.outcome else view.heading, _BOLD)
    rows = [
        [
            f"{'>' if one.has_turn else ' '} {titled(one.name)}",
            f"side {one.side}",
            "player" if one.is_player else "",
            one.status,
            ", ".join([*one.facts, *one.effects]),
        ]
        for one in view.fighters
    ]
    yield from _columns(rows, (_STYLES.get(one.status or ("turn" if one.has_turn else "")) for one in view.fighters))
    for label, names in (("Shared", view.shared), ("On no side", [*map(titled, view.on_no_side)])):
        yield from [_styled(f"  {label}: {', '.join(names)}", None)] if names else []


def forecast_parts(forecast: Forecast) -> tuple[str, list[tuple[str, str, float]]]:
    """What its chances rest on; and each one's name, its words and its size."""
    odds = forecast.odds
    how = f"sampled from {odds.trials:,} fights, within {within(odds.margin, 1)}" if odds.trials else "exact"
    draws = [("a draw", odds.draw - odds.undecided), ("undecided", odds.undecided)]
    chances = [*zip(map(side_name, odds.sides), odds.wins, strict=True), *(one for one in draws if one[1] > 1e-4)]
    rows = [(name, percent(p, 1 if odds.trials else 2, cut_off=odds.cut_off), p) for name, p in chances]
    return f"from {forecast.since}, if all keep to their tactics ({how})", rows


def log_line(entry: Entry) -> str:
    if "line" in entry:
        return str(entry["line"])
    return " ".join([entry["action"], *(f"{name}={as_source(value)}" for name, value in entry.get("with", {}).items())])


def _taken_back(name: str, old: Any, new: Any) -> list[str]:
    if name != "effects" or not isinstance(old, list) or not isinstance(new, list):
        return [f"{spoken(name)} {as_source(new)} -> {as_source(old)}"]
    was, now = ([str(one.get("effect") if isinstance(one, dict) else one) for one in some] for some in (new, old))
    lost = [f"no longer {spoken(one)}" for one in was if one not in now]
    return [spoken(one) for one in now if one not in was] + lost


def undone_changes(entry: Entry) -> Iterator[str]:
    changes = dict(entry.get("changes", {}))
    for who, added in entry.get("added", {}).items():
        if "effects" in added:
            changes[who] = changes.get(who, {}) | {"effects": ([], added["effects"])}
    for who, fields in changes.items():
        if parts := [part for name, (old, new) in fields.items() for part in _taken_back(name, old, new)]:
            yield f"{titled(who)}: {', '.join(parts)}"
    yield from (f"{who} is no longer in the file" for who in entry.get("joined", {}))


def _lines(event: TableEvent) -> Iterator[str]:
    match event:
        case Announcement(kind="result"):
            yield from labelled("Result", [event.text])
        case Announcement():
            yield _styled(event.text, _STYLES.get(event.kind))
        case TableView():
            yield from _roster(event)
        case SheetView():
            yield _styled(titled(event.name), _BOLD)
            rows = [[f"  {name}", value, was and f"was {was}"] for name, value, was in event.rows]
            yield from _columns(rows, (_BOLD if was else None for *_, was in event.rows))
        case Explanation(trace):
            yield from trace_lines(trace)
            yield from labelled("Result", filter(None, [trace.results]))
            yield from labelled("Changes", trace.changes)
            yield from labelled(
                "House rule", (f"{one.text} ({one.origin})" for one in trace if one.kind == "house rule")
            )
        case Forecast():
            basis, chances = forecast_parts(event)
            yield f"{_styled('Who wins', _BOLD)} {_styled(basis, None)}"
            yield from _columns([[f"  {name}", chance.rjust(7)] for name, chance, _ in chances])
        case HelpSection():
            yield _styled(event.heading, _BOLD)
            yield from (_styled(f"  {about}", None) for usage, about in event.rows if about and not usage)
            yield from _columns([[f"  {usage}", about] for usage, about in event.rows if usage])
        case Undone(entry):
            yield from labelled("Undone", [log_line(entry)])
            yield from labelled("Changes", undone_changes(entry))
        case _:
            assert_never(event)


def summary_lines(characters: Mapping[str, Entry], log: Sequence[Entry], length: int) -> Iterator[str]:
    """Characters as they are stored, and the last entries of a log of that length."""
    if characters:
        yield _styled("Characters", _BOLD)
        yield from _columns([[f"  {name}", _pairs(fields)] for name, fields in characters.items()])
    if log:
        rest = f" (the last {len(log)} of {length:,}; --hidden gives all)" if length > len(log) else ""
        yield from ("", _styled("Log", _BOLD) + rest)
        rows = [
            [
                f"  {at:>{len(str(length))}}",
                log_line(one),
                shortened(as_source(one.get("dice", "")), _LONGEST_DICE),
                _pairs(one.get("results", {})),
            ]
            for at, one in enumerate(log, length - len(log) + 1)
        ]
        yield from _columns([["", "action", "dice", "results"], *rows], [_STYLES["aside"]])


def _pairs(values: Entry) -> str:
    return ", ".join(f"{name}={as_source(value)}" for name, value in values.items())


def plain_text(event: TableEvent) -> str:
    return unstyle("\n".join(_lines(event)))


def event_lines(events: Iterable[TableEvent]) -> list[str]:
    """A round and its initiative share a line."""
    lines, last_kind = list[str](), ""
    for event in events:
        kind = event.kind if isinstance(event, Announcement) else ""
        if (last_kind, kind) == ("round", "initiative"):
            lines[-1] += f"  {next(_lines(event))}"
        else:
            lines += _lines(event)
        last_kind = kind
    return lines
