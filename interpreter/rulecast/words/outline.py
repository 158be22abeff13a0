"""An action's outline, which the book, `show` and `diff` print: each step in the author's words, and as a rule."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import assert_never

from rulecast.base.names import fold, spoken, titled
from rulecast.language.model import typed, types as t
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import ActionRule, Constant, Effect, Field, FormulaRule, Program
from rulecast.language.model.typed import Block, Code
from rulecast.language.model.values import NO_NOTES, Entry, Map, Mark, Marks, Notes
from rulecast.words.assignments import Assignment
from rulecast.words.clauses import bearing
from rulecast.words.formulas import Prose, Rule
from rulecast.words.inlining import Part
from rulecast.words.notes import filled, from_house_rule, is_outdated, marks_beneath
from rulecast.words.phrase import Level, Phrase, Reference, listing, phrase, say, sentence
from rulecast.words.vocabulary import title_of, value_in_words

Scope = dict[str, Part | str]


@dataclass(frozen=True)
class Item:
    """A step, or a term."""

    rule: Rule
    inside: tuple[Item, ...] = ()
    name: str = ""
    title: str = ""
    words: Phrase = Phrase()  # noqa: RUF009 - frozen; the author's, unless a house rule has outdated them
    notes: Notes = NO_NOTES
    marks: Marks = ()
    steps: Block = ()  # those that its rule tells
    used: tuple[FormulaRule | Constant, ...] = ()  # the terms that its rule writes out in place

    def walk(self) -> Iterator[Item]:
        yield self
        for one in self.inside:
            yield from one.walk()


def _written(block: Block) -> Iterator[typed.Step]:
    """Without what effects bring, which is told with each effect."""
    for step in block:
        if isinstance(step, typed.Guarded):
            yield from _written(step.otherwise)
        elif not step.wording.is_silent:
            yield step


def scope_of(action: ActionRule) -> Scope:
    return {field.key: field.label for field in (*action.inputs.values(), *action.results.values())}


class Outliner:
    """Without `hidden`, machinery is left out; but what the rest cannot do without is told in its place."""

    def __init__(self, program: Program, *, hidden: bool) -> None:
        self.program = program
        self.hidden = hidden
        self._open: list[ActionRule] = []  # the hidden actions that are being told in place

    def prose(self) -> Prose:
        return Prose(self.program.rounding)

    @cached_property
    def _fields_read(self) -> set[Field]:
        steps = (step for action in self.program.actions.values() for step in action.all_steps())
        codes = [
            code for step in steps if not (step.notes.hidden or isinstance(step, typed.Set)) for code in step.codes
        ]
        codes += [one.body for one in self.program.formulas.values()]
        return {one.field for code in codes for one in typed.walk(code.root) if isinstance(one, typed.FieldRead)}

    def shows(self, thing: Field | ActionRule | Effect) -> bool:
        is_read = isinstance(thing, Field) and not thing.derived and thing in self._fields_read
        return self.hidden or not thing.notes.hidden or is_read

    def action(self, action: ActionRule, scope: Scope | None = None) -> tuple[Item, ...]:
        scope = scope_of(action) | (scope or {})
        steps, last = self.block(action.steps, scope), self.block(action.end, scope)
        return steps + ((Item((phrase("At the end, even after a stop:"),), last),) if last else ())

    def block(self, block: Block, scope: Scope) -> tuple[Item, ...]:
        found: list[Item] = []
        for _, group in groupby(_written(block), lambda step: step.place):  # the values of one `let` or `set`
            if steps := tuple(step for step in group if self._is_told(step, scope)):
                item = self._item(steps, scope)
                if item.rule or item.words or (item.title and item.inside):
                    found.append(item)
                elif item.inside:  # it is only a bracket round them
                    first, *rest = item.inside
                    notes = item.notes if first.notes == NO_NOTES else first.notes
                    found += [replace(first, marks=item.marks + first.marks, notes=notes), *rest]
        return tuple(found)

    def _is_told(self, step: typed.Step, scope: Scope) -> bool:
        is_hidden = step.notes.hidden or (isinstance(step, typed.Set) and not self.shows(step.field))
        codes = (code for one in typed.walk_steps((step,)) for code in one.codes)
        if self.hidden or not is_hidden or any(Part.whole(code, scope).rolls for code in codes):
            return True
        if isinstance(step, typed.Let) and any(map(self._may_change, typed.walk(step.value.root))):
            return True  # it keeps a value as it was
        if isinstance(step, typed.Let):
            scope[step.key] = Part.whole(step.value, scope)
        return isinstance(step, typed.Choose)

    def _may_change(self, expr: typed.Expr) -> bool:
        if isinstance(expr, typed.Local):
            return any(action.results.find(expr.key) for action in self.program.actions.values())
        return isinstance(expr, typed.FieldRead) and expr.field.name in self.program.changing

    def _item(self, steps: Block, scope: Scope) -> Item:
        first, prose = steps[0], self.prose()
        told = [self._step(step, prose, scope) for step in steps]
        is_a_holder = type(first) in (typed.Branch, typed.Group)  # its rule is that of its arms
        rule = tuple(line for one in told for line in one.rule)
        item = replace(told[0], rule=rule, steps=told[0].steps if is_a_holder else steps)
        codes = [code for step in steps for code in step.codes]
        beneath = marks_beneath(codes)
        marks = (*first.notes.marks, *(mark for code in codes for mark in code.marks), *from_house_rule(first.place))
        marks += (*item.marks, *(mark for used in prose.inliner.used for mark in used.notes.marks))
        words = sentence(filled(self.program, first.notes.about)) or item.words
        if words:
            beneath += tuple(mark for one in item.inside for mark in unworded_marks(one))
            if is_outdated(words, first.place.source, beneath):
                words, marks = phrase(), marks + tuple(mark for mark in beneath if mark.kind == "house rule")
        title = titled(first.notes.label or first.name or item.title)
        if first.once:
            item = replace(item, rule=(phrase("This does not happen again while it is under way."), *item.rule))
        item = replace(item, name=first.name or "", title=title, used=(*item.used, *prose.inliner.used))
        return replace(item, words=words, notes=first.notes, marks=marks)

    def _step(self, step: typed.Step, prose: Prose, scope: Scope) -> Item:
        def part(code: Code) -> Part:
            return Part.whole(code, scope)

        reads = [prose.filled_in(part(step.wording.reads))] if step.wording.reads else []
        match step:
            case typed.Let():
                name = scope[step.key] = step.notes.label or spoken(step.label)
                return Item(prose.rule(*reads, *prose.naming(name, part(step.value))))
            case typed.Set():
                return Item(prose.rule(*reads, *Assignment(prose, step, part(step.target)).rule(part(step.value))))
            case typed.Branch():
                arms = tuple(self._arms(step, prose, scope, "if"))
                return arms[0] if len(arms) == 1 else Item((), arms)
            case typed.Require():
                is_a_ban = "not" in str(self.prose().test(part(step.test))).split()  # to spare a double negative
                test = prose.test(part(step.test), holds=not is_a_ban)
                return Item(prose.rule(say("this is not allowed {} {}", "if" if is_a_ban else "unless", test)))
            case typed.StopIf():
                stop = say("that ends {}", title_of(self._open[-1])) if self._open else phrase("stop here")
                if not isinstance(step.test.root, typed.Literal):
                    stop = say("if {}, {}", prose.test(part(step.test)), stop)
                is_plain = step.message and not any(
                    type(one) is typed.Conditional for one in step.message.root.children
                )
                message = [prose.filled_in(part(step.message))] if step.message and is_plain else []
                return Item(prose.rule(*reads, stop, *message))
            case typed.Do():
                return self._do(step, prose, scope)
            case typed.Repeat():
                times = prose.value(part(step.times), Level.SUM)
                times = say("{} times" if isinstance(step.times.root, typed.Literal) else "as many times as {}", times)
                if step.test:
                    times = say("as long as {}, but at most {}", prose.test(part(step.test)), times)
                return Item(prose.rule(*reads, say("do this {}:", times)), self.block(step.steps, scope))
            case typed.ForEach():
                each = say("for each {} among {}:", spoken(step.key.partition("#")[0]), prose.value(part(step.over)))
                return Item(prose.rule(*reads, each), self.block(step.steps, scope))
            case typed.Choose():
                name = scope[step.key] = step.notes.label or spoken(step.label)
                verb = say("{} chooses", prose.value(part(step.by))) if step.by else "choose"
                choice = say("{} the {} from {}", verb, name, prose.value(part(step.over)))
                usual = prose.stating("the usual choice", "is", part(step.usually), name) if step.usually else ()
                return Item(prose.rule(choice, *usual))
            case typed.Give() | typed.Lift():
                effect = Reference(step.effect.label, step.effect) if step.effect else None
                who, is_given = prose.value(part(step.who)), isinstance(step, typed.Give)
                which = say("{} {} {}", who, "gains" if is_given else "loses", prose.value(part(step.which)))
                said = bearing(who, effect, holds=is_given, now=True) if effect else which
                unit = "rounds" if step.effect and step.effect.ticks == "after_round" else "turns"
                lasts = say(", for {} {}", prose.value(part(step.lasts), Level.SUM), unit) if step.lasts else ""
                return Item(prose.rule(*reads, said + lasts))
            case typed.Group():
                inside = self.block(step.steps, scope)
                is_bare = len(inside) == 1 and not (inside[0].title or inside[0].words)
                return inside[0] if is_bare else Item((), inside)
            case typed.Say():
                return Item(prose.rule(prose.filled_in(part(step.text))))
        assert_never(step)

    def _arms(self, step: typed.Branch, prose: Prose, scope: Scope, opening: str) -> Iterator[Item]:
        test = prose.rule(say("{} {}:", opening, prose.test(Part.whole(step.test, scope))))
        reads = [
            Item(prose.rule(prose.filled_in(Part.whole(code, scope)))) for code in filter(None, [step.wording.reads])
        ]
        arm = _arm(test, (*reads, *self.block(step.then, scope)))
        yield replace(arm, steps=(step, *arm.steps))
        following = step.otherwise[0] if len(step.otherwise) == 1 else None
        if type(following) is typed.Branch and not (following.name or following.notes.about):
            first, *rest = self._arms(following, prose, scope, "otherwise, if")
            marks = (*first.marks, *following.notes.marks, *from_house_rule(following.place))
            yield from (replace(first, marks=marks), *rest)
        elif inside := self.block(step.otherwise, scope):
            yield _arm((phrase("Otherwise", ":"),), inside)

    def _do(self, step: typed.Do, prose: Prose, scope: Scope) -> Item:
        root, given = step.action.root, {key: Part.whole(code, scope) for key, code in step.given.items()}
        callee = root.value if isinstance(root, typed.Literal) else None
        if callee and not self.shows(callee) and callee not in self._open:
            inputs = {one.key: one for one in callee.inputs.values()}
            inner = {key: scope[key] for key in inputs if key in scope and "#" not in key}
            inner |= {key: prose.inliner.bound(inputs[key].label, value) for key, value in given.items()}
            scope |= {key: spoken(name) for name, (key, _) in step.outcome.items()}
            return replace(self.in_place(callee, inner), rule=prose.rule())
        which = prose.value(Part.whole(step.action, scope))
        is_named = isinstance(root, typed.Literal | typed.Conditional)
        values = ((spoken(key), prose.value(one, Level.TEST)) for key, one in given.items())
        told = [say("{} as the {}", words, name) for name, words in values if str(words) != f"the {name}"]
        doing = say("follow {}" if is_named else "follow the procedure that is {}", which)
        outcome = [spoken(key.partition("#")[0]) for key, _ in step.outcome.values()][:1]
        return Item(
            prose.rule(
                doing + (say(", with {}", listing(told)) if told else ""),
                *(say("call what comes of it the {}", name) for name in outcome),
            )
        )

    def in_place(self, action: ActionRule, scope: Scope) -> Item:
        """A hidden action, where it is run."""
        self._open.append(action)
        inside = self.action(action, scope)
        self._open.pop()
        has_a_stop = any(isinstance(step, typed.StopIf) for step in action.all_steps())
        words = sentence(filled(self.program, action.notes.about))
        return Item((), inside, title=title_of(action) if has_a_stop else "", words=words, marks=action.notes.marks)

    def term(self, term: FormulaRule | Constant | Field) -> Item:
        """A named formula, a constant, or a field that is worked out."""
        name, prose, marks = term.notes.called(term.name), self.prose(), term.notes.marks
        words = sentence(filled(self.program, term.notes.about))
        if isinstance(term, Constant):
            return Item(_constant(term), title=titled(name), words=words, marks=marks)
        section = self.program.tree.mapping("sheet" if isinstance(term, Field) else "formulas")
        about = section.mapping(fold(term.name)).get("about")
        if isinstance(term, Field):
            assert term.derived
            term = term.derived
        body = Part.whole(term.body, {one.key: one.label for one in term.takes if one.key != "self"})
        reads = [prose.filled_in(Part.whole(term.reads, body.scope))] if term.reads and not words else []
        if term.returns is t.BOOL:
            rule = prose.rule(*reads, say("that is so if {}", prose.test(body)))
        else:
            rule = prose.rule(*reads, *prose.stating("it", "is", body, name))
        marks += from_house_rule(term.scalar.place)
        if about and is_outdated(words, about.source, marks + marks_beneath([term.body])):
            words = phrase()
        return Item(rule, title=titled(name), words=words, marks=marks, used=tuple(prose.inliner.used))


def _constant(constant: Constant) -> Rule:
    if isinstance(constant.value, Map) and not isinstance(constant.value, Entry):
        pairs = constant.value.values.items()
        return (sentence(phrase("; ".join(f"{in_words(key)}: {in_words(one)}" for key, one in pairs))),)
    if isinstance(constant.value, bool):
        return (phrase(f"This rule is {'' if constant.value else 'not '}in force."),)
    return (sentence(say("it is {}", value_in_words(constant.value))),)


def _arm(test: Rule, inside: tuple[Item, ...]) -> Item:
    """A test and what follows from it; on one line, if that is one plain sentence."""
    only = inside[0] if len(inside) == 1 else None
    if only and not (only.inside or only.title or only.words or only.notes.hidden):
        match (*test, *only.rule):
            case (Phrase() as opening, Phrase() as then) if only.steps and not isinstance(only.steps[0], typed.Say):
                *condition, _ = opening
                first, *rest = then
                first = first[:1].lower() + first[1:] if isinstance(first, str) else first
                return replace(only, rule=(phrase(*condition, ", ", first, *rest),))
    return Item(test, inside or (Item((phrase("Nothing happens."),)),))


def unworded_marks(item: Item) -> Iterator[Mark]:
    if not item.words:
        yield from (*item.marks, *marks_beneath([code for step in item.steps for code in step.codes]))
        yield from (mark for one in item.inside for mark in unworded_marks(one))
