"""An action's steps, checked in order."""

import re
from collections.abc import Iterator
from typing import Literal, assert_never, get_args

from rulecast.base import limits
from rulecast.base.names import Names, canonical, closest, fold, shortened, suggest
from rulecast.base.problems import Problems
from rulecast.language.check.checker import Checker
from rulecast.language.check.effect_steps import GUARD, give_or_lift, guarded
from rulecast.language.check.expressions import shared_fields
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.literals import derived_fault
from rulecast.language.check.notes import declared_name, declared_notes, flag
from rulecast.language.check.operations import items_of, options_of
from rulecast.language.check.pools import fixed_number, most_items
from rulecast.language.check.scope import Binding, Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Field, broken_field
from rulecast.language.model.typed import Block, Code, Expr, Head, Step
from rulecast.language.model.values import MISSING
from rulecast.source.nodes import Broken, Mapping, Node, Scalar
from rulecast.source.parse.syntax import Syntax

Kind = Literal[
    "let",
    "set",
    "if",
    "require",
    "stop_if",
    "do",
    "repeat",
    "for_each",
    "say",
    "cases",
    "stop",
    "draw",
    "choose",
    "give",
    "lift",
]
_KINDS: tuple[Kind, ...] = get_args(Kind)


def action_scope(action: ActionRule) -> Scope:
    scope = Scope().add_fields(action.inputs.values(), "input").add_fields(action.results.values(), "result")
    scope.incomplete = action.incomplete
    return scope


def _as_names(node: Node) -> Node:
    """In a key or an action's name, a space or a hyphen is an underscore."""
    if isinstance(node, Scalar) and re.fullmatch(r"[\w .-]+", node.text) and " else " not in node.text:
        return node.reworded(canonical(node.text))
    return node


def _for_the_rest(head: Head) -> Head:
    """Of the values in one `let` or `set`, the step's own words are for the first."""
    name, notes, place, wording = head
    return name, notes._replace(label=None), place, wording._replace(reads=None)


