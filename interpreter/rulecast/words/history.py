"""What a traced routine told, as a tree: actions hold steps, and steps hold the terms that they worked out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, assert_never

from rulecast.base.names import fold, spoken, titled
from rulecast.engine.lower.ir import Event
from rulecast.engine.runtime.evaluator import Told
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import CONVERSIONS, Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import ActionRule, Field, FormulaRule, Row
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import CharacterId, Entry, RolledPool, Value


class FormulaCall(NamedTuple):
    formula: FormulaRule
    body: Term
    reads: Term | None


@dataclass(eq=False)
class Term:
    """A part of a formula, with its value. `parts` are those of its own parts that were worked out, in order."""

    code: Code
    expr: Expr
    value: Value
    depth: int
    parts: list[Term]
    source: Term | StepFormula | None = None  # of a name: the argument or the step that gave its value
    call: FormulaCall | None = None
    thrown: Sequence[int] = ()  # of a roll: every die, kept or not
    row: Row | None = None
    added: Sequence[tuple[Field, Value]] = ()  # of a field: what effects add to it, which its value includes
    columns: frozenset[str] = frozenset()  # of a look-up: those that were read
    holder: Term | None = None  # the entry or the look-up that it is, or is a part of
    rolled: bool = False  # dice were rolled in it
    chancy: bool = False  # it depends on dice

    @property
    def bare(self) -> Term:
        """Without the conversions that the checker put around it."""
        return self.parts[0].bare if self.operator in CONVERSIONS else self

    @property
    def operator(self) -> Op | None:
        return typed.operator_of(self.expr)

    @property
    def is_literal(self) -> bool:
        return isinstance(self.expr, typed.Literal)

    @property
    def written(self) -> str:
        return self.code.text[self.expr.start : self.expr.end]

    @property
    def amount(self) -> Value:
        """Its value; for a pool of numbers, their sum."""
        has_symbols = isinstance(self.value, RolledPool) and self.value.has_symbols
        is_a_sum = t.required(self.expr.type) is t.POOL and self.value is not None and not has_symbols
        return sum(self.value) if is_a_sum else self.value

    @property
    def origin(self) -> Term | None:
        """Of a name: the term that gave its value."""
        return self.source.term if isinstance(self.source, StepFormula) else self.source

    def walk(self) -> Iterator[Term]:
        """Each term in it, in the order in which they were finished."""
        for part in (*self.parts, self.call.body) if self.call else self.parts:
            yield from part.walk()
        yield self


@dataclass(eq=False)
class StepFormula:
    """One formula of a step."""

    step: typed.Step
    name: str
    term: Term
    target: list[Term]  # the terms that found what a `set` changes
    readers: int = 0  # the later formulas that use its value
    overrides: bool = False  # it gives a result that an earlier step had given


class Clamped(NamedTuple):
    field: Field
    wanted: Value
    value: Value
    whose: CharacterId | None


@dataclass(eq=False)
class StepRun:
    step: typed.Step
    roller: CharacterId | None
    depth: int
    reads: Term | None = None
    items: list[StepFormula | StepRun | ActionRun | Clamped | str] = field(default_factory=list)
    rolled: bool = False


@dataclass(eq=False)
class ActionRun:
    action: ActionRule
    title: str | None  # the author's
    characters: list[CharacterId]
    depth: int
    items: list[StepRun] = field(default_factory=list)
    results: dict[str, Value] = field(default_factory=dict)
    sources: dict[str, StepFormula] = field(default_factory=dict)  # what gave each local its value, by key
    chosen: tuple[Value, ...] = ()
    last_words: str = ""  # the message that it stopped with

    @property
    def heading(self) -> str:
        if self.title is not None:
            return self.title
        if not self.characters:
            return titled(self.action.name)
        actor, *others = map(in_words, self.characters)
        return f"{actor}: {spoken(self.action.name)}" + (f" against {' and '.join(others)}" if others else "")

    @property
    def stands_alone(self) -> bool:
        """A helper with no title and no dice reads as a part of the action that calls it."""
        return self.title is not None or any(step.rolled for step in self.items)


def works_in(run: ActionRun | StepRun, *, inner_actions: bool) -> Iterator[StepFormula]:
    for item in run.items:
        if isinstance(item, StepFormula):
            yield item
        elif isinstance(item, StepRun) or (inner_actions and isinstance(item, ActionRun)):
            yield from works_in(item, inner_actions=inner_actions)


def sized_by(parts: Iterable[Term]) -> CharacterId | None:
    """Unless the author says, dice belong to the one character whose fields give these parts of their roll."""
    people, waiting = set(), [*parts]
    while waiting:
        for term in waiting.pop().walk():
            if isinstance(term.expr, typed.FieldRead):
                people.add(term.parts[0].value)
            elif isinstance(term.source, Term):
                waiting.append(term.source)
    return people.pop() if len(people) == 1 else None


class HistoryBuilder:
    """It can follow `events` while they are still being told."""

    def __init__(self, events: Sequence[Told]) -> None:
        self.events, self._read = events, 0
        self.actions: list[ActionRun] = []
        self.steps: list[StepRun] = []
        self.terms: list[Term] = []
        self.arguments: list[dict[str, Term]] = []  # of each call that is open
        self.chancy_fields: set[tuple[CharacterId, str]] = set()
        self.reads: Term | None = None
        self.ahead: dict[str, Any] = {}  # what has been told of the term that comes next

    def step_at(self, depth: int) -> StepRun | None:
        while self.steps and self.steps[-1].depth >= depth:
            self.steps.pop()
        return self.steps[-1] if self.steps else None

    def catch_up(self) -> None:
        for told in self.events[self._read :]:
            self._record(told)
        self._read = len(self.events)

    def roller(self, roll: Expr) -> CharacterId | None:
        """Of the dice that come next: whom their step is `by`, whose fields size them, or else who is acting."""
        self.catch_up()
        parts = roll.children if isinstance(roll, typed.DiceRoll) else ()
        stated = [step.roller for step in reversed(self.steps)]
        owner = sized_by(term for term in self.terms[-len(parts) :] if any(term.expr is part for part in parts))
        acting = [run.characters[0] for run in reversed(self.actions) if run.characters]
        return next(filter(None, [*stated, owner, *acting]), None)

    def _record(self, told: Told) -> None:
        event, depth, about, values = told
        match event:
            case Event.TERM:
                self._term(depth, *about, *values)
            case Event.DICE:
                self.ahead["thrown"] = values[0]
            case Event.ROW:
                self.ahead["row"] = values[0]
            case Event.ADDED:
                if values[0]:
                    self.ahead.setdefault("added", []).append((about, values[0]))
            case Event.CALL:
                given = self.terms[len(self.terms) - len(about.takes) :]
                self.arguments.append({one.key: term for one, term in zip(about.takes, given, strict=True)})
            case Event.RETURN:
                self.arguments.pop()
                self.ahead["call"], self.reads = FormulaCall(about, self.terms.pop(), self.reads), None
            case Event.READS if self.arguments:
                self.reads = self.terms.pop()
            case Event.READS:
                self.steps[-1].reads = self.terms.pop()
            case Event.BEGIN:
                self._begin(ActionRun(about, values[0], list(values[1:]), depth))
            case Event.END:
                self._end(depth, dict(zip(about.results, values, strict=True)))
            case Event.STEP:
                outer, action, run = self.step_at(depth), self.actions[-1], StepRun(about, values[0], depth)
                (outer if outer and outer.depth > action.depth else action).items.append(run)
                self.steps.append(run)
            case Event.WORKED_OUT:
                self._worked_out(depth, about[1])
            case Event.SAY:
                self.steps[-1].items.append(values[0])
                self.actions[-1].chosen += tuple(values[1:])
                if isinstance(self.steps[-1].step, typed.StopIf):
                    self.actions[-1].last_words = values[0]
            case Event.BOUNDED:
                if values[0] != values[1]:
                    self.steps[-1].items.append(Clamped(about, *values))
            case _:
                assert_never(event)

    def _begin(self, run: ActionRun) -> None:
        if caller := self.step_at(run.depth):
            outer = self.actions[-1]
            known = {key: work for key, work in outer.sources.items() if outer.action.inputs.find(key)}
            known |= {fold(work.name): work for work in caller.items if isinstance(work, StepFormula) and work.name}
            run.sources = {key: work for key, work in known.items() if run.action.inputs.find(key)}
            caller.items.append(run)
        self.actions.append(run)

    def _end(self, depth: int, results: dict[str, Value]) -> None:
        run, caller = self.actions[-1], self.step_at(depth)
        run.results = results
        if caller and isinstance(caller.step, typed.Do):
            self.actions.pop()
            for name, (key, _) in caller.step.outcome.items():
                self.actions[-1].sources.pop(key, None)
                if name in run.sources:
                    self.actions[-1].sources[key] = run.sources[name]

    def _worked_out(self, depth: int, name: str) -> None:
        run, sources = self.step_at(depth), self.actions[-1].sources
        assert run
        work, self.terms = StepFormula(run.step, name, self.terms.pop(), self.terms), []
        run.items.append(work)
        for source in {one.source for one in work.term.walk() if isinstance(one.source, StepFormula)}:
            source.readers += 1
        if work.term.rolled or any(term.rolled for term in work.target):
            for one in self.steps:
                one.rolled = True
        match run.step:
            case typed.Let(key=key):
                sources[key] = work
            case typed.Set(target=Code(root=typed.Local(key=key))):
                work.overrides = key in sources and sources[key].term.value != work.term.value
                sources[key] = work
            case typed.Set(target=Code(root=typed.FieldRead(field=changed))) if work.term.chancy:
                self.chancy_fields.add((work.target[0].value, changed.name))

    def _term(self, depth: int, code: Code, expr: Expr, value: Value) -> None:
        start = len(self.terms)
        while start and self.terms[start - 1].depth > depth:
            start -= 1
        term = Term(code, expr, value, depth, self.terms[start:], **self.ahead)
        self.terms[start:], self.ahead = [term], {}
        inside = [*term.parts, term.call.body] if term.call else term.parts
        term.rolled = typed.rolls(expr) or any(one.rolled for one in inside)
        term.chancy = term.rolled or any(one.chancy for one in inside)
        if isinstance(expr, typed.FieldRead):
            term.chancy |= (term.parts[0].value, expr.field.name) in self.chancy_fields
        elif isinstance(expr, typed.Local):
            term.source = (self.arguments[-1] if self.arguments else self.actions[-1].sources).get(expr.key)
            if origin := term.origin:
                term.chancy, term.holder = origin.chancy, origin.holder
        elif isinstance(expr, typed.Member) or term.operator in (Op.ITEM, Op.PRESENT):
            term.holder = term.parts[0].holder
            if term.holder and isinstance(expr, typed.Member):
                term.holder.columns |= {fold(expr.field.name)}
        elif inside and (term.call or isinstance(expr, typed.Conditional)):
            term.holder = inside[-1].holder
        if term.row or isinstance(value, Entry):
            term.holder = term


def history(events: Sequence[Told]) -> ActionRun:
    """The outermost action."""
    builder = HistoryBuilder(events)
    builder.catch_up()
    return builder.actions[0]
