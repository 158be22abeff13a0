"""A fight's odds in sentences and rows, for the terminal and the page alike."""

from __future__ import annotations

from collections.abc import Container, Iterator, Mapping
from typing import Any

from rulecast.base.english import series
from rulecast.base.figures import decimal, percent
from rulecast.base.names import spoken, titled
from rulecast.engine.exact.odds import Chosen
from rulecast.fight.tally import FightOdds
from rulecast.render.figures import is_numbers, typical
from rulecast.words.advice import option_in_words, tactic_in_words

_ALWAYS = 0.995  # a share that would print as 100%


def _who_wins(odds: FightOdds) -> str:
    side = odds.sides[odds.best_side]
    return f"{series([*map(titled, side)])} {'win' if len(side) > 1 else 'wins'}"


def _named(odds: FightOdds, at: int) -> str:
    return titled(group) if (group := odds.groups[at]) else series([*map(titled, odds.sides[at])])


def all_fights(odds: FightOdds) -> str:
    return {0: "", 1: "the fight", 2: "both fights"}.get(len(odds.stages), f"all {len(odds.stages)} fights")


def sentence(odds: FightOdds) -> str:
    """How often the first side wins, and how it is then left in what puts a fighter out."""
    first, chance = odds.sides[0], percent(odds.wins[0], 1, cut_off=odds.cut_off)
    wins = " ".join(filter(None, ["win" if first[1:] else "wins", all_fights(odds)]))
    said = f"{_named(odds, 0)} {wins} {chance} of the time{f' (±{percent(odds.margins[0], 1)})' if odds.trials else ''}"
    left = [odds.left[who] for who in first if who in odds.left]
    if not left or not first[1:]:
        fields = [(name, one) for survivor in left for name, one in survivor.fields.items() if name in odds.vital]
        told = [
            f"{odds.labels[name]} {typical(one)}" for name, one in fields if name in odds.labels and is_numbers(one)
        ]
        return f"{said}, and is then left with {series(told)}." if told else f"{said}."
    standing = decimal(round(sum(one.standing for one in left), 1))
    return f"{said}, and {standing} of the {len(first)} are then still standing, on average."


def _choice(step: str, by: str | None) -> str:
    return spoken(step) + (f" ({titled(by)})" if by else "")


def _opening(first: Chosen, people: Container[str]) -> str:
    shares = sorted(first.options.items(), key=lambda pair: -pair[1])
    if shares[0][1] >= _ALWAYS:
        return option_in_words(shares[0][0], people)
    options = [f"{option_in_words(value, people)} ({percent(share, 0)})" for value, share in shares]
    return f"{series(options, 'or')}, as things stand by then"


def best_play_sentences(odds: FightOdds) -> Iterator[str]:
    """What best play wins, how it opens, a short rule to follow, and what that wins."""
    assert odds.usual
    side, advice, people = odds.best_side, odds.advice, odds.falls
    usual, best = (percent(one.wins[side], cut_off=one.cut_off) for one in (odds.usual, odds))
    by_both = any(one.by not in (None, *odds.sides[side]) for one in odds.choices)
    how = "played well by both sides" if by_both else "played well"
    if advice and advice.tried == 0:
        yield "No choice came up in the fights that were watched. The step `choose` offers options."
        return
    if advice and advice.tried:
        how = f"by the best of {advice.tried} simple rules that were sampled"
    yield f"{_who_wins(odds)} {usual} of {'chains' if odds.stages else 'fights'} played as usual, and {best} {how}."
    if not advice:
        return
    yield from (f"Opening for {_choice(one.step, one.by)}: {_opening(one, people)}." for one in advice.opening)
    for tactic in advice.tactics:
        yield f"Rule for {_choice(tactic.name, tactic.by)}: {tactic_in_words(tactic, people)}."
    if advice.tried is not None:
        found = "" if advice.tactics else "None clearly beats usual play. "
        yield f"{found}Best play itself was not solved, and may win more."
    elif advice.tactics:
        rules = "that rule" if len(advice.tactics) == 1 else "those rules"
        yield f"By {rules}, {_who_wins(odds)} {percent(advice.wins)}{' against best play' if by_both else ''}."
    else:
        yield "No short rule was found that beats usual play."


def _amounts(chances: Mapping[Any, float]) -> str:
    """A map of numbers, such as spell slots, has a mean for each key."""
    if not all(isinstance(value, Mapping) and is_numbers(dict.fromkeys(value.values(), 0.0)) for value in chances):
        return typical(chances)
    keys = dict.fromkeys(key for value in chances for key in value)
    means = {key: sum(value.get(key, 0) * chance for value, chance in chances.items()) for key in keys}
    return (
        f"({', '.join(f'{option_in_words(key)}: {decimal(round(mean, 2))}' for key, mean in means.items())}) on average"
    )


def left_with(odds: FightOdds, who: str, *, verbose: bool = False) -> list[str]:
    """How a winner is left: first in what puts a fighter out, and then in all else that changed."""
    survivor = odds.left[who]
    names = sorted(
        (one for one in survivor.fields if verbose or one in odds.labels), key=lambda one: one not in odds.vital
    )
    told = [f"{odds.labels.get(name, spoken(name))} {_amounts(survivor.fields[name])}" for name in names]
    return [f"standing {percent(survivor.standing, 0)}", *told] if survivor.standing < 1 else told


def left_out(odds: FightOdds, *, verbose: bool = False) -> Iterator[str]:
    """What is not said of how the winners are left."""
    hidden = dict.fromkeys(name for one in odds.left.values() for name in one.fields if name not in odds.labels)
    if hidden and not verbose:
        yield f"{series([*map(spoken, hidden)])}, which the rules mark as hidden (-v shows all)"
    if odds.left and odds.unfollowed:
        names = series([odds.labels.get(name, spoken(name)) for name in odds.unfollowed])
        yield f"{names}, which exact odds did not need to follow (--trials shows all)"
