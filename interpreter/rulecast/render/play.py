"""What happens at the table, as lines for a terminal."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Any, assert_never

from click import unstyle

from rulecast.base.figures import percent, within
from rulecast.base.names import shortened, spoken, titled
from rulecast.language.model.printers import as_source
from rulecast.play import events
from rulecast.play.state import changes_in
from rulecast.render.narration import labelled, side_name, trace_lines
from rulecast.render.terminal import UNWRAPPED, lines_of, table, text
from rulecast.words.lines import Trace

Entry = Mapping[str, Any]
_STYLES = {
    "round": "bold underline",
    "turn": "bold",
    "refusal": "yellow",
    "aside": "dim",
    "out": "dim",
    "down": "yellow",
}
_LONGEST_DICE = 40


def _line(words: str, style: str = "") -> list[str]:
    return lines_of([text(words, style)], UNWRAPPED)


def _columns(rows: Sequence[Sequence[str]], styles: Iterable[str] = (), right: Collection[int] = ()) -> list[str]:
    """Without the columns that are empty throughout."""
    used = [at for at, column in enumerate(zip(*rows, strict=True)) if any(column)]
    cells = [[text(row[at], style) for at in used] for row, style in zip_longest(rows, styles, fillvalue="")]
    return lines_of([table([""] * len(used), cells, right=right, indent=0)], UNWRAPPED) if used else []


def _roster(view: events.TableView) -> Iterator[str]:
    yield from _line(f"{view.heading}: {view.outcome}" if view.outcome else view.heading, "bold")
    rows, styles = [], []
    for one in view.fighters:
        name, player = f"{'>' if one.has_turn else ' '} {titled(one.name)}", "player" if one.is_player else ""
        rows.append([name, f"side {one.side}", player, one.status, ", ".join([*one.facts, *one.effects])])
        styles.append(_STYLES.get(one.status or ("turn" if one.has_turn else ""), ""))
    yield from _columns(rows, styles)
    for label, names in (("Shared", view.shared), ("On no side", [*map(titled, view.on_no_side)])):
        yield from _line(f"  {label}: {', '.join(names)}") if names else []


def forecast_parts(forecast: events.Forecast) -> tuple[str, list[tuple[str, str, float]]]:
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
    if name != "effects" or not isinstance(old, list | None) or not isinstance(new, list):
        return [] if old is None else [f"{spoken(name)} {as_source(new)} -> {as_source(old)}"]
    was, now = ([str(one.get("effect") if isinstance(one, dict) else one) for one in some] for some in (new, old or []))
    lost = [f"no longer {spoken(one)}" for one in was if one not in now]
    return [spoken(one) for one in now if one not in was] + lost


def undone_changes(entry: Entry) -> Iterator[str]:
    for who, fields in changes_in(entry).items():
        if parts := [part for name, (old, new) in fields.items() for part in _taken_back(name, old, new)]:
            yield f"{titled(who)}: {', '.join(parts)}"
    yield from (f"{who} is no longer in the file" for who in entry.get("joined", {}))


def _lines(event: events.TableEvent) -> list[str]:
    match event:
        case events.Announcement(kind="why", trace=Trace() as trace):
            rules = [f"{one.text} ({one.origin})" for one in trace if one.kind == "house rule"]
            notes = {"Result": [trace.results] if trace.results else [], "Changes": trace.changes, "House rule": rules}
            return trace_lines(trace) + [line for label, some in notes.items() for line in labelled(label, some)]
        case events.Announcement(kind, words):
            return labelled("Result", [words]) if kind == "result" else _line(words, _STYLES.get(kind, ""))
        case events.TableView():
            return [*_roster(event)]
        case events.InfoTable(title, rows, about):
            cells = [[f"  {name}", value, was and f"was {was}"] for name, value, was in rows]
            styles = ["bold" if was else "" for *_, was in rows]
            return _line(title, "bold") + (_line(f"  {about}") if about else []) + _columns(cells, styles)
        case events.Forecast():
            basis, chances = forecast_parts(event)
            heading = lines_of([text("Who wins", "bold") + text(f" {basis}", "not bold")], UNWRAPPED)
            return heading + _columns([[f"  {name}", f" {chance}"] for name, chance, _ in chances], right=[1])
        case events.Undone(entry):
            return labelled("Undone", [log_line(entry)]) + labelled("Changes", undone_changes(entry))
    assert_never(event)


def summary_lines(characters: Mapping[str, Entry], log: Sequence[Entry], length: int) -> Iterator[str]:
    """Characters as they are stored, and the last entries of a log of that length."""
    if characters:
        yield from _line("Characters", "bold")
        yield from _columns([[f"  {name}", _pairs(fields)] for name, fields in characters.items()])
    if log:
        rest = f" (the last {len(log)} of {length:,}; --hidden gives all)" if length > len(log) else ""
        rows = [["", "action", "dice", "results"]]
        for at, one in enumerate(log, length - len(log) + 1):
            dice = shortened(as_source(one.get("dice", "")), _LONGEST_DICE)
            rows.append([f"  {at}", log_line(one), dice, _pairs(one.get("results", {}))])
        yield from ("", *_line(f"Log{rest}", "bold"), *_columns(rows, ["dim"], right=[0]))


def _pairs(values: Entry) -> str:
    return ", ".join(f"{name}={as_source(value)}" for name, value in values.items())


def plain_text(event: events.TableEvent) -> str:
    return unstyle("\n".join(_lines(event)))


def event_lines(happened: Iterable[events.TableEvent]) -> list[str]:
    """A round and its initiative share a line."""
    lines, last_kind = list[str](), ""
    for event in happened:
        kind = event.kind if isinstance(event, events.Announcement) else ""
        if (last_kind, kind) == ("round", "initiative"):
            lines[-1] += f"  {_lines(event)[0]}"
        else:
            lines += _lines(event)
        last_kind = kind
    return lines
