"""An author's `about`: its `{formulas}` filled in, and whether a house rule has outdated it."""

import re
from collections.abc import Iterable

from rulecast.base.names import fold, shortened
from rulecast.base.problems import Place, Problems, RulesError, Source
from rulecast.engine.scene.given import scalar
from rulecast.engine.scene.sheet_formulas import evaluate
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.scope import Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import Field, FormulaRule, Program
from rulecast.language.model.sheets import Scene
from rulecast.language.model.typed import Code
from rulecast.language.model.values import Map, Mark, Marks, Value
from rulecast.phrasing.formulas import on_one_line
from rulecast.phrasing.phrase import Marked, Phrase, Reference, joined, phrase
from rulecast.phrasing.vocabulary import value_in_words
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence

BRACED = re.compile(r"\{([^{}]+)\}")
_WHAT_FITS = "name a constant, a table, or a value in a catalog, as `catalog.entry.field`"


def held_value(program: Program, value: Value, field: Field | None = None) -> Phrase:
    """What a field or a cell holds. A formula is written out, all but its last rounding."""
    if value and field and t.innermost(field.type) is program.effect_type and not isinstance(value, Map):
        effects = (program.effects.find(one) for one in (value if isinstance(value, tuple) else [value]))
        return joined((Reference(one.label, one) for one in effects if one), ", ")
    if not isinstance(value, FormulaRule):
        return value_in_words(value)
    return on_one_line(value.body._replace(root=typed.unconverted(value.body.root)), program.rounding)


def _checked(program: Program, text: str) -> tuple[Code, Problems]:
    problems = Problems()
    with t.flows_kept_apart():
        return Formulas(program, problems).code(scalar(text), Scope(), None), problems


def note_slips(program: Program, node: Node, problems: Problems) -> None:
    """Braces that nearly name a figure print as they stand, which is seldom what was meant."""
    for part in node.items if isinstance(node, Sequence) else ():
        note_slips(program, part, problems)
    for key, part in node if isinstance(node, Mapping) else ():
        if fold(key.text) != "about" or not isinstance(part, Scalar):
            note_slips(program, part, problems)
            continue
        for found in BRACED.finditer(part.text):
            is_a_path = re.fullmatch(r"[^\W\d]\w+(\.\w+)+", found[1])
            if slip := next((one for one in _checked(program, found[1])[1].sorted() if one.meant or is_a_path), None):
                message = f"`{shortened(found[0])}` is no figure of the rules, so it is printed as it stands"
                hint = slip.hint if slip.meant else _WHAT_FITS
                problems.note(part.place_of(*found.span()), "unknown-name", message, hint)


def _figure(program: Program, text: str) -> Phrase | None:
    code, problems = _checked(program, text)
    parts = typed.walk(code.root)
    named = (isinstance(one.type, t.RuleType) or isinstance(one, typed.ConstantRead | typed.Member) for one in parts)
    if problems.errors or not any(named):
        return None
    try:
        value, marks = evaluate(Scene(program), FormulaRule(text, code.scalar, (), code.root.type, body=code))
    except RulesError:
        return None
    is_named = isinstance(code.root, typed.Literal)
    return (value_in_words(value) if is_named else held_value(program, value)) + Marked(marks)


def filled_in(program: Program, about: str | None) -> Phrase:
    """Braces that hold anything but a figure of the rules are plain text."""
    pieces = BRACED.split(about or "")
    return phrase(*((_figure(program, one) or f"{{{one}}}") if at % 2 else one for at, one in enumerate(pieces)))


def from_house_rule(*places: Place | None) -> Marks:
    written = (one for one in places if one and one.source.is_house_rule)
    return tuple(Mark("house rule", "", "", one.source.name, one.line) for one in written)


def house_rules_in(node: Node | None) -> Marks:
    """For each value in it that a house rule wrote."""
    if isinstance(node, Mapping):
        return tuple(mark for _, inner in node for mark in house_rules_in(inner))
    return from_house_rule(node.place if node is not None else None)


def marks_beneath(codes: Iterable[Code]) -> Marks:
    """Those of the constants and the named formulas that these rest on, however far down."""
    marks: list[Mark] = []
    waiting, seen = list(codes), set[FormulaRule]()
    while waiting:
        for expr in typed.walk(waiting.pop().root):
            if isinstance(expr, typed.ConstantRead):
                marks += expr.constant.notes.marks
            elif isinstance(expr, typed.Literal) and isinstance(expr.value, FormulaRule) and expr.value not in seen:
                seen.add(expr.value)
                marks += expr.value.notes.marks
                waiting.append(expr.value.body)
    return tuple(marks)


def is_outdated(words: Phrase, written_in: Source, marks: Marks) -> bool:
    """Whether a later file changed what the words tell, other than a figure that is filled into them."""
    known = {source.name for source in (written_in, *written_in.extends)}
    in_the_words = {mark for span in words if isinstance(span, Marked) for mark in span.marks}
    return any(mark.kind == "house rule" and mark.file not in known and mark not in in_the_words for mark in marks)
