"""Odds, comparisons and differences, for the terminal."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.console import RenderableType

from rulecast.base import limits
from rulecast.base.english import series
from rulecast.base.names import spoken, titled
from rulecast.engine.conditions import Conditions
from rulecast.engine.exact.odds import Assumption, Chosen, Distribution, Odds
from rulecast.language.model.printers import in_words
from rulecast.render.fights import all_fights, best_play_sentences, left_out, left_with, sentence
from rulecast.render.figures import (
    bars,
    choice_in_words,
    decimal,
    figure,
    is_numbers,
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


def _best_play(figures: str, choices: Sequence[Chosen]) -> Parts:
    yield from ("", text("Best play", "bold"), text(f"  {figures}"), *_options(choices))


def _options(choices: Sequence[Chosen], people: Container[str] = ()) -> Parts:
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


def _who_wins(odds: FightOdds) -> Parts:
    names, first = [*map(side_name, odds.sides), "a draw"], odds.sides[0]
    if odds.stages:
        yield from (text(sentence(odds)), "")
        names = [f"{side_name(first)} {'win' if first[1:] else 'wins'} {all_fights(odds)}", "or not"]
    margins = [*(f"± {percent(margin)}" if odds.trials else "" for margin in odds.margins), ""]
    rows = [
        [name, percent(p, cut_off=odds.cut_off), margin, bar(p, "cyan" if at < len(odds.wins) else "dim")]
        for at, (name, p, margin) in enumerate(zip(names, [*odds.wins, odds.draw], margins, strict=False))
    ]
    yield from (text("Who wins", "bold"), table([""] * 4, rows, right=[1, 2]))


def _stages(odds: FightOdds) -> Parts:
    rows = [
        [" and ".join(map(side_name, one.sides[1:])), percent(one.reached)]
        + ([percent(one.wins[0]), decimal(one.rounds)] if one.reached else ["", ""])
        for one in odds.stages
    ]
    yield from (
        "",
        text("Each fight", "bold"),
        table(["against", "reached", "then won", "rounds"], rows, right=[1, 2, 3]),
    )


def _rounds(odds: FightOdds) -> Parts:
    """A fight with no end counts as the most rounds allowed, which would swamp the rest."""
    lengths, margin = odds.lengths, f" ± {decimal(odds.rounds_margin)}" if odds.trials else ""
    if odds.limit is not None or limits.ROUNDS not in lengths:
        yield from _shares("Rounds", lengths, decimal(odds.rounds) + margin, 12)
    elif ended := {length: chance for length, chance in lengths.items() if length < limits.ROUNDS}:
        total = sum(ended.values())
        mean = sum(length * chance for length, chance in ended.items()) / total
        shares = {length: chance / total for length, chance in ended.items()}
        yield from _shares("Rounds of the fights that end", shares, decimal(mean), 12)


def _falls(odds: FightOdds) -> Parts:
    """In a plain duel, it is just who loses."""
    gets_up = any(percent(odds.falls[who]) != percent(odds.lost[who]) for who in odds.falls)
    if gets_up or len(odds.falls) > len(odds.sides):
        figures = [odds.falls, odds.lost] if gets_up else [odds.falls]
        rows = [
            [titled(who), *(percent(one[who], cut_off=odds.cut_off) for one in figures), bar(odds.falls[who])]
            for who in (odds.sides[0] if odds.stages else odds.falls)
        ]
        headers = ["", "at any time", "at the end", ""] if gets_up else [""] * 3
        yield from ("", text("How often each falls", "bold"), table(headers, rows, right=range(1, len(headers) - 1)))


def fight_chart(odds: FightOdds, *, verbose: bool = False) -> Parts:
    yield from _who_wins(odds)
    if odds.usual:
        yield from ("", text("Best play", "bold"), table([""], [[one] for one in best_play_sentences(odds)]))
        yield from () if odds.trials else _options(odds.choices, odds.falls)
    yield from _stages(odds) if odds.stages else _rounds(odds)
    for name, chances in odds.odds.items():
        margin = f" ± {decimal(odds.mean_margin(name))}" if odds.trials and name in odds.mean else ""
        yield from _shares(name, chances, decimal(odds.mean.get(name, 0)) + margin, _MOST_BARS)
    yield from _falls(odds)
    if odds.left:
        fallen = ", standing or not" if any(one.standing < 1 for one in odds.left.values()) else ""
        rows = [[titled(who), ", ".join(left_with(odds, who, verbose=verbose)) or "unchanged"] for who in odds.left]
        yield from ("", text(f"How each is left, when their side wins{fallen}", "bold"), table(["", ""], rows))
    yield from closing_notes(
        odds.conditions, odds.assumed, ("Not shown", left_out(odds, verbose=verbose)), verbose=verbose
    )
