"""The outline that the book, `show` and `diff` print: each step in the author's words, and as a rule."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from typing import assert_never

from rulecast.base.names import spoken, titled
from rulecast.language.model import typed
from rulecast.language.model.program import ActionRule, Constant, Effect, Field, FormulaRule, Program
from rulecast.language.model.typed import Block, Code
from rulecast.language.model.values import NO_NOTES, Mark, Marks, Notes
from rulecast.phrasing.assignments import Assignment
from rulecast.phrasing.formulas import Cases, Prose, Rule
from rulecast.phrasing.inlining import Scope, may_roll, spoken_key
from rulecast.phrasing.phrase import Level, Phrase, Reference, listing, phrase, say, sentence
from rulecast.phrasing.vocabulary import effect_clause, labels_of, title_of
from rulecast.words.notes import filled_in, from_house_rule, is_outdated, marks_beneath


@dataclass(frozen=True)
class Item:
    """A step, a term or an effect."""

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

    def unworded_marks(self) -> Iterator[Mark]:
        if not self.words:
            yield from (*self.marks, *marks_beneath(code for step in self.steps for code in step.codes))
            yield from (mark for one in self.inside for mark in one.unworded_marks())


NOTHING_HAPPENS = (Item((phrase("Nothing happens."),)),)


def _written(block: Block) -> Iterator[typed.Step]:
    """Without what effects bring, which is told with each effect."""
    for step in block:
        if isinstance(step, typed.Guarded):
            yield from _written(step.otherwise)
        elif not step.wording.is_silent:
            yield step


def reads(prose: Prose, template: Code | None) -> Rule:
    """An author's `reads` or message, if there is one."""
    return (prose.filled_in(prose.open(template)),) if template else ()


