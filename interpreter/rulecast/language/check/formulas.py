"""From the scalar that holds a formula or a template to checked code."""

from collections.abc import Callable

from rulecast.base import limits
from rulecast.base.problems import Problems
from rulecast.language.check.checker import Checker
from rulecast.language.check.context import Context
from rulecast.language.check.expressions import checker_for
from rulecast.language.check.literals import Literals
from rulecast.language.check.notes import assumption
from rulecast.language.check.scope import FormulaSetting, Scope, formula_scope, watched
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import FormulaRule, Program
from rulecast.language.model.typed import Code, Expr, Literal, Operation
from rulecast.source.compound import Compound
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence, formula_scalar
from rulecast.source.parse.parser import BadFormula, parse, parse_template
from rulecast.source.parse.syntax import Syntax
from rulecast.source.quoting import with_quoted

Check = Callable[[Checker, Syntax], Expr]


class Formulas(Context):
    def __init__(self, program: Program, problems: Problems) -> None:
        super().__init__(program, problems)
        self.narrated: list[Code] = []  # which may roll no dice

    def code(self, node: Node, scope: Scope, wanted: t.Type | None) -> Code:
        """A formula of the `wanted` type, or of any."""
        return self.custom(node, scope, _expecting(wanted), wanted)

    def optional(self, node: Mapping, key: str, scope: Scope, wanted: t.Type) -> Code | None:
        return self.code(node.pairs[key][1], scope, wanted) if key in node else None

    def question(self, node: Node, scope: Scope, wanted: t.Type | None = None) -> Code:
        """One that is asked of a loaded ruleset, which must not change. Dice are their sum."""
        with t.flows_kept_apart() as flows:
            code = self.custom(node, scope, lambda c, syntax: c.summed(_expecting(wanted)(c, syntax)))
        return code._replace(flows=tuple(flows))

    def custom(self, node: Node, scope: Scope, check: Check, wanted: t.Type | None = None) -> Code:
        if (scalar := formula_scalar(node)) is None:
            if isinstance(node, Sequence):
                self.error(node, "structure", "a formula is wanted here", "write a list on one line: `[a, b]`")
            return typed.unchecked(Scalar.at(node, ""))
        found = Problems()
        root = self._checked(scalar, scope, check, found)
        if found.errors and _meant_as_text(scalar, wanted, found):
            text = f'"{scalar.text}"'
            mended = with_quoted(scalar, scalar, text).strip() if scalar.style in "'\"" else text
            message = "this is read as a formula, not as text"
            if scalar.quoted:
                message = "YAML's quotes are not a formula's quotes"
            self.error(scalar, "yaml-punctuation", message, f"put text in two pairs of quotes:\n  {mended}")
        elif found.errors:
            self.problems.add(*found.sorted())
        return Code(scalar, root, assumption(node, scalar.text))

    def template(self, node: Node, scope: Scope) -> Code:
        scalar = formula_scalar(node) or Scalar.at(node, "")
        return Code(scalar, self._checked(scalar, scope, None, self.problems), assumption(node, scalar.text))

    def narration(self, node: Node, scope: Scope) -> Code:
        self.narrated.append(code := self.template(node, scope))
        return code

    def _checked(self, scalar: Scalar, scope: Scope, check: Check | None, problems: Problems) -> Expr:
        """Without a `check`, it is a template."""
        if (watch := watched.get()) and scalar.source.path == watch[0]:
            watch[1].append(FormulaSetting(scalar, Scope(scope), check))
        c = checker_for(self.program, problems, scope, scalar)
        try:
            if check:
                return check(c, parse(scalar.text))
            pieces = (
                Literal(0, 0, t.TEXT, part, implied=True) if isinstance(part, str) else c.summed(c.infer(part))
                for part in parse_template(scalar.text)
            )
            return Operation(0, len(scalar.text), t.TEXT, Op.TEMPLATE, tuple(pieces))
        except BadFormula as error:
            problems.error(scalar.place_of(error.start, error.end), error.code, error.message, error.hint)
        except RecursionError:
            message = f"this formula is past the limit of {limits.FORMULA_DEPTH} operations inside one another"
            problems.error(scalar.place, "limit", message, "split it up with `let` or named formulas")
        return typed.unchecked(scalar).root

    def finish(self, formula: FormulaRule) -> None:
        scalar, scope = formula.scalar, formula_scope(formula.takes)
        if isinstance(scalar, Compound):
            body = Code(scalar, self._compound(scalar, scalar.parts, scope, formula.returns))
        else:
            body = self.template(scalar, scope) if formula.is_template else self.code(scalar, scope, formula.returns)
        complete(formula, body=body)

    def _compound(self, whole: Compound, node: Node, scope: Scope, wanted: t.Type) -> Expr:
        type, end = t.required(wanted), len(whole.text)
        if isinstance(node, Scalar):
            return self.code(node, scope, wanted).root
        if isinstance(node, Sequence) and isinstance(type, t.ListType):
            items = tuple(self._compound(whole, item, scope, type.item) for item in node.items)
            listing = Operation(0, end, t.ListType(type.item), Op.LIST, items)
            return checker_for(self.program, self.problems, scope, whole).convert(listing, wanted)
        if isinstance(node, Mapping) and isinstance(type, t.MapType):
            operands: list[Expr] = []
            for key, item in node:
                value = Literals(self.program, self.problems, loading=False).read(key, type.key, "a key")
                operands += [Literal(0, 0, type.key, value, True), self._compound(whole, item, scope, type.item)]
            return Operation(0, end, type, Op.MAP, tuple(operands))
        if type is not t.UNKNOWN and not isinstance(node, Broken):
            shape, kind = ("a map", "map of K to V") if isinstance(node, Mapping) else ("a list", "list of T")
            message = f"this is {shape} of formulas, but {t.described(wanted)} is wanted here"
            self.error(node, "type", message, f"write one formula, or give the field `type: {kind}`")
        return typed.unchecked(whole).root


def _expecting(wanted: t.Type | None) -> Check:
    return lambda c, syntax: c.expect(syntax, wanted) if wanted else c.infer(syntax)


def _meant_as_text(scalar: Scalar, wanted: t.Type | None, found: Problems) -> bool:
    """Whether a formula that failed is plain words, in a place that takes text."""
    if not all(letter.isalnum() or letter in " ,.!?'-" for letter in scalar.text) or scalar.source.path is None:
        return False
    is_nonsense = all(slip.code in ("unknown-name", "formula-syntax") and not slip.meant for slip in found.sorted())
    if wanted is None:
        return is_nonsense and scalar.quoted
    return t.required(wanted) is t.TEXT and (is_nonsense or scalar.quoted)
