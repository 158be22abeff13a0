"""An action's steps, checked in order."""

import re
from collections.abc import Iterator
from dataclasses import replace

from rulecast.base import limits
from rulecast.base.names import Names, canonical, closest, fold, suggest
from rulecast.base.problems import Problems
from rulecast.language.check.checker import Checker
from rulecast.language.check.context import Context, as_declaration, broken_field
from rulecast.language.check.effect_steps import GUARD, give_or_lift, guarded
from rulecast.language.check.expressions import shared_fields
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.literals import derived_fault
from rulecast.language.check.notes import declared_name
from rulecast.language.check.operations import items_of, options_of
from rulecast.language.check.pools import fixed_number, most_items
from rulecast.language.check.scope import Binding, Scope
from rulecast.language.model import typed, types as t
from rulecast.language.model.frozen import complete
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Field
from rulecast.language.model.typed import Block, Code, Expr, Head, Step
from rulecast.language.model.values import MISSING
from rulecast.source.nodes import Broken, Mapping, Node, Scalar
from rulecast.source.parse.syntax import Syntax
from rulecast.source.schema import load_schema

_KINDS = [name.removesuffix("_step") for name in load_schema("ruleset")["$defs"] if name.endswith("_step")]
_HOW_TO_START = f"start it with one of {', '.join(_KINDS)}; keys such as `then` line up under it, with no `-`"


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


def _item_type(over: Code) -> t.Type:
    return over.root.type.item if isinstance(over.root.type, t.ListType) else t.UNKNOWN


