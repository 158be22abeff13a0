"""The words for operations, dice and values, which rules, traces and cards all share."""

import re
from collections.abc import Iterable, Sequence

from rulecast.base.english import is_adjectival, ordinal
from rulecast.base.names import spoken, titled
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import AT_MOST_DICE, NEGATED, OF_SYMBOL, Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import ActionRule, FormulaRule, Table
from rulecast.language.model.values import Value
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.phrasing.phrase import Level, Phrase, Reference, Words, joined, listing, phrase, say

OPPOSITES: dict[Op, str] = {Op.IN: "not in", **NEGATED}
SHOWING = {"==": "{}", "!=": "anything but {}", "<": "under {}", "<=": "{} or less", ">": "over {}", ">=": "{} or more"}
SHOWING |= {"in": "{}", "not in": "anything but {}"}
ROUNDED = {"down": "rounded down", "up": "rounded up", "nearest": "rounded to the nearest"}
_LEVELS = dict.fromkeys((Op.ADD, Op.SUBTRACT, Op.JOIN, Op.DIFFERENCE, Op.RANGE, Op.WITHOUT, Op.DISCARD), Level.SUM)
_LEVELS |= dict.fromkeys((Op.MULTIPLY, Op.DIVIDE, Op.NEGATE), Level.PRODUCT)
_LEVELS |= dict.fromkeys((Op.ITEM, Op.SIDE, Op.SIZE, Op.POOL_SIZE), Level.PHRASE)
_VERBS = {"is": "is not", "has": "does not have", "can": "cannot", "may": "may not", "needs": "does not need"}
_DICE_RULES = {
    "kh": "keeping the highest {}",
    "kl": "keeping the lowest {}",
    "dh": "dropping the highest {}",
    "dl": "dropping the lowest {}",
    "!": "rolling one more die for each top face",
    "!!": "rolling again and adding on each top face",
    "e": "rolling one more die for each {}",
    "r": "rerolling {} every time",
    "ro": "rerolling {} once",
}


def operation_in_words(operator: Op, operands: Sequence[Phrase], rounding: str = "down") -> Phrase:
    """One that has no case here reads as its definition says."""
    nouns = [one.within(Level.PHRASE) for one in operands]
    figures = [one for one in operands if re.fullmatch(r"[-−]?[\d.]+", str(one))]
    match operator, operands:
        case Op.TO_INT, [number]:
            return say("{}, {}", number.within(Level.SUM), ROUNDED[rounding], level=Level.OR)
        case Op.MIN | Op.MAX, [first, second] if len(figures) == 1:
            number, way = second if first in figures else first, "above" if operator is Op.MIN else "below"
            return say("{}, and never {} {}", number.within(Level.OR), way, *figures, level=Level.LOOSE)
        case Op.MIN | Op.MAX, [_, _]:
            return say("the {} of {} and {}", "lower" if operator is Op.MIN else "higher", *nouns, level=Level.TEST)
        case Op.HIGHEST | Op.LOWEST, [_, how_many] if str(how_many) == "1":
            return say("the {} of {}", str(operator), nouns[0], level=Level.TEST)
        case Op.POSITION, [_, place] if str(place).isdigit():
            return say("the {} of {}", ordinal(int(str(place))), nouns[0], level=Level.PHRASE)
        case Op.LIST, _:
            return listing(nouns or ["nothing"], level=Level.PHRASE)
        case Op.MAP, _:
            pairs = zip(nouns[::2], nouns[1::2], strict=True)
            return joined((say("for {}, {}", *pair) for pair in pairs), "; ", Level.LOOSE)
        case Op.DRAW, [_, *count]:
            return say("cards from {}, as many as {}" if count else "a card from {}", *nouns, level=Level.TEST)
    words = DEFINITIONS[operator].words
    level = _LEVELS.get(operator, Level.WORD if "{" not in words else Level.TEST)
    if words.startswith("{0}, "):
        level, nouns[0] = Level.OR, operands[0].within(Level.SUM)
    elif operator in OPPOSITES:
        nouns = [one.within(Level.SUM) for one in operands]
    elif level in (Level.SUM, Level.PRODUCT):
        nouns = [one.within(Level(level + 1) if at else level) for at, one in enumerate(operands)]
    return say(words, *nouns, all=listing(nouns), level=level)


