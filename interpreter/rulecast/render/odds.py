"""The odds of an action or a fight, on a terminal."""

from collections.abc import Container, Mapping, Sequence
from typing import Any

from rich.console import RenderableType

from rulecast.base.english import series
from rulecast.base.figures import Figure, decimal, figure, percent
from rulecast.base.names import titled
from rulecast.engine.exact.odds import Assumption, Chosen, Odds
from rulecast.fight.tally import FightOdds
from rulecast.render import fights
from rulecast.render.figures import bars, is_numbers
from rulecast.render.narration import assumption_notes, side_name
from rulecast.render.terminal import Note, Parts, bar, footnotes, section, table, text
from rulecast.words.advice import option_in_words

_MOST_BARS, _MOST_ROUNDS = 40, 12
_LONG_FRACTION, _LONG_MEAN = 10**15, 10**8  # denominators


def closing_notes(
    *own: Note, conditions: Sequence[tuple[str, str]], assumed: Sequence[Assumption], verbose: bool
) -> list[RenderableType]:
    told = [(heading, [sentence]) for heading, sentence in conditions]
    return footnotes(*own, *told, ("Assumed", assumption_notes(assumed, verbose=verbose)))


def _distribution(
    name: str, chances: Mapping[Any, Figure], summary: str, most: int = _MOST_BARS, *, with_fractions: bool = False
) -> RenderableType:
    found, numbers, rows = bars(chances, most), is_numbers(chances), []
    tallest = max(one.chance for one in found)
    for one, chance in zip(found, chances.values(), strict=False):
        at_least = "" if one.at_least is None else percent(one.at_least)
        exactly = chance if with_fractions else ""
        rows.append([one.label, percent(one.chance), at_least, exactly, bar(one.chance / tallest)])
    figures = table(["", "chance", "at least", "exactly", ""], rows, right=range(0 if numbers else 1, 4))
    return section(name, figures, aside=summary if numbers else "")


def _options(choices: Sequence[Chosen], people: Container[str] = ()) -> Parts:
    """At each choice, what best play takes, and what it never does."""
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
        yield from (table(["choice", "taken", "never worth it"], rows), *barred)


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
        yield _distribution(name, chances, summary, with_fractions=is_exact and are_short)
    if odds.usual is not None:
        name, chances = next(iter(odds.items()))
        best, usual = (figure(mean or 0, not is_numbers(chances)) for mean in (chances.mean, odds.usual.get(name)))
        as_usual = f"{usual} played as usual" if odds.usual else "refused when played as usual"
        yield section("Best play", text(f"  {name} is {as_usual}, and {best} played well."), *_options(odds.choices))
    yield from closing_notes(conditions=odds.conditions.notes(), assumed=odds.assumed, verbose=verbose)


def _who_wins(odds: FightOdds) -> RenderableType:
    names = [*map(side_name, odds.sides)]
    names = [fights.first_side_wins(odds, names[0]), "or not"] if odds.stages else names
    rows = [
        [name, percent(chance, cut_off=odds.cut_off), f"± {percent(margin)}" if odds.trials else "", bar(chance)]
        for name, chance, margin in zip(names, odds.wins, odds.margins, strict=True)
    ]
    draw = ["a draw", percent(odds.draw, cut_off=odds.cut_off), "", bar(odds.draw, "dim")]
    return section("Who wins", table([""] * 4, rows if odds.stages else [*rows, draw], right=[1, 2]))


def _costs(odds: FightOdds, verbose: bool) -> Parts:
    gets_up = fights.anyone_gets_up(odds)
    if gets_up or len(odds.falls) > len(odds.sides):  # in a plain duel, it is just who loses
        figures = [odds.falls, odds.lost] if gets_up else [odds.falls]
        falls = [
            [titled(who), *(percent(one[who], cut_off=odds.cut_off) for one in figures), bar(odds.falls[who])]
            for who in fights.followed(odds)
        ]
        headers = ["", "at any time", "at the end", ""] if gets_up else [""] * 3
        yield section("How often each falls", table(headers, falls, right=range(1, len(headers) - 1)))
    if odds.left:
        fallen = ", standing or not" if any(one.standing < 1 for one in odds.left.values()) else ""
        left = [[titled(who), fights.left_with(odds, who, verbose=verbose) or "unchanged"] for who in odds.left]
        yield section(f"How each is left, when their side wins{fallen}", table(["", ""], left))


def fight_report(odds: FightOdds, *, verbose: bool) -> Parts:
    yield from (text(fights.sentence(odds), "bold"), _who_wins(odds))
    if odds.usual:
        advice = table([""], [[one] for one in fights.best_play_sentences(odds)])
        yield section("Best play", advice, *() if odds.trials else _options(odds.choices, odds.falls))
    title, lengths, mean = fights.rounds(odds)
    if odds.stages:
        headers, *stages = fights.stages(odds)
        yield section("Each fight", table([*map(str.lower, headers)], stages, right=[1, 2, 3]))
    elif lengths:
        yield _distribution(title, lengths, mean, _MOST_ROUNDS)
    for name, chances in odds.odds.items():
        margin = odds.mean_margin(name) if odds.trials and name in odds.mean else None
        yield _distribution(name, chances, fights.mean_in_words(odds.mean.get(name, 0), margin))
    yield from _costs(odds, verbose)
    # With a seed alone, a chain is narrated.
    notes = (
        odds.conditions.notes(f"repeat with --trials {odds.trials} --seed") if odds.stages else odds.conditions.notes()
    )
    left_out = ("Not shown", fights.left_out(odds, verbose=verbose))
    yield from closing_notes(left_out, conditions=notes, assumed=odds.assumed, verbose=verbose)
