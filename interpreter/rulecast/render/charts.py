"""Odds, comparisons and differences, for the terminal."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from rulecast.base.english import series
from rulecast.base.names import spoken, titled
from rulecast.engine.conditions import Conditions
from rulecast.engine.exact.odds import Assumption, Chosen, Distribution, Odds
from rulecast.language.model.printers import in_words
from rulecast.render.figures import (
    bars,
    best_in_words,
    choice_in_words,
    decimal,
    figure,
    is_numbers,
    left_with,
    percent,
)
from rulecast.render.narration import assumption_notes, side_name
from rulecast.render.terminal import bar, footnotes, table, text

if TYPE_CHECKING:
    from rulecast.fight.tally import FightOdds

Parts = Iterator[RenderableType]
_MOST_BARS = 40
_SHORT_FRACTION = 15


def _distribution(name: str, chances: Distribution, odds: Odds) -> Parts:
    heading, numbers, mean = text(name, "bold"), is_numbers(chances), chances.mean
    exact = not odds.trials and not odds.cut_off
    if numbers and mean is not None:
        fraction = f" ({mean})" if exact and mean.denominator > 1 and mean.denominator < 10**8 else ""
        margin = f" ± {decimal(odds.mean_margin(name))}" if odds.trials else ""
        heading.append(f"   mean {decimal(mean)}{fraction}{margin}, spread {decimal(chances.spread or 0)}", "not bold")
    yield heading
    found = bars(chances, _MOST_BARS)
    exact = (
        exact and len(found) == len(chances) and all(one.denominator < 10**_SHORT_FRACTION for one in chances.values())
    )
    tallest = max(one.chance for one in found)
    headers = ["", "chance", *(["at least"] if numbers else []), *(["exactly"] if exact else []), ""]
    rows = []
    for one, chance in zip(found, chances.values(), strict=False):
        figures = [percent(one.chance), percent(one.at_least or 0.0)] if numbers else [percent(one.chance)]
        rows.append([one.label, *figures, *([chance] if exact else []), bar(one.chance / tallest)])
    yield table(headers, rows, right=range(0 if numbers else 1, len(headers) - 1))


def closing_notes(
    conditions: Conditions, assumed: Sequence[Assumption], *others: tuple[str, Iterable[object]], verbose: bool
) -> list[RenderableType]:
    told = [(heading, [sentence]) for heading, sentence in conditions.notes()]
    return footnotes(*others, *told, ("Assumed", assumption_notes(assumed, verbose=verbose)))


def _best_play(figures: str, choices: Sequence[Chosen], people: Container[str] = ()) -> Parts:
    yield from ("", text("Best play", "bold"), text(f"  {figures}"))
    if not choices:
        yield text("  There is nothing to choose. The step `choose` offers options.")
    else:
        yield table(["choice", "taken", "never worth it"], [list(choice_in_words(one, people)) for one in choices])
    for one in (one for one in choices if one.barred):
        names = series([titled(value) if value in people else spoken(in_words(value)) for value in one.barred])
        yield text(f"  Never open to {choice_in_words(one, people)[0]}, being sure to be refused: {names}.")


def _shares(name: str, chances: Mapping[Any, float], mean: str, most: int) -> Parts:
    heading, found, numbers = text(name, "bold"), bars(chances, most), is_numbers(chances)
    heading.append(f"   mean {mean}" if numbers else "", "not bold")
    tallest = max(one.chance for one in found)
    rows = [
        [one.label, percent(one.chance), percent(one.at_least or 0.0) if numbers else "", bar(one.chance / tallest)]
        for one in found
    ]
    yield from ("", heading, table(["", "chance", "at least" if numbers else "", ""], rows, right=range(3)))


def odds_chart(odds: Odds, *, verbose: bool = False) -> Parts:
    if not odds:
        yield text("This action has no results. Ask about a character afterwards with --of.")
    for at, (name, chances) in enumerate(odds.items()):
        yield from ([""] if at else [])
        yield from _distribution(name, chances, odds)
    if odds.usual is not None:
        name, chances = next(iter(odds.items()))
        best, usual = (
            figure(one.get(name) or 0, not is_numbers(chances)) for one in ({name: chances.mean}, odds.usual)
        )
        as_usual = f"{usual} played as usual" if odds.usual else "refused when played as usual"
        yield from _best_play(f"{name} is {as_usual}, and {best} played well.", odds.choices)
    yield from closing_notes(odds.conditions, odds.assumed, verbose=verbose)


def fight_chart(odds: FightOdds, *, verbose: bool = False) -> Parts:
    yield text("Who wins", "bold")
    margins = [(f"± {percent(margin)}" if odds.trials else "") for margin in odds.margins]
    rows = [
        [side_name(side), percent(p, cut_off=odds.cut_off), margin, bar(p)]
        for side, p, margin in zip(odds.sides, odds.wins, margins, strict=True)
    ]
    yield table(
        [""] * 4, [*rows, ["a draw", percent(odds.draw, cut_off=odds.cut_off), "", bar(odds.draw, "dim")]], right=[1, 2]
    )
    if odds.usual:
        yield from _best_play(best_in_words(odds), odds.choices, odds.falls)
    margin = f" ± {decimal(odds.rounds_margin)}" if odds.trials else ""
    yield from _shares("Rounds", odds.lengths, decimal(odds.rounds) + margin, 12)
    for name, chances in odds.odds.items():
        yield from _shares(name, chances, decimal(odds.mean.get(name, 0)), _MOST_BARS)
    if len(odds.falls) > len(odds.sides):  # in a duel, it is who loses
        falls = [[titled(who), percent(p, cut_off=odds.cut_off), bar(p)] for who, p in odds.falls.items()]
        yield from ("", text("How often each falls", "bold"), table([""] * 3, falls, right=[1]))
    if odds.left:
        yield ""
        fallen = ", standing or not" if any(one.standing < 1 for one in odds.left.values()) else ""
        yield text(f"How each is left, when their side wins{fallen}", "bold")
        states = {
            who: ([f"standing {percent(one.standing, 0)}"] if one.standing < 1 else [])
            + left_with(odds, who, verbose=verbose)
            for who, one in odds.left.items()
        }
        yield table(["", ""], [[titled(who), ", ".join(parts) or "unchanged"] for who, parts in states.items()])
    yield from closing_notes(odds.conditions, odds.assumed, verbose=verbose)