def summed(addends: Sequence[tuple[str, Phrase]]) -> Phrase:
    """Each has its sign, which goes unsaid for a first `+`."""
    said: list[Words] = []
    for sign, words in addends:
        before = f" {sign} " if said else sign.strip("+")
        said += [before, words.within(Level.SUM if sign == "+" else Level.PRODUCT)]
    return Phrase(tuple(said), Level.SUM)


def die_named(faces: int | Sequence[int]) -> str:
    """One with so many sides, or one of the two lists of faces that have a name."""
    return f"d{faces}" if isinstance(faces, int) else "d66" if len(faces) > 3 else "dF"


def with_dice_rules(dice: Phrase, rules: Iterable[tuple[str, str, Words]]) -> Phrase:
    """Each rule is its kind, its comparison and its amount."""
    said = [say(_DICE_RULES[kind], say(SHOWING[sign or "=="], amount or "1")) for kind, sign, amount in rules]
    return say("{}, {}", dice, listing(said), level=Level.OR) if said else dice


def those_showing(tests: Sequence[tuple[str, Words]]) -> tuple[Phrase, Phrase]:
    """What a die must show to pass a test, and any limit on how many are taken."""
    words = dict(tests)
    showing = listing([say(SHOWING[sign], one) for sign, one in tests if sign in SHOWING])
    showing += " " + str(words[OF_SYMBOL]).strip("“”") if OF_SYMBOL in words else ""
    return showing, say(" (at most {}, the lowest first)", words[AT_MOST_DICE]) if AT_MOST_DICE in words else phrase()


def flag_clause(subject: Words, label: str, *, holds: bool, now: bool = False) -> Phrase:
    """That a yes-or-no value holds. Where its name gives no hint of its grammar, one "counts as" it."""
    verb, _, rest = label.partition(" ")
    if verb in _VERBS and rest:
        return say("{} {}{} {}", subject, "now " if now else "", verb if holds else _VERBS[verb], rest)
    if is_adjectival(label) and subject != "it":
        return effect_clause(subject, label, holds=holds, now=now)
    counts = (("does not count", "counts"), ("no longer counts", "now counts"))[now][holds]
    return say("{} {} as “{}”", subject, counts, label)


def effect_clause(subject: Words, effect: str | Reference, *, holds: bool, now: bool = False) -> Phrase:
    """One is poisoned, but has rage."""
    if is_adjectival(str(phrase(effect))):
        return say("{} is {}{}", subject, (("not ", ""), ("no longer ", "now "))[now][holds], effect)
    return say("{} {} {}", subject, (("does not have", "has"), ("no longer has", "now has"))[now][holds], effect)


def labels_of(action: ActionRule) -> dict[str, str]:
    """What its inputs and results are called, by key."""
    return {field.key: field.label for field in (*action.inputs.values(), *action.results.values())}


def title_of(thing: ActionRule | Table) -> str:
    return thing.title if isinstance(thing, Table) else titled(thing.name)


def value_in_words(value: Value) -> Phrase:
    """A rule that is held as a value is mentioned by its title."""
    if isinstance(value, ActionRule | Table):
        return phrase(Reference(title_of(value), value))
    if isinstance(value, FormulaRule):
        return phrase(Reference(value.notes.called(value.name), value))
    return phrase(in_words(value))


def whole_catalog(expr: typed.Literal) -> Phrase | None:
    if isinstance(expr.type, t.ListType) and isinstance(catalog := expr.type.item, t.Catalog):
        return say("all {}", Reference(spoken(catalog.name), catalog))
    return None