class Steps(Context):
    """Checks one action."""

    def __init__(self, action: ActionRule, formulas: Formulas) -> None:
        super().__init__(formulas.program, formulas.problems)
        self.action = action
        self.formulas = formulas
        self._lets: list[Binding] = []
        self._outcomes: list[tuple[Binding, typed.Do]] = []
        self._doubtful = False  # a step was unreadable, so what it used or set is unknown
        self._names: dict[str, Node] = {}
        self._subject = action.name  # what an assumption on a step with no name is about

    def check(self, node: Mapping) -> None:
        action, errors, scope = self.action, self.problems.errors, action_scope(self.action)
        complete(action, title=self._told(node, "title", scope) or action.title)
        self._read_main_result(node.get("main_result"))
        if "steps" not in node and not node.incomplete:
            meant = closest(action.name, [name for name in self.program.actions if name != action.name])
            hint = f"did you mean to change `{meant}`?" if meant else "add `steps`"
            self.error(action.place, "missing", f"the action `{action.name}` has no steps", hint)
        complete(action, steps=self._steps_in(node.items("steps"), scope))
        complete(action, card=Names(self._card(node.mapping("card"), scope)))
        complete(action, end=self._block(node.mapping("after"), "end", action_scope(action)))
        for binding, step in self._outcomes:
            used = ((name, (result.key, result.type)) for name, result in binding.results.items() if result.used)
            complete(step, outcome=Names(used))
        if self.problems.errors == errors and not self._doubtful:
            self._check_for_leftovers()

    def _read_main_result(self, named: Node | None) -> None:
        """Unless the ruleset says, it is the first number, or else the first yes or no."""
        action, results = self.action, self.action.results.values()
        if not isinstance(named, Scalar):
            found = (one.name for kinds in ((t.INT, t.NUMBER), (t.BOOL,)) for one in results if one.type in kinds)
            complete(action, main_result=next(found, None))
            return
        message = f"`{{}}` is not a result of `{action.name}`"
        if result := self.find(action.results, named, message, action.incomplete):
            complete(action, main_result=result.name, names_main_result=True)

    def _card(self, cells: Mapping, scope: Scope) -> Iterator[tuple[str, Code]]:
        """A house rule may replace the step that gave a name. The game's own cell for that name is then left out."""
        for heading, cell in cells:
            found = Problems()
            code = Formulas(self.program, found).template(cell, scope)
            if not (found.errors and cell.source in self.program.source.extends):
                self.problems.add(*found.sorted())
                yield heading.text, code

    def _check_for_leftovers(self) -> None:
        for binding in self._lets:
            # A house rule that replaces a step may leave one of the game's own names unused.
            if not binding.used and binding.place.source not in self.program.source.extends:
                message = f"`{binding.name}` is never used"
                self.problems.warn(binding.place, "unused-let", message, "use it in a later step, or remove it")
        changed = {step.field for step in self.action.all_steps() if isinstance(step, typed.Set)}
        for name, field in self.action.results.items():
            if field.default is MISSING and field not in changed:
                message = f"no step sets the result `{name}`"
                self.error(field.place, "missing", message, "`set` it, or give it a default")

    def _told(self, node: Mapping, key: str, scope: Scope) -> Code | None:
        return self.formulas.narration(node.pairs[key][1], scope) if key in node else None

    def _block(self, node: Mapping, key: str, outer: Scope) -> Block:
        return self._steps_in(node.items(key), Scope(outer))

    def _steps_in(self, nodes: list[Node], scope: Scope) -> Block:
        """What they name joins `scope`."""
        steps: list[Step] = []
        for node in map(as_declaration, nodes):
            if GUARD in node:
                steps += guarded(self, node, self.action, scope, self._steps_in)
            elif kind := next((kind for kind in _KINDS if kind in node), None):
                head, outer = self._head(node, kind, scope), self._subject
                self._subject = head[0] or outer
                steps += self._once(node, list(self._step(kind, head, node, scope)))
                self._subject = outer
            else:
                scope.incomplete = True
                if not node.incomplete:
                    self.error(node, "structure", "this step does not say what it does", _HOW_TO_START)
        self._doubtful |= scope.incomplete
        return tuple(steps)

    def _once(self, node: Mapping, steps: list[Step]) -> list[Step]:
        for step in steps if self.flag(node, "once") else ():
            complete(step, once=True)
            if "as" in node:
                hint = "put this step, and those that read its results, under an `if` that has the `once`"
                self.error(node.key("as"), "structure", "a step that is skipped has no results", hint)
        return steps

    def _step(self, kind: str, head: Head, node: Mapping, scope: Scope) -> Iterator[Step]:
        formulas, code = self.formulas, self.formulas.code
        self._doubtful |= any(isinstance(part, Broken) for group in (node, node.mapping(kind)) for _, part in group)
        scope.incomplete |= node.incomplete
        match {key: value for key, (_, value) in node.pairs.items()}:
            case {"let": Mapping() as names}:
                scope.incomplete |= names.incomplete
                for key, formula in names:
                    value = code(formula, scope, None)
                    self._lets.append(binding := self._bind(key, value.root.type, scope))
                    binding.value = value.root
                    yield typed.Let(*head, binding.key, binding.name, value)
                    head = _for_the_rest(head)
            case {"set": _}:
                values = list(node.mapping("set"))
                for key, formula in values:
                    target, field = self._target(key, scope)
                    yield typed.Set(*head, target, field, code(formula, scope, target.root.type), key is values[-1][0])
                    head = _for_the_rest(head)
            case {"if": test}:
                ways = (self._block(node, key, scope) for key in ("then", "else"))
                yield typed.Branch(*head, code(test, scope, t.BOOL), *ways)
            case {"require": test} | {"stop_if": test}:
                step = typed.Require if kind == "require" else typed.StopIf
                yield step(*head, code(test, scope, t.BOOL), self._told(node, "message", scope))
            case {"do": action}:
                yield self._do(head, node, code(_as_names(action), scope, t.RuleType("action")), scope)
            case {"repeat": times}:
                tests = code(times, scope, t.INT), formulas.optional(node, "while", scope, t.BOOL)
                yield typed.Repeat(*head, *tests, self._block(node, "steps", scope))
            case {"for_each": Scalar() as name, "in": items}:
                over, inner = formulas.custom(items, scope, lambda c, syntax: items_of(c, syntax)[0]), Scope(scope)
                binding = self._bind(name, _item_type(over), inner)
                yield typed.ForEach(*head, binding.key, over, self._block(node, "steps", inner))
            case {"choose": Scalar() as name, "in": options}:
                over = formulas.custom(options, scope, options_of)
                usually = formulas.optional(node, "usually", scope, _item_type(over))
                binding = self._bind(name, _item_type(over), scope)
                yield typed.Choose(*head, binding.key, binding.name, over, head[3].by, usually)
            case {"draw": Scalar() as name, "from": deck}:
                yield from self._draw(head, name, deck, formulas.optional(node, "count", scope, t.INT), scope)
            case {"give": _, "to": _} | {"lift": _, "from": _}:
                yield give_or_lift(formulas, kind, head, node, self.action, scope)
            case {"cases": _}:
                yield typed.Group(*head, self._cases(node, scope))
            case {"say": words}:
                yield typed.Say(*head, formulas.narration(words, scope))
            case {"stop": words}:
                always = Code(node.key(kind).reworded("true"), typed.Literal(0, 4, t.BOOL, True))
                said = words.text.lower() if isinstance(words, Scalar) else None
                if said == "false":
                    self.error(words, "bad-value", "`stop` always stops", "for a test, write `stop_if`")
                yield typed.StopIf(*head, always, None if said in ("true", "") else formulas.narration(words, scope))
            case _:  # the schema has reported what it lacks
                scope.incomplete = True

    def _head(self, node: Mapping, kind: str, scope: Scope) -> Head:
        name, by = self._step_name(node), self.formulas.optional(node, "by", scope, t.CHARACTER)
        self.formulas.narrated += filter(None, [by])
        wording = typed.Wording(self._told(node, "reads", scope), by)
        return name, self.notes(node, name or self._subject), node.key(kind).place, wording

    def _step_name(self, node: Mapping) -> str | None:
        if not isinstance(key := node.get("name"), Scalar):
            return None
        if fold(key.text) in ("start", "end"):
            self.error(key, "bad-name", f"`{key.text}` is where house rules attach", "choose another name")
        first = self._names.setdefault(fold(key.text), key)
        if first is not key and first.source is key.source:
            message = f"the step on line {first.line} is already named `{key.text}`"
            self.error(key, "duplicate", message, "give one of them another name")
        return canonical(key.text)

    def _cases(self, node: Mapping, scope: Scope) -> Block:
        """Each `if` goes in the `else` of the one before."""
        if len(cases := list(map(as_declaration, node.items("cases")))) > limits.CASES:
            message = f"this is past the limit of {limits.CASES} cases"
            raise node.key("cases").place.error("limit", message, "use a table")
        rest: Block = ()
        for case in reversed(cases):
            keys = case.pairs.keys() & {"if", "then", "else"}
            if keys == {"if", "then"}:
                test, then = self.formulas.code(case.pairs["if"][1], scope, t.BOOL), self._block(case, "then", scope)
                rest = (typed.Branch(*self._head(case, "if", scope), test, then, rest),)
            elif keys == {"else"} and case is cases[-1]:
                rest = (typed.Group(*self._head(case, "else", scope), self._block(case, "else", scope)),)
            else:
                self._doubtful = True
                if not case.incomplete:
                    hint = "give each case `if` and `then`; only the last may be `- else:`, on a line of its own"
                    self.error(case, "structure", "this is not a case", hint)
        return rest

    def _bind(self, key: Scalar, type: t.Type, scope: Scope, kind: str = "let") -> Binding:
        name = declared_name(key, self.problems)
        earlier = scope.find(name, key.source)
        if earlier and (earlier.field or earlier.place.source in {key.source, *key.source.extends}):
            hint = "change a result with `set`" if earlier.kind == "result" else "a name is bound once: choose another"
            self.error(key, "duplicate", f"`{name}` already has a meaning here ({earlier.place.file_and_line})", hint)
            type = t.UNKNOWN
        elif earlier and key.source in earlier.place.source.extends:
            message = f"`{name}` is bound again later in this action ({key.place.file_and_line})"
            self.error(earlier.place, "duplicate", message, "a name is bound once: choose another")
        return scope.bind(name, type, key.place, kind)

    def _draw(self, head: Head, name: Scalar, written: Node, count: Code | None, scope: Scope) -> Iterator[Step]:
        """It is a `let` of the cards, and a `set` of the deck without them if the deck can change."""
        counts: list[Expr] = []
        if count and isinstance(count.root, typed.Literal):
            counts = [replace(count.root, start=0, end=0)]
        elif count:
            counts = [typed.Local(0, 0, t.INT, key := Scope(scope).bind("draws", t.INT, name.place).key)]
            yield typed.Let(*_for_the_rest(head), key, "draws", count)

        def check(c: Checker, syntax: Syntax) -> Expr:
            deck = c.infer(syntax)
            if not isinstance(deck.type, t.ListType):
                return c.mistyped(deck, "not a deck", "declare it as `deck of int`")
            if typed.may_roll(deck) and self._home(deck):
                message = "whose deck this is must be settled first"
                return c.error(deck, "type", message, "name the character with `let`")
            if (wanted := fixed_number(counts[0]) if counts else 1) and wanted > (size := most_items(c, deck)):
                return c.error(deck, "out-of-range", f"`{c.text(deck)}` has {size} cards, not {wanted}", "draw fewer")
            type = t.ListType(deck.type.item) if counts else deck.type.item
            return typed.operation(deck, type, Op.DRAW, deck, *counts)

        drawn = self.formulas.custom(written, scope, check)
        binding = self._bind(name, drawn.root.type, scope)
        binding.value = drawn.root
        yield typed.Let(*head, binding.key, binding.name, drawn)
        if isinstance(drawn.root, typed.Operation) and (field := self._home(deck := drawn.root.operands[0])):
            rest = typed.operation(deck, deck.type, Op.DISCARD, deck, typed.Local(0, 0, binding.type, binding.key))
            yield typed.Set(*_for_the_rest(head), drawn._replace(root=deck), field, drawn._replace(root=rest))

    def _home(self, target: Expr) -> Field | None:
        """The field or the result that this is, or is an item of."""
        place = target.children[0] if typed.operator_of(target) is Op.ITEM else target
        if isinstance(place, typed.FieldRead):
            return None if place.field.derived else place.field
        return self.action.results.find(place.key) if isinstance(place, typed.Local) else None

    def _target(self, key: Scalar, scope: Scope) -> tuple[Code, Field]:
        def check(c: Checker, syntax: Syntax) -> Expr:
            target = c.infer(syntax, t.NONE)
            if self._home(target) or target.type is t.UNKNOWN:
                return target
            if isinstance(target, typed.FieldRead):
                return c.error(target, "read-only", *derived_fault(target.field))
            hint = "`set` changes results and characters' fields; keep what changes in one of those"
            return c.error(target, "read-only", f"`{c.text(target)}` cannot be changed", hint)

        code = self.formulas.custom(_as_names(key), scope, check)
        return code, self._home(code.root) or broken_field(key)

    def _do(self, head: Head, node: Mapping, action: Code, scope: Scope) -> Step:
        known: list[ActionRule] = t.candidates(action.root.type)
        is_unknown, given = action.root.type is t.UNKNOWN, {}
        for key, formula in node.mapping("with"):
            field = self._input_named(key, node.mapping("with"), action, known)
            wanted = field.type if field else t.UNKNOWN if is_unknown else None
            given[fold(field.name if field else key.text)] = self.formulas.code(formula, scope, wanted)
        step = typed.Do(*head, action, Names(given), Names())
        if isinstance(name := node.get("as"), Scalar):
            callees = known or list(self.program.actions.values())
            is_unknown |= any(callee.incomplete for callee in callees)
            binding = self._bind(name, t.UNKNOWN, scope, "let" if is_unknown else "outcome")
            results = [t.RecordType(callee.name, callee.results) for callee in callees]
            for one in shared_fields(binding.name, results, every=bool(known)).fields.values():
                binding.results[one.key] = Binding(one.name, f"{binding.key}.{one.name}", one.type, name.place, "let")
            self._outcomes.append((binding, step))
        return step

    def _input_named(self, key: Scalar, given: Mapping, action: Code, known: list[ActionRule]) -> Field | None:
        """An action from a field takes only the inputs that it wants, so there may be none."""
        inputs = [one for callee in known for one in callee.inputs.values()]
        if field := next((one for one in inputs if one.key == fold(key.text)), None):
            return field
        free = {one.name: one for one in inputs if one.key not in given}
        meant, is_fixed = free.get(closest(key.text, free) or ""), isinstance(action.root, typed.Literal) and known
        if meant and key.source in meant.place.source.extends and not is_fixed:
            hint = f"name it `{key.text}`, as {key.place.file_and_line} does"
            self.error(meant.place, "unknown-name", f"no value is handed on as `{meant.name}`", hint)
            return meant
        if (is_fixed or meant) and not any(callee.incomplete for callee in known):
            hint = suggest(key.text, free, "remove it")
            self.error(key, "unknown-name", f"`{key.text}` is not an input of `{action.text}`", hint)
            return meant or broken_field(key)
        return None
