"""An effect as an outline: how long it lasts, what it adds, and the steps that it brings."""

import re

from rulecast.base.names import fold, spoken, titled
from rulecast.language.model import typed
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Effect, EffectPatch, Field, FormulaRule
from rulecast.words.formulas import Prose
from rulecast.words.inlining import Part
from rulecast.words.notes import filled, from_house_rule, is_outdated, marks_beneath
from rulecast.words.outline import Item, Outliner, scope_of, unworded_marks
from rulecast.words.phrase import Phrase, joined, phrase, say, sentence
from rulecast.words.vocabulary import title_of, value_in_words

_PLACES = {"before": "before", "after": "after", "instead": "in place of"}


def _patch(outliner: Outliner, patch: EffectPatch) -> Item:
    action = outliner.program.actions.find(patch.action)
    assert action
    step = next((one for one in action.all_steps() if one.name == patch.step), None)
    name = titled(step.notes.label if step and step.notes.label else patch.step)
    where = f"at its {patch.step}" if patch.step in ("start", "end") else f"{_PLACES[patch.kind]} “{name}”"
    which = value_in_words(action) if outliner.shows(action) else title_of(action)
    opening = say("When the bearer is the {} in {}, {}:", spoken(patch.role), which, where)
    return Item((opening,), outliner.block(patch.steps, scope_of(action)) or (Item((phrase("Nothing happens."),)),))


def effect_steps(outliner: Outliner, effect: Effect) -> tuple[Item, ...]:
    turns = (("start", effect.before_turn), ("end", effect.after_turn))
    items = [Item((phrase(f"At the {end} of the bearer’s turn:"),), outliner.action(one)) for end, one in turns if one]
    return (*items, *(_patch(outliner, one) for one in effect.patches))


def _adding(prose: Prose, field: Field, amount: Part) -> Phrase:
    match (amount := prose.opened(amount)).expr:
        case typed.Operation(operator=Op.NEGATE, operands=(less,)):
            return say("take {} off the bearer’s {}", prose.value(amount.at(less)), field.label)
        case typed.Literal(value=number) if number < 0:
            return say("take {} off the bearer’s {}", in_words(-number), field.label)
    return say("add {} to the bearer’s {}", prose.value(amount), field.label)


def effect_outline(outliner: Outliner, effect: Effect) -> Item:
    prose, said = outliner.prose(), list[Phrase]()

    def body(formula: FormulaRule) -> Part:
        return Part.whole(formula.body, {})

    if effect.lasts:
        ticks, unit = prose.value(body(effect.lasts)), "round" if effect.ticks == "after_round" else "turn"
        whose = "" if unit == "round" else f" of the {effect.ticks_on}"
        end = "start" if effect.ticks == "before_turn" else "end"
        short = {"0": "for the rest of this {1}", "1": "until the {3} of the next {1}{2}"}
        longer = "for {0} more {1}s{2}, until the {3} of the last"
        said.append(say("it lasts " + short.get(str(ticks), longer), ticks, unit, whose, end))
    said += [say("it is borne whenever {}", prose.test(body(effect.when)))] if effect.when else []
    said += [say("it ends as soon as {}", prose.test(body(effect.holds), holds=False))] if effect.holds else []
    fields = outliner.program.sheet.fields
    adds = {fields[name]: _adding(prose, fields[name], body(formula)) for name, formula in effect.adds.items()}
    formulas = list(filter(None, (effect.lasts, effect.when, effect.holds, *effect.adds.values())))
    marks = effect.notes.marks + from_house_rule(effect.place)
    marks += tuple(mark for one in formulas for mark in from_house_rule(one.scalar.place))
    item = Item(
        prose.rule(*said, *adds.values()), effect_steps(outliner, effect), title=titled(effect.label), marks=marks
    )
    about = outliner.program.tree.mapping("effects").mapping(fold(effect.name)).get("about")
    words = sentence(filled(outliner.program, effect.notes.about))
    if about and is_outdated(
        words, about.source, (*unworded_marks(item), *marks_beneath(one.body for one in formulas))
    ):
        return item
    # The figures are never folded away, unless the words have some; nor is the time, unless they speak of one.
    figures = [
        sentence(one) for field, one in adds.items() if not field.notes.hidden and not re.search(r"\d", str(words))
    ]
    figures += (
        [sentence(said[0])] if effect.lasts and not re.search(r"(?i)\b(until|for|next|rest)\b", str(words)) else []
    )
    words = joined([words, *figures], " ") if words else words
    return Item(item.rule, item.inside, title=item.title, words=words, marks=marks)
