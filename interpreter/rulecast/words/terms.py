"""The outlines of what has a name in the rules: a formula, a constant, a field that is worked out, an effect."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rulecast.base.names import fold, spoken, titled
from rulecast.language.model import types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Constant, Effect, Field, FormulaRule, Program
from rulecast.language.model.values import Entry, Map, Marks
from rulecast.phrasing.formulas import Prose
from rulecast.phrasing.phrase import Phrase, joined, phrase, say, sentence
from rulecast.phrasing.vocabulary import labels_of, title_of, value_in_words
from rulecast.words.notes import filled_in, from_house_rule, is_outdated, marks_beneath
from rulecast.words.outline import NOTHING_HAPPENS, Item, Outliner, reads

_PLACES = {"before": "before", "after": "after", "instead": "in place of"}
_LASTS = {"0": "for the rest of this {1}", "1": "until the {3} of the next {1}{2}"}


def _about(program: Program, section: str, thing: FormulaRule | Field | Effect, marks: Marks) -> Phrase:
    """The author's words, unless a house rule among these marks has outdated them."""
    written = program.tree.mapping(section).mapping(fold(thing.name)).get("about")
    words = sentence(filled_in(program, thing.notes.about))
    return phrase() if written and is_outdated(words, written.source, marks) else words


def constant_outline(program: Program, constant: Constant) -> Item:
    value, said = constant.value, say("it is {}", value_in_words(constant.value))
    if isinstance(value, Map) and not isinstance(value, Entry):
        said = phrase("; ".join(f"{in_words(key)}: {in_words(one)}" for key, one in value.values.items()))
    elif isinstance(value, bool):
        said = phrase(f"this rule is {'' if value else 'not '}in force")
    title, words = titled(constant.notes.called(constant.name)), sentence(filled_in(program, constant.notes.about))
    return Item((sentence(said),), title=title, words=words, marks=constant.notes.marks)


def term_outline(program: Program, term: FormulaRule | Field) -> Item:
    formula, section = (term.derived, "sheet") if isinstance(term, Field) else (term, "formulas")
    assert formula
    name, marks = term.notes.called(term.name), term.notes.marks + from_house_rule(formula.scalar.place)
    words = _about(program, section, term, marks + marks_beneath([formula.body]))
    prose = Prose(program.rounding, {one.key: one.label for one in formula.takes if one.key != "self"})
    said, body = reads(prose, None if term.notes.about else formula.reads), prose.open(formula.body)
    if formula.returns is t.BOOL:
        said += (say("that is so if {}", prose.test(body)),)
    else:
        said += prose.stating("it", "is", body, name)
    return Item(prose.rule(*said), title=titled(name), words=words, marks=marks, used=tuple(prose.inliner.used))


def effect_outline(outliner: Outliner, effect: Effect) -> Item:
    """How long it lasts, what it adds, and the steps that it brings."""
    program, prose = outliner.program, Prose(outliner.program.rounding)
    said = [_lasting(prose, effect, effect.lasts)] if effect.lasts else []
    if effect.when:
        said.append(say("it is borne whenever {}", prose.test(prose.open(effect.when.body))))
    if effect.holds:
        said.append(say("it ends as soon as {}", prose.test(prose.open(effect.holds.body), holds=False)))
    fields = program.sheet.fields
    adds = {fields[name]: _adding(prose, fields[name], formula) for name, formula in effect.adds.items()}
    formulas = list(filter(None, (effect.lasts, effect.when, effect.holds, *effect.adds.values())))
    marks = effect.notes.marks + from_house_rule(effect.place, *(one.scalar.place for one in formulas))
    rule = prose.rule(*said, *adds.values())
    item = Item(rule, tuple(_steps(outliner, effect)), title=titled(effect.label), marks=marks)
    words = _about(program, "effects", effect, (*item.unworded_marks(), *marks_beneath(one.body for one in formulas)))
    # The figures are never folded away, unless the words have some; nor is the time, unless they speak of one.
    figures = [one for field, one in adds.items() if not field.notes.hidden and not re.search(r"\d", str(words))]
    if effect.lasts and not re.search(r"(?i)\b(until|for|next|rest)\b", str(words)):
        figures.append(said[0])
    return replace(item, words=words and joined([words, *map(sentence, figures)], " "))


def _lasting(prose: Prose, effect: Effect, lasts: FormulaRule) -> Phrase:
    ticks = prose.value(prose.open(lasts.body))
    unit, whose = ("round", "") if effect.ticks == "after_round" else ("turn", f" of the {effect.ticks_on}")
    form = _LASTS.get(str(ticks), "for {0} more {1}s{2}, until the {3} of the last")
    return say(f"it lasts {form}", ticks, unit, whose, "start" if effect.ticks == "before_turn" else "end")


def _adding(prose: Prose, field: Field, formula: FormulaRule) -> Phrase:
    amount = prose.open(formula.body)
    if amount.operator is Op.NEGATE:
        return say("take {} off the bearer’s {}", prose.value(amount.parts[0]), field.label)
    if re.fullmatch(r"-[\d./]+", str(words := prose.value(amount))):
        return say("take {} off the bearer’s {}", str(words)[1:], field.label)
    return say("add {} to the bearer’s {}", words, field.label)


def _steps(outliner: Outliner, effect: Effect) -> Iterator[Item]:
    for end, action in (("start", effect.before_turn), ("end", effect.after_turn)):
        if action:
            yield Item((phrase(f"At the {end} of the bearer’s turn:"),), outliner.action(action))
    for patch in effect.patches:
        action = outliner.program.actions.find(patch.action)
        assert action
        label = next((one.notes.label for one in action.all_steps() if one.name == patch.step), None)
        where = f"{_PLACES[patch.kind]} “{titled(label or patch.step)}”"
        where = f"at its {patch.step}" if patch.step in ("start", "end") else where
        which = value_in_words(action) if outliner.shows(action) else title_of(action)
        opening = say("When the bearer is the {} in {}, {}:", spoken(patch.role), which, where)
        yield Item((opening,), outliner.block(patch.steps, dict(labels_of(action))) or NOTHING_HAPPENS)
