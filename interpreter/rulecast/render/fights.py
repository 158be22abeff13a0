"""A fight's odds in sentences and rows, for the terminal and the page alike."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from rulecast.base import limits
from rulecast.base.english import series
from rulecast.base.figures import decimal, percent
from rulecast.base.names import spoken, titled
from rulecast.engine.exact.odds import Chosen
from rulecast.fight.tally import FightOdds
from rulecast.render.distributions import is_numbers, typical
from rulecast.render.narration import side_name
from rulecast.words.advice import option_in_words, tactic_in_words

_ALWAYS = 0.995  # a share that would print as 100%


def _wins(side: Sequence[str]) -> str:
    return "win" if side[1:] else "wins"


def first_side_wins(odds: FightOdds, name: str) -> str:
    fights = {0: "", 1: " the fight", 2: " both fights"}.get(len(odds.stages), f" all {len(odds.stages)} fights")
    return f"{name} {_wins(odds.sides[0])}{fights}"


def _both_play_well(odds: FightOdds) -> bool:
    return any(one.by not in (None, *odds.sides[odds.best_side]) for one in odds.choices)


def sentence(odds: FightOdds) -> str:
    """How often the first side wins, and how it is then left in what puts a fighter out."""
    first, chance = odds.sides[0], percent(odds.wins[0], 1, cut_off=odds.cut_off)
    said = f"{first_side_wins(odds, titled(odds.groups[0] or '') or side_name(first))} {chance} of the time"
    if odds.trials:
        said += f" (±{percent(odds.margins[0], 1)})"
    if odds.advice and odds.advice.tried is not None:
        said += f" {'against' if odds.best_side else 'by'} the best play that was found"
    elif odds.usual and not _both_play_well(odds):
        said += " against good play" if odds.best_side else " by playing well"
    elif odds.usual:
        said += " when both sides play well"
    left = [odds.left[who] for who in first if who in odds.left]
    if not left or not first[1:]:
        fields = [(name, one) for survivor in left for name, one in survivor.fields.items() if name in odds.vital]
        told = [
            f"{odds.labels[name]} {typical(one)}" for name, one in fields if name in odds.labels and is_numbers(one)
        ]
        return f"{said}, and is then left with {series(told)}." if told else f"{said}."
    standing = decimal(round(sum(one.standing for one in left), 1))
    return f"{said}, and {standing} of the {len(first)} are then still standing, on average."


def choice_name(step: str, by: str | None) -> str:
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
    by_both, wins = _both_play_well(odds), f"{side_name(odds.sides[side])} {_wins(odds.sides[side])}"
    how = "played well by both sides" if by_both else "played well"
    if advice and advice.tried == 0:
        yield "No choice came up in the fights that were watched. The step `choose` offers options."
        return
    if advice and advice.tried:
        how = f"by the best of {advice.tried} simple rules that were sampled"
    yield f"{wins} {usual} of {'chains' if odds.stages else 'fights'} played as usual, and {best} {how}."
    if not advice:
        return
    yield from (f"Opening for {choice_name(one.step, one.by)}: {_opening(one, people)}." for one in advice.opening)
    for tactic in advice.tactics:
        yield f"Rule for {choice_name(tactic.name, tactic.by)}: {tactic_in_words(tactic, people)}."
    if advice.tried is not None:
        found = "" if advice.tactics else "None clearly beats usual play. "
        yield f"{found}Best play itself was not solved, and may win more."
    elif advice.tactics:
        rules = "that rule" if len(advice.tactics) == 1 else "those rules"
        yield f"By {rules}, {wins} {percent(advice.wins)}{' against best play' if by_both else ''}."
    else:
        yield "No short rule was found that beats usual play."


def stages(odds: FightOdds) -> list[list[str]]:
    """Each fight of a chain, under a row of headings."""
    rows = [["Against", "Reached", "Then won", "Rounds"]]
    for one in odds.stages:
        figures = [percent(one.wins[0]), decimal(one.rounds)] if one.reached else ["", ""]
        rows.append([" and ".join(map(side_name, one.sides[1:])), percent(one.reached), *figures])
    return rows


def rounds(odds: FightOdds) -> tuple[str, dict[int, float], str]:
    """A title, each length's chance, and the mean. A fight with no end would swamp the rest, so it is left out."""
    if odds.limit is not None or limits.ROUNDS not in odds.lengths:
        return "Rounds", odds.lengths, mean_in_words(odds.rounds, odds.rounds_margin if odds.trials else None)
    ended = {length: chance for length, chance in odds.lengths.items() if length < limits.ROUNDS}
    total = sum(ended.values())
    shares = {length: chance / total for length, chance in ended.items()}
    return "Rounds of the fights that end", shares, mean_in_words(sum(n * share for n, share in shares.items()), None)


def mean_in_words(mean: float, margin: float | None) -> str:
    return f"mean {decimal(mean)}" + ("" if margin is None else f" ± {decimal(margin)}")


def _amounts(chances: Mapping[Any, float]) -> str:
    """A map of numbers, such as spell slots, has a mean for each key."""
    if not all(isinstance(value, Mapping) and is_numbers(dict.fromkeys(value.values(), 0.0)) for value in chances):
        return typical(chances)
    keys = dict.fromkeys(key for value in chances for key in value)
    means = {key: sum(value.get(key, 0) * chance for value, chance in chances.items()) for key in keys}
    told = ", ".join(f"{option_in_words(key)}: {decimal(round(mean, 2))}" for key, mean in means.items())
    return f"({told}) on average"


def _left_with(odds: FightOdds, who: str, verbose: bool) -> str:
    """How a winner is left: first in what puts a fighter out, and then in all else that changed."""
    if who not in odds.left:
        return "no win was seen" if odds.trials or odds.cut_off else "never wins"
    standing, fields = odds.left[who]
    names = sorted((one for one in fields if verbose or one in odds.labels), key=lambda one: one not in odds.vital)
    told = [f"{odds.labels.get(name, spoken(name))} {_amounts(fields[name])}" for name in names]
    return ", ".join([f"standing {percent(standing, 0)}", *told] if standing < 1 else told) or "no change was seen"


def falls(odds: FightOdds) -> dict[str, float]:
    """A chain follows its first side only."""
    return {who: odds.falls[who] for who in odds.sides[0]} if odds.stages else odds.falls


def costs(odds: FightOdds, *, verbose: bool = False) -> list[list[str]]:
    """How often each falls and how they are left, under a row of headings."""
    figures = {"Falls": odds.falls}
    if any(percent(odds.falls[who]) != percent(odds.lost[who]) for who in odds.falls):
        figures["Ends down or out"] = odds.lost
    fallen = ", standing or not" if any(one.standing < 1 for one in odds.left.values()) else ""
    rows = [["Fighter", *figures, f"After a win{fallen}"]]
    for who in falls(odds):
        chances = [percent(one[who], cut_off=odds.cut_off) for one in figures.values()]
        rows.append([titled(who), *chances, _left_with(odds, who, verbose)])
    return rows


def left_out(odds: FightOdds, *, verbose: bool = False) -> Iterator[str]:
    """What is not said of how the winners are left."""
    hidden = dict.fromkeys(name for one in odds.left.values() for name in one.fields if name not in odds.labels)
    if hidden and not verbose:
        yield f"{series([*map(spoken, hidden)])}, which the rules mark as hidden (-v shows all)"
    if odds.left and odds.unfollowed:
        names = series([odds.labels.get(name, spoken(name)) for name in odds.unfollowed])
        yield f"{names}, which exact odds did not need to follow (--trials shows all)"
