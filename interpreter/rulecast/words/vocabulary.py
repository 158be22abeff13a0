"""The words for operations and tests, which traces and the rulebook share."""

from collections.abc import Sequence

from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import AT_MOST_DICE, NEGATED, OF_SYMBOL, Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import ActionRule, FormulaRule, Table
from rulecast.language.model.values import Value
from rulecast.language.semantics.definitions import DEFINITIONS
from rulecast.words.phrase import Level, Phrase, Reference, Words, listing, phrase, say

OPPOSITES: dict[Op, str] = {Op.IN: "not in", **NEGATED}
SHOWING = {"==": "{}", "!=": "anything but {}", "<": "under {}", "<=": "{} or less", ">": "over {}", ">=": "{} or more"}
SHOWING |= {"in": "{}", "not in": "anything but {}"}
ROUNDED = {"down": "rounded down", "up": "rounded up", "nearest": "rounded to the nearest"}
_LEVELS = dict.fromkeys((Op.ADD, Op.SUBTRACT, Op.JOIN, Op.DIFFERENCE, Op.RANGE, Op.WITHOUT, Op.DISCARD), Level.SUM)
_LEVELS |= dict.fromkeys((Op.MULTIPLY, Op.DIVIDE, Op.NEGATE), Level.PRODUCT)
_LEVELS |= dict.fromkeys((Op.ITEM, Op.SIDE, Op.SIZE, Op.POOL_SIZE), Level.PHRASE)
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


def dice_rules_in_words(dice: Words, rules: Sequence[tuple[str, str, Words]]) -> Phrase:
    """Each rule is its kind, its comparison and its amount."""
    said = [say(_DICE_RULES[kind], say(SHOWING[sign or "=="], amount or "1")) for kind, sign, amount in rules]
    return say("{}, {}", dice, listing(said), level=Level.OR)


def with_dice_rules(dice: Phrase, roll: typed.DiceRoll, amounts: Sequence[Words]) -> Phrase:
    rules = [(rule.kind, rule.comparison, amount) for rule, amount in zip(roll.rules, amounts, strict=True)]
    return dice_rules_in_words(dice, rules) if rules else dice


def level_of(operator: Op) -> Level:
    words = DEFINITIONS[operator].words
    usual = Level.WORD if "{" not in words else Level.OR if words.startswith("{0}, ") else Level.TEST
    return _LEVELS.get(operator, usual)


def as_declared(operator: Op, operands: Sequence[Words]) -> Phrase:
    """An operation in the words of its definition."""
    return say(DEFINITIONS[operator].words, *operands, all=listing(operands), level=level_of(operator))


def those_showing(tests: Sequence[tuple[str, Words]]) -> tuple[Phrase, Phrase]:
    """What a die must show to pass a test, and any limit on how many are taken."""
    words = dict(tests)
    showing = listing([say(SHOWING[sign], one) for sign, one in tests if sign in SHOWING])
    showing += " " + str(words[OF_SYMBOL]).strip("“”") if OF_SYMBOL in words else ""
    return showing, say(" (at most {}, the lowest first)", words[AT_MOST_DICE]) if AT_MOST_DICE in words else phrase()


def title_of(thing: ActionRule | Table) -> str:
    return thing.title if isinstance(thing, Table) else spoken(thing.name[:1].upper() + thing.name[1:])


def value_in_words(value: Value) -> Phrase:
    """A rule that is held as a value is mentioned by its title."""
    if isinstance(value, ActionRule | Table):
        return phrase(Reference(title_of(value), value))
    return phrase(
        Reference(value.notes.called(value.name), value) if isinstance(value, FormulaRule) else in_words(value)
    )


def whole_catalog(expr: typed.Literal) -> Phrase | None:
    if isinstance(expr.type, t.ListType) and isinstance(catalog := expr.type.item, t.Catalog):
        return say("all {}", Reference(spoken(catalog.name), catalog))
    return None
