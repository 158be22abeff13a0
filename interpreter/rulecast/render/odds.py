"""The odds of an action or a fight, on a terminal."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

from rich.console import RenderableType

from rulecast.analysis.compare import Comparison
from rulecast.analysis.rating import Rating
from rulecast.analysis.subjects import Measurement
from rulecast.base.english import series
from rulecast.base.figures import Figure, decimal, figure, percent
from rulecast.engine.exact.odds import Chosen, Odds
from rulecast.fight.tally import FightOdds
from rulecast.render import fights
from rulecast.render.distributions import bars, is_numbers
from rulecast.render.narration import assumption_notes, side_name
from rulecast.render.terminal import Note, Parts, bar, footnotes, section, table, text
from rulecast.words.advice import option_in_words

_MOST_BARS, _MOST_ROUNDS = 40, 12
_LONG_FRACTION, _LONG_MEAN = 10**15, 10**8  # denominators


def closing_notes(
    found: Odds | FightOdds | Comparison | Measurement | Rating, verbose: bool, *own: Note
) -> list[RenderableType]:
    repeat = "repeat with --seed"
    if isinstance(found, FightOdds) and found.stages:  # with a seed alone, a chain is narrated
        repeat = f"repeat with --trials {found.trials} --seed"
    told = [(heading, [sentence]) for heading, sentence in found.conditions.notes(repeat)]
    return footnotes(*own, *told, ("Assumed", assumption_notes(found.assumed, verbose=verbose)))


def _distribution(
    name: str, chances: Mapping[Any, Figure], summary: str, most: int = _MOST_BARS, *, is_exact: bool = False
) -> RenderableType:
    found, numbers = bars(chances, most), is_numbers(chances)
    tallest, rows = max(one.chance for one in found), []
    for one, chance in zip(found, chances.values(), strict=False):
        cells = [percent(one.chance), *([percent(one.at_least)] if numbers else []), *([chance] if is_exact else [])]
        rows.append([one.label, *cells, bar(one.chance / tallest)])
    headers = ["", "chance", *(["at least"] if numbers else []), *(["exactly"] if is_exact else []), ""]
    figures = table(headers, rows, right=range(0 if numbers else 1, len(headers) - 1))
    return section(name, figures, aside=summary if numbers else "")


def _options(choices: Sequence[Chosen], people: Container[str] = ()) -> Parts:
    """At each choice, what best play takes, and the rest. One of those may be just as good."""
    rows, barred = [], []
    for one in choices:
        name, shares = fights.choice_name(one.step, one.by), sorted(one.options.items(), key=lambda pair: -pair[1])
        taken = (f"{option_in_words(value, people)} {percent(share, 0)}" for value, share in shares if share)
        never = (option_in_words(value, people) for value, share in shares if not share)
        rows.append([name, ", ".join(taken), ", ".join(never)])
        if refused := [option_in_words(value, people) for value in one.barred]:
            barred.append(text(f"  Never open to {name}, being sure to be refused: {series(refused)}."))
    if not rows:
        yield text("  There is nothing to choose. The step `choose` offers options.")
    else:
        yield from (table(["choice", "taken", "never better"], rows), *barred)


def odds_report(odds: Odds, *, verbose: bool) -> Parts:
    if not odds:
        yield text("This action has no results. Ask about a character afterwards with --of.")
    is_exact = not odds.trials and not odds.cut_off
    for name, chances in odds.items():
        summary = ""
        if (mean := chances.mean) is not None:
            fraction = f" ({mean})" if is_exact and 1 < mean.denominator < _LONG_MEAN else ""
            summary = fights.mean_in_words(float(mean), odds.mean_margin(name) if odds.trials else None)
            summary += f"{fraction}, spread {decimal(chances.spread or 0)}"
        are_short = len(chances) <= _MOST_BARS and all(one.denominator < _LONG_FRACTION for one in chances.values())
        yield _distribution(name, chances, summary, is_exact=is_exact and are_short)
    if odds.usual is not None:
        name, chances = next(iter(odds.items()))
        best, usual = (figure(mean or 0, not is_numbers(chances)) for mean in (chances.mean, odds.usual.get(name)))
        as_usual = f"{usual} played as usual" if odds.usual else "refused when played as usual"
        yield section("Best play", text(f"  {name} is {as_usual}, and {best} played well."), *_options(odds.choices))
    yield from closing_notes(odds, verbose)


def _who_wins(odds: FightOdds) -> RenderableType:
    names = [*map(side_name, odds.sides)]
    names = [fights.first_side_wins(odds, names[0]), "or not"] if odds.stages else names
    rows = [
        [name, percent(chance, cut_off=odds.cut_off), f"± {percent(margin)}" if odds.trials else "", bar(chance)]
        for name, chance, margin in zip(names, odds.wins, odds.margins, strict=True)
    ]
    draw = ["a draw", percent(odds.draw, cut_off=odds.cut_off), "", bar(odds.draw, "dim")]
    return section("Who wins", table([""] * 4, rows if odds.stages else [*rows, draw], right=[1, 2]))


def fight_report(odds: FightOdds, *, verbose: bool) -> Parts:
    yield from (text(fights.sentence(odds), "bold"), _who_wins(odds))
    if odds.usual:
        advice = table([""], [[one] for one in fights.best_play_sentences(odds)])
        yield section("Best play", advice, *() if odds.trials else _options(odds.choices, odds.falls))
    title, lengths, mean = fights.rounds(odds)
    if odds.stages:
        headers, *rows = fights.stages(odds)
        yield section("Each fight", table([*map(str.lower, headers)], rows, right=[1, 2, 3]))
    elif lengths:
        yield _distribution(title, lengths, mean, _MOST_ROUNDS)
    for name, chances in odds.odds.items():
        margin = odds.mean_margin(name) if odds.trials and name in odds.mean else None
        yield _distribution(name, chances, fights.mean_in_words(odds.mean.get(name, 0), margin))
    headers, *rows = fights.costs(odds, verbose=verbose)
    yield section("How each is left", table([*map(str.lower, headers)], rows, right=range(1, len(headers) - 1)))
    yield from closing_notes(odds, verbose, ("Not shown", fights.left_out(odds, verbose=verbose)))