class Steps:
    """Checks one action."""

    def __init__(self, action: ActionRule, formulas: Formulas) -> None:
        self.action = action
        self.formulas = formulas
        self.program = formulas.program
        self.problems = formulas.problems
        self.narration: list[Code] = []  # which may roll no dice
        self._lets: list[Binding] = []
        self._outcomes: list[tuple[Binding, typed.Do]] = []
        self._doubtful = False  # a step was unreadable, so what it used or set is unknown
        self._names: dict[str, Node] = {}
        self._subject = action.name  # what an assumption on a step with no name is about

    def _read_main_result(self, named: Node | None) -> None:
        """Unless the ruleset says, it is the first number, or else the first yes or no."""
        results = self.action.results
        if not isinstance(named, Scalar):
            found = (
                one.name for kinds in ((t.INT, t.NUMBER), (t.BOOL,)) for one in results.values() if one.type in kinds
            )
            complete(self.action, main_result=next(found, None))
        elif name := results.declared(named.text):
            complete(self.action, main_result=name, names_main_result=True)
        elif not self.action.incomplete:
            message = f"`{shortened(named.text)}` is not a result of `{self.action.name}`"
            self.problems.error(named.place, "unknown-name", message, suggest(named.text, results))

    def check(self, node: Mapping) -> None:
        action, errors = self.action, self.problems.errors
        if (title := node.get("title")) is not None:
            complete(action, title=self._narration(title, action_scope(action)))
        self._read_main_result(node.get("main_result"))
        if "steps" not in node and not node.incomplete:
            others = [name for name in self.program.actions if name != action.name]
            meant = closest(action.name, others)
            hint = f"did you mean to change `{meant}`?" if meant else "add `steps`"
            self.problems.error(action.place, "missing", f"the action `{action.name}` has no steps", hint)
        scope = Scope(action_scope(action))
        complete(action, steps=self._steps_in(node.items("steps"), scope))
        complete(action, card=Names(self._card(node.mapping("card"), scope)))
        complete(action, end=self._block(node.mapping("after").items("end"), action_scope(action)))
        for binding, step in self._outcomes:
            used = ((name, (result.key, result.type)) for name, result in binding.results.items() if result.used)
            complete(step, outcome=Names(used))
        if self.problems.errors == errors and not self._doubtful:
            self._warn_of_unused()
            self._check_results_are_set()

    def _card(self, cells: Mapping, scope: Scope) -> Iterator[tuple[str, Code]]:
        """A house rule may replace the step that gave a name. The game's own cell for that name is then left out."""
        for heading, cell in cells:
            found = Problems()
            code = Formulas(self.program, found).template(cell, scope)
            if not (found.errors and cell.source in self.program.source.extends):
                self.problems.add(*found.sorted())
                yield heading.text, code

    def _check_results_are_set(self) -> None:
        action = self.action
        changed = {step.field for step in action.all_steps() if isinstance(step, typed.Set)}
        for name, field in action.results.items():
            if field.default is MISSING and field not in changed:
                self.problems.error(
                    field.place, "missing", f"no step sets the result `{name}`", "`set` it, or give it a default"
                )

    def _warn_of_unused(self) -> None:
        for binding in self._lets:
            # A house rule that replaces a step may leave one of the game's own names unused.
            if not binding.used and binding.place.source not in self.program.source.extends:
                message = f"`{binding.name}` is never used"
                self.problems.warn(binding.place, "unused-let", message, "use it in a later step, or remove it")

    def _block(self, nodes: list[Node], outer: Scope) -> Block:
        return self._steps_in(nodes, Scope(outer))

    def _steps_in(self, nodes: list[Node], scope: Scope) -> Block:
        """What they name joins `scope`."""
        steps: list[Step] = []
        for node in nodes:
            if isinstance(node, Mapping) and GUARD in node:
                steps += guarded(node, self.action, scope, self.formulas, self._steps_in)
                continue
            kind = next((kind for kind in _KINDS if kind in node), None) if isinstance(node, Mapping) else None
            if isinstance(node, Mapping) and kind:
                steps += self._once(node, list(self._step(kind, node, scope)))
                continue
            if isinstance(node, Mapping) and not node.incomplete:
                hint = f"start it with one of {', '.join(_KINDS)}; keys such as `then` line up under it, with no `-`"
                self.problems.error(node.place, "structure", "this step does not say what it does", hint)
            scope.incomplete = True
        self._doubtful |= scope.incomplete
        return tuple(steps)

    def _once(self, node: Mapping, steps: list[Step]) -> list[Step]:
        for step in steps if flag(node, "once", self.problems) else ():
            complete(step, once=True)
            if "as" in node:
                hint = "put this step, and those that read its results, under an `if` that has the `once`"
                self.problems.error(node.key("as").place, "structure", "a step that is skipped has no results", hint)
        return steps

    def _step(self, kind: Kind, node: Mapping, scope: Scope) -> Iterator[Step]:
        head = self._head(node, kind, scope)
        outer, self._subject = self._subject, head[0] or self._subject
        self._doubtful |= any(isinstance(part, Broken) for group in (node, node.mapping(kind)) for _, part in group)
        value, code = node.pairs[kind][1], self.formulas.code
        scope.incomplete |= node.incomplete or (kind == "let" and (not isinstance(value, Mapping) or value.incomplete))
        match kind:
            case "let":
                for key, formula in node.mapping("let"):
                    checked = code(formula, scope, None)
                    binding = self._bind(key, checked.root.type, scope)
                    binding.value = checked.root
                    self._lets.append(binding)
                    yield typed.Let(*head, binding.key, binding.name, checked)
                    head = _for_the_rest(head)
            case "set":
                values = list(node.mapping("set"))
                for key, formula in values:
                    target, field = self._target(key, scope)
                    yield typed.Set(*head, target, field, code(formula, scope, target.root.type), key is values[-1][0])
                    head = _for_the_rest(head)
            case "if":
                test = code(value, scope, t.BOOL)
                yield typed.Branch(
                    *head, test, self._block(node.items("then"), scope), self._block(node.items("else"), scope)
                )
            case "require" | "stop_if":
                message = node.get("message")
                step = typed.Require if kind == "require" else typed.StopIf
                yield step(*head, code(value, scope, t.BOOL), self._narration(message, scope) if message else None)
            case "do":
                yield self._do(head, node, scope)
            case "repeat":
                times, test_node = code(value, scope, t.INT), node.get("while")
                condition = code(test_node, scope, t.BOOL) if test_node else None
                yield typed.Repeat(*head, times, condition, self._block(node.items("steps"), scope))
            case "for_each":
                yield from self._for_each(head, node, scope)
            case "say":
                yield typed.Say(*head, self._narration(value, scope))
            case "draw":
                yield from self._draw(head, node, scope)
            case "choose":
                yield from self._choose(head, node, scope)
            case "give" | "lift":
                yield from give_or_lift(kind, head, node, self.action, scope, self.formulas)
            case "cases":
                yield from self._cases(head, node.items("cases"), scope)
            case "stop":
                always = Code(node.key(kind).reworded("true"), typed.Literal(0, 4, t.BOOL, True))
                if isinstance(value, Scalar) and value.text.lower() == "false":
                    self.problems.error(value.place, "bad-value", "`stop` always stops", "for a test, write `stop_if`")
                silent = isinstance(value, Scalar) and value.text.lower() in ("true", "")
                yield typed.StopIf(*head, always, None if silent else self._narration(value, scope))
            case _:
                assert_never(kind)
        self._subject = outer

    def _head(self, node: Mapping, kind: str, scope: Scope) -> Head:
        name, reads, by = self._step_name(node), node.get("reads"), node.get("by")
        wording = typed.Wording(
            self._narration(reads, scope) if reads else None, self.formulas.code(by, scope, t.CHARACTER) if by else None
        )
        self.narration += filter(None, [wording.by])
        return name, declared_notes(node, name or self._subject, self.problems), node.key(kind).place, wording

    def _cases(self, head: Head, cases: list[Node], scope: Scope) -> Iterator[Step]:
        """Each `if` goes in the `else` of the one before, and all of them in a step that carries the name."""
        if len(cases) > limits.CASES:
            raise head[2].error("limit", f"this is past the limit of {limits.CASES} cases", "use a table")
        rest: Block = ()
        for case in reversed(cases):
            keys = case.pairs.keys() & {"if", "then", "else"} if isinstance(case, Mapping) else None
            if isinstance(case, Mapping) and keys == {"if", "then"}:
                test = self.formulas.code(case.pairs["if"][1], scope, t.BOOL)
                then = self._block(case.items("then"), scope)
                rest = (typed.Branch(*self._head(case, "if", scope), test, then, rest),)
            elif isinstance(case, Mapping) and keys == {"else"} and case is cases[-1]:
                rest = (typed.Group(*self._head(case, "else", scope), self._block(case.items("else"), scope)),)
            else:
                self._doubtful = True
                if isinstance(case, Mapping) and not case.incomplete:
                    hint = "give each case `if` and `then`; only the last may be `- else:`, on a line of its own"
                    self.problems.error(case.place, "structure", "this is not a case", hint)
        yield typed.Group(*head, rest)

    def _step_name(self, node: Mapping) -> str | None:
        key = node.get("name")
        if not isinstance(key, Scalar):
            return None
        if fold(key.text) in ("start", "end"):
            self.problems.error(
                key.place, "bad-name", f"`{key.text}` is where house rules attach", "choose another name"
            )
        first = self._names.setdefault(fold(key.text), key)
        if first is not key and first.source is key.source:
            message = f"the step on line {first.line} is already named `{key.text}`"
            self.problems.error(key.place, "duplicate", message, "give one of them another name")
        return canonical(key.text)

    def _narration(self, node: Node, scope: Scope) -> Code:
        self.narration.append(self.formulas.template(node, scope))
        return self.narration[-1]

    def _bind(self, key: Scalar, type: t.Type, scope: Scope, kind: str = "let") -> Binding:
        name = declared_name(key, self.problems)
        earlier = scope.find(name, key.source)
        if earlier and (earlier.field or earlier.place.source in {key.source, *key.source.extends}):
            hint = "change a result with `set`" if earlier.kind == "result" else "a name is bound once: choose another"
            where = f"{earlier.place.source.name}:{earlier.place.line}"
            self.problems.error(key.place, "duplicate", f"`{name}` already has a meaning here ({where})", hint)
            type = t.UNKNOWN
        elif earlier and key.source in earlier.place.source.extends:
            message = f"`{name}` is bound again later in this action ({key.source.name}:{key.line})"
            self.problems.error(earlier.place, "duplicate", message, "a name is bound once: choose another")
        return scope.bind(name, type, key.place, kind)

    def _for_each(self, head: Head, node: Mapping, scope: Scope) -> Iterator[Step]:
        name, over_node = node.get("for_each"), node.get("in")
        if isinstance(name, Scalar) and over_node:
            over = self.formulas.custom(over_node, scope, lambda c, syntax: items_of(c, syntax)[0])
            inner = Scope(scope)
            binding = self._bind(
                name, over.root.type.item if isinstance(over.root.type, t.ListType) else t.UNKNOWN, inner
            )
            yield typed.ForEach(*head, binding.key, over, self._block(node.items("steps"), inner))

    def _choose(self, head: Head, node: Mapping, scope: Scope) -> Iterator[Step]:
        name, written = node.get("choose"), node.get("in")
        if not isinstance(name, Scalar) or written is None:
            scope.incomplete = True
            return
        over = self.formulas.custom(written, scope, options_of)
        type = over.root.type.item if isinstance(over.root.type, t.ListType) else t.UNKNOWN
        usually = self.formulas.code(node.pairs["usually"][1], scope, type) if "usually" in node else None
        binding = self._bind(name, type, scope)
        yield typed.Choose(*head, binding.key, binding.name, over, head[3].by, usually)

    def _draw(self, head: Head, node: Mapping, scope: Scope) -> Iterator[Step]:
        """It is a `let` of the cards, and a `set` of the deck without them if the deck can change."""
        name, written = node.get("draw"), node.get("from")
        if not isinstance(name, Scalar) or written is None:
            scope.incomplete = True
            return
        count = self.formulas.code(node.pairs["count"][1], scope, t.INT) if "count" in node else None
        counts: list[Expr] = []
        if count and isinstance(count.root, typed.Literal):
            counts = [typed.Literal(0, 0, count.root.type, count.root.value)]
        elif count:
            counts = [typed.Local(0, 0, t.INT, key := Scope(scope).bind("draws", t.INT, name.place).key)]
            yield typed.Let(*_for_the_rest(head), key, "draws", count)

        def check(c: Checker, syntax: Syntax) -> Expr:
            deck = c.infer(syntax)
            if not isinstance(deck.type, t.ListType):
                message = f"`{c.text(deck)}` is {t.described(deck.type)}, not a deck"
                return deck if deck.type is t.UNKNOWN else c.error(deck, "type", message, "declare it as `deck of int`")
            if typed.may_roll(deck) and self._home(deck):
                hint = "name the character with `let`"
                return c.error(deck, "type", "whose deck this is must be settled first", hint)
            if (wanted := fixed_number(counts[0]) if counts else 1) and wanted > (size := most_items(c, deck)):
                return c.error(deck, "out-of-range", f"`{c.text(deck)}` has {size} cards, not {wanted}", "draw fewer")
            return typed.operation(
                deck, t.ListType(deck.type.item) if counts else deck.type.item, Op.DRAW, deck, *counts
            )

        drawn = self.formulas.custom(written, scope, check)
        binding = self._bind(name, drawn.root.type, scope)
        binding.value = drawn.root
        yield typed.Let(*head, binding.key, binding.name, drawn)
        if isinstance(drawn.root, typed.Operation) and (field := self._home(deck := drawn.root.operands[0])):
            rest = typed.operation(deck, deck.type, Op.DISCARD, deck, typed.Local(0, 0, binding.type, binding.key))
            yield typed.Set(*_for_the_rest(head), drawn._replace(root=deck), field, drawn._replace(root=rest))

    def _home(self, target: Expr) -> Field | None:
        """The field or the result that this is, or is an item of."""
        place = target.operands[0] if isinstance(target, typed.Operation) and target.operator is Op.ITEM else target
        if isinstance(place, typed.FieldRead):
            return None if place.field.derived else place.field
        return self.action.results.find(place.key) if isinstance(place, typed.Local) else None

    def _target(self, key: Scalar, scope: Scope) -> tuple[Code, Field]:
        field = broken_field(key)

        def check(c: Checker, syntax: Syntax) -> Expr:
            nonlocal field
            target = c.infer(syntax, t.NONE)
            if home := self._home(target):
                field = home
                return target
            if isinstance(target, typed.FieldRead):
                return c.error(target, "read-only", *derived_fault(target.field))
            if target.type is t.UNKNOWN:
                return target
            hint = "`set` changes results and characters' fields; keep what changes in one of those"
            return c.error(target, "read-only", f"`{c.text(target)}` cannot be changed", hint)

        return self.formulas.custom(_as_names(key), scope, check), field

    def _do(self, head: Head, node: Mapping, scope: Scope) -> Step:
        action = self.formulas.code(_as_names(node.pairs["do"][1]), scope, t.RuleType("action"))
        type = action.root.type
        known: list[ActionRule] = type.candidates() if isinstance(type, t.RuleType) else []
        fixed = isinstance(action.root, typed.Literal) and bool(known)
        callees = known or list(self.program.actions.values())
        given: dict[str, Code] = {}
        for key, formula in node.mapping("with"):
            field = next((found for callee in known if (found := callee.inputs.find(key.text))), None)
            free = [name for callee in known for name in callee.inputs if fold(name) not in node.mapping("with")]
            # An action from a field takes only the inputs that it wants.
            meant = closest(key.text, free) if field is None else None
            theirs = next(filter(None, (callee.inputs.find(meant or "") for callee in known)), None)
            if theirs and key.source in theirs.place.source.extends and not fixed:
                message = f"no value is handed on as `{theirs.name}`"
                hint = f"name it `{key.text}`, as {key.source.name}:{key.line} does"
                self.problems.error(theirs.place, "unknown-name", message, hint)
                field = theirs
            elif field is None and (fixed or meant) and not any(callee.incomplete for callee in known):
                hint = suggest(key.text, free, "remove it")
                self.problems.error(key.place, "unknown-name", f"`{key.text}` is not an input of `{action.text}`", hint)
                field = known[0].inputs.find(closest(key.text, free) or "") or broken_field(key)
            wanted = field.type if field else t.UNKNOWN if type is t.UNKNOWN else None
            given[fold(field.name if field else key.text)] = self.formulas.code(formula, scope, wanted)
        step = typed.Do(*head, action, Names(given), Names())
        if isinstance(name := node.get("as"), Scalar):
            unknown = type is t.UNKNOWN or any(callee.incomplete for callee in callees)
            binding = self._bind(name, t.UNKNOWN, scope, "let" if unknown else "outcome")
            results = [t.RecordType(callee.name, callee.results) for callee in callees]
            for result in shared_fields(binding.name, results, every=bool(known)).fields.values():
                one = Binding(result.name, f"{binding.key}.{result.name}", result.type, name.place, "let")
                binding.results[fold(result.name)] = one
            self._outcomes.append((binding, step))
        return step
