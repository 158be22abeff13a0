"""What an editor shows beside the pointer, in Markdown."""

from collections.abc import Iterable, Iterator
from typing import assert_never

from rulecast.base.figures import decimal, percent
from rulecast.editor.hover import DiceOdds, Meaning, Remark, RowChance, Usage
from rulecast.language.model.printers import in_words
from rulecast.render.figures import bars, is_numbers
from rulecast.render.markdown import escaped

_MOST_BARS, _WIDEST_BAR = 12, 20


def as_markdown(remarks: Iterable[Remark]) -> str:
    return "\n\n".join(paragraph for remark in remarks for paragraph in _paragraphs(remark))


def _paragraphs(remark: Remark) -> Iterator[str]:
    match remark:
        case Meaning(name, kind):
            yield f"**{escaped(name)}**: {escaped(kind)}"
        case Usage(usage):
            yield f"`{usage}`"
        case RowChance(roll, chance):
            yield f"This row comes up **{percent(chance, 1)}** of the time on a plain {escaped(roll)}."
        case DiceOdds():
            yield from _odds(remark)
        case str():
            yield escaped(remark)
        case _:
            assert_never(remark)


def _odds(odds: DiceOdds) -> Iterator[str]:
    written, chances = escaped(odds.written), odds.chances
    whose = " for a default character" if odds.reads_a_character else ""
    if not is_numbers(chances):
        yield f"{written} holds **{percent(chances[True], 1)}** of the time{whose}."
        return
    found = bars(chances, _MOST_BARS)
    tallest, widest = max(one.chance for one in found), max(len(one.label) for one in found)
    chart = (
        f"{one.label:>{widest}} {percent(one.chance, 1):>6} {'█' * round(_WIDEST_BAR * one.chance / tallest)}"
        for one in found
    )
    span = f"{in_words(min(chances))} {'or more' if chances.cut_off else f'to {in_words(max(chances))}'}"
    yield f"{written} is **{span}**, mean **{decimal(chances.mean or 0)}**{whose}."
    yield "```text\n" + "\n".join(chart) + "\n```"