class Outliner:
    """Without `hidden`, machinery is left out; but what the rest cannot do without is told in its place."""

    def __init__(self, program: Program, *, hidden: bool) -> None:
        self.program = program
        self.hidden = hidden
        self._open: list[ActionRule] = []  # the hidden actions that are being told in place

    @cached_property
    def _fields_read(self) -> set[Field]:
        steps = (step for action in self.program.actions.values() for step in action.all_steps())
        told = (step for step in steps if not (step.notes.hidden or isinstance(step, typed.Set)))
        codes = [code for step in told for code in step.codes] + [one.body for one in self.program.formulas.values()]
        return {one.field for code in codes for one in typed.walk(code.root) if isinstance(one, typed.FieldRead)}

    def shows(self, thing: Field | ActionRule | Effect) -> bool:
        if self.hidden or not thing.notes.hidden:
            return True
        return isinstance(thing, Field) and not thing.derived and thing in self._fields_read

    def action(self, action: ActionRule, scope: Scope | None = None) -> tuple[Item, ...]:
        scope = {**labels_of(action), **(scope or {})}
        steps, last = self.block(action.steps, scope), self.block(action.end, scope)
        return (*steps, Item((phrase("At the end, even after a stop:"),), last)) if last else steps

    def in_place(self, action: ActionRule, scope: Scope) -> Item:
        """A hidden action, where it is run."""
        self._open.append(action)
        inside = self.action(action, scope)
        self._open.pop()
        has_a_stop = any(isinstance(step, typed.StopIf) for step in action.all_steps())
        words = sentence(filled_in(self.program, action.notes.about))
        return Item((), inside, title=title_of(action) if has_a_stop else "", words=words, marks=action.notes.marks)

    def block(self, block: Block, scope: Scope) -> tuple[Item, ...]:
        found: list[Item] = []
        for _, group in groupby(_written(block), lambda step: step.place):  # the values of one `let` or `set`
            if steps := tuple(step for step in group if self._is_told(step, scope)):
                item = self._item(steps, Prose(self.program.rounding, scope))
                if item.rule or item.words or (item.title and item.inside):
                    found.append(item)
                elif item.inside:  # it is only a bracket round them
                    first, *rest = item.inside
                    notes = item.notes if first.notes == NO_NOTES else first.notes
                    found += [replace(first, marks=item.marks + first.marks, notes=notes), *rest]
        return tuple(found)

    def _is_told(self, step: typed.Step, scope: Scope) -> bool:
        is_hidden = step.notes.hidden or (isinstance(step, typed.Set) and not self.shows(step.field))
        if self.hidden or not is_hidden or may_roll(step):
            return True
        if isinstance(step, typed.Let):
            if any(map(self._may_change, typed.walk(step.value.root))):
                return True  # it keeps a value as it was
            scope[step.key] = step.value
        return isinstance(step, typed.Choose)

    def _may_change(self, expr: typed.Expr) -> bool:
        if isinstance(expr, typed.Local):
            return any(action.results.find(expr.key) for action in self.program.actions.values())
        return isinstance(expr, typed.FieldRead) and expr.field.name in self.program.changing

    def _item(self, steps: Block, prose: Prose) -> Item:
        first, told = steps[0], [self._step(step, prose) for step in steps]
        item, used = told[0], prose.inliner.used
        codes = [code for step in steps for code in step.codes]
        marks = (*first.notes.marks, *(mark for code in codes for mark in code.marks), *from_house_rule(first.place))
        marks += (*item.marks, *(mark for one in used for mark in one.notes.marks))
        if words := sentence(filled_in(self.program, first.notes.about)) or item.words:
            beneath = (*marks_beneath(codes), *(mark for one in item.inside for mark in one.unworded_marks()))
            if is_outdated(words, first.place.source, beneath):
                words, marks = phrase(), marks + tuple(mark for mark in beneath if mark.kind == "house rule")
        once = [phrase("This does not happen again while it is under way.")] if first.once else []
        return Item(
            (*once, *(line for one in told for line in one.rule)),
            item.inside,
            name=first.name or "",
            title=titled(first.notes.label or first.name or item.title),
            words=words,
            notes=first.notes,
            marks=marks,
            steps=item.steps if type(first) in (typed.Branch, typed.Group) else steps,  # its rule is that of its arms
            used=(*item.used, *used),
        )

    def _step(self, step: typed.Step, prose: Prose) -> Item:
        def value(code: Code) -> Phrase:
            return prose.value(prose.open(code))

        def saying(*said: Phrase | Cases, inside: Block = ()) -> Item:
            return Item(prose.rule(*reads(prose, step.wording.reads), *said), self.block(inside, prose.scope))

        match step:
            case typed.Let():
                name = prose.scope[step.key] = step.notes.label or spoken(step.label)
                return saying(*prose.naming(name, prose.open(step.value)))
            case typed.Set():
                return saying(*Assignment(prose, step.field, prose.open(step.target)).rule(prose.open(step.value)))
            case typed.Branch():
                arms = tuple(self._arms(step, prose, "if"))
                return arms[0] if len(arms) == 1 else Item((), arms)
            case typed.Require():
                test = prose.open(step.test)
                is_a_ban = "not" in str(Prose().test(test)).split()  # to spare a double negative
                form = "this is not allowed if {}" if is_a_ban else "this is not allowed unless {}"
                return Item(prose.rule(say(form, prose.test(test, holds=not is_a_ban))))
            case typed.StopIf():
                stop = say("that ends {}", title_of(self._open[-1])) if self._open else phrase("stop here")
                if not isinstance(step.test.root, typed.Literal):
                    stop = say("if {}, {}", prose.test(prose.open(step.test)), stop)
                varies = step.message and typed.Conditional in map(type, step.message.root.children)
                return saying(stop, *reads(prose, None if varies else step.message))
            case typed.Do():
                return self._do(step, prose)
            case typed.Repeat():
                form = "{} times" if isinstance(step.times.root, typed.Literal) else "as many times as {}"
                times = say(form, value(step.times).within(Level.SUM))
                if step.test:
                    times = say("as long as {}, but at most {}", prose.test(prose.open(step.test)), times)
                return saying(say("do this {}:", times), inside=step.steps)
            case typed.ForEach():
                each = say("for each {} among {}:", spoken_key(step.key), value(step.over))
                return saying(each, inside=step.steps)
            case typed.Choose():
                name = prose.scope[step.key] = step.notes.label or spoken(step.label)
                verb = say("{} chooses", value(step.by)) if step.by else "choose"
                choice = say("{} the {} from {}", verb, name, value(step.over))
                usual = prose.stating("the usual choice", "is", prose.open(step.usually), name) if step.usually else ()
                return Item(prose.rule(choice, *usual))
            case typed.Give() | typed.Lift():
                who, effect, is_given = value(step.who), step.effect, isinstance(step, typed.Give)
                if effect:
                    said = effect_clause(who, Reference(effect.label, effect), holds=is_given, now=True)
                else:
                    said = say("{} {} {}", who, "gains" if is_given else "loses", value(step.which))
                unit = "rounds" if effect and effect.ticks == "after_round" else "turns"
                lasts = say(", for {} {}", value(step.lasts).within(Level.SUM), unit) if step.lasts else ""
                return saying(said + lasts)
            case typed.Group():
                inside = self.block(step.steps, prose.scope)
                is_bare = len(inside) == 1 and not (inside[0].title or inside[0].words)
                return inside[0] if is_bare else Item((), inside)
            case typed.Say():
                return Item(prose.rule(*reads(prose, step.text)))
        assert_never(step)

    def _arms(self, step: typed.Branch, prose: Prose, opening: str) -> Iterator[Item]:
        test = prose.rule(say("{} {}:", opening, prose.test(prose.open(step.test))))
        announced = [Item(prose.rule(said)) for said in reads(prose, step.wording.reads)]
        arm = _arm(test, (*announced, *self.block(step.then, prose.scope)))
        yield replace(arm, steps=(step, *arm.steps))
        following = step.otherwise[0] if len(step.otherwise) == 1 else None
        if type(following) is typed.Branch and not (following.name or following.notes.about):
            first, *rest = self._arms(following, prose, "otherwise, if")
            marks = (*first.marks, *following.notes.marks, *from_house_rule(following.place))
            yield from (replace(first, marks=marks), *rest)
        elif inside := self.block(step.otherwise, prose.scope):
            yield _arm((phrase("Otherwise", ":"),), inside)

    def _do(self, step: typed.Do, prose: Prose) -> Item:
        root, given = step.action.root, {key: prose.open(code) for key, code in step.given.items()}
        callee = root.value if isinstance(root, typed.Literal) else None
        if callee and not self.shows(callee) and callee not in self._open:
            inputs = {one.key: one for one in callee.inputs.values()}
            inner = {key: prose.scope[key] for key in inputs if key in prose.scope}
            inner |= {key: prose.inliner.bound(inputs[key].label, value) for key, value in given.items()}
            prose.scope |= {key: spoken(name) for name, (key, _) in step.outcome.items()}
            return replace(self.in_place(callee, inner), rule=prose.rule())
        form = "follow {}" if isinstance(root, typed.Literal | typed.Conditional) else "follow the procedure that is {}"
        doing = say(form, prose.value(prose.open(step.action)))
        values = ((spoken(key), prose.value(one).within(Level.TEST)) for key, one in given.items())
        if told := [say("{} as the {}", words, name) for name, words in values if str(words) != f"the {name}"]:
            doing += say(", with {}", listing(told))
        outcome = [say("call what comes of it the {}", spoken_key(key)) for key, _ in step.outcome.values()]
        return Item(prose.rule(doing, *outcome[:1]))


def _arm(test: Rule, inside: tuple[Item, ...]) -> Item:
    """A test and what follows from it; on one line, if that is one plain sentence."""
    match test, inside:
        case [Phrase() as opening], [Item(rule=[Phrase() as then], inside=(), title="", steps=[step, *_]) as only]:
            if not (only.words or only.notes.hidden or isinstance(step, typed.Say)):
                *condition, _ = opening
                first, *rest = then
                first = first[:1].lower() + first[1:] if isinstance(first, str) else first
                return replace(only, rule=(phrase(*condition, ", ", first, *rest),))
    return Item(test, inside or NOTHING_HAPPENS)
