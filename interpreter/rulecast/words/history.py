"""What a traced routine told, as a tree: actions hold steps, and steps hold the terms that they worked out."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple, assert_never

from rulecast.base.names import fold
from rulecast.engine.lower.ir import Event
from rulecast.engine.runtime.evaluator import Told
from rulecast.language.model import typed
from rulecast.language.model.operations import Op
from rulecast.language.model.program import ActionRule, Field, FormulaRule, Row
from rulecast.language.model.typed import Code, Expr
from rulecast.language.model.values import CharacterId, Entry, Value


class Call(NamedTuple):
    formula: FormulaRule
    body: Term
    reads: Term | None


class Term:
    """A part of a formula, with its value. `parts` are those of its own parts that were worked out, in order."""

    def __init__(self, code: Code, expr: Expr, value: Value, depth: int, parts: list[Term]) -> None:
        self.code = code
        self.expr = expr
        self.value = value
        self.depth = depth
        self.parts = parts
        self.source: Term | Work | None = None  # of a name: the argument or the step that gave its value
        self.call: Call | None = None
        self.thrown: list[int] = []  # of a roll: every die, kept or not
        self.row: Row | None = None
        self.added: list[tuple[Field, Value]] = []  # of a field: what effects add to it, which its value includes
        self.columns: set[str] = set()  # of a look-up: those that were read
        self.holder: Term | None = None  # the entry or the look-up that it is, or is a part of
        self.rolled = False  # dice were rolled in it
        self.chancy = False  # it depends on dice

    @property
    def bare(self) -> Term:
        """Without the conversions that the checker put around it."""
        term, inner = self, typed.unconverted(self.expr)
        while term.expr is not inner:
            term = term.parts[0]
        return term

    @property
    def operator(self) -> Op | None:
        return typed.operator_of(self.expr)

    def walk(self) -> Iterator[Term]:
        """Each term in it, in the order in which they were finished."""
        for part in (*self.parts, *([self.call.body] if self.call else ())):
            yield from part.walk()
        yield self


class Work:
    """One formula of a step. `target` holds the terms that found what a `set` changes."""

    def __init__(self, step: StepRun, name: str, term: Term, target: list[Term]) -> None:
        self.step = step
        self.name = name
        self.term = term
        self.target = target
        self.readers = 0  # the later formulas that use its value
        self.overrides = False  # it gives a result that an earlier step had given


class Bounded(NamedTuple):
    field: Field
    wanted: Value
    value: Value
    whose: CharacterId | None


class StepRun:
    def __init__(self, step: typed.Step, roller: CharacterId | None, depth: int) -> None:
        self.step = step
        self.roller = roller
        self.depth = depth
        self.reads: Term | None = None
        self.items: list[Work | StepRun | ActionRun | Bounded | str] = []
        self.rolled = False


class ActionRun:
    def __init__(self, action: ActionRule, title: str | None, characters: list[CharacterId], depth: int) -> None:
        self.action = action
        self.title = title
        self.characters = characters
        self.depth = depth
        self.items: list[StepRun] = []
        self.results: dict[str, Value] = {}
        self.sources: dict[str, Work] = {}  # what gave each local its value, by key
        self.chosen: list[Value] = []
        self.last_words: str | None = None  # the message that it stopped with


class _Historian:
    def __init__(self) -> None:
        self.actions: list[ActionRun] = []
        self.steps: list[StepRun] = []
        self.terms: list[Term] = []
        self.arguments: list[dict[str, Term]] = []  # of each call that is open
        self.chancy_fields: set[tuple[CharacterId, str]] = set()
        self.reads: Term | None = None
        self.call: Call | None = None
        self.thrown: list[int] = []
        self.row: Row | None = None
        self.added: list[tuple[Field, Value]] = []

    def step_at(self, depth: int) -> StepRun | None:
        while self.steps and self.steps[-1].depth >= depth:
            self.steps.pop()
        return self.steps[-1] if self.steps else None

    def record(self, told: Told) -> None:
        event, depth, about, values = told
        match event:
            case Event.TERM:
                self._term(depth, *about, *values)
            case Event.DICE:
                self.thrown = values[0]
            case Event.ROW:
                self.row = values[0]
            case Event.ADDED:
                self.added += [(about, values[0])] if values[0] else []
            case Event.CALL:
                given = self.terms[len(self.terms) - len(about.takes) :]
                self.arguments.append({field.key: term for field, term in zip(about.takes, given, strict=True)})
            case Event.RETURN:
                self.arguments.pop()
                self.call, self.reads = Call(about, self.terms.pop(), self.reads), None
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
                self._worked_out(depth, *about)
            case Event.SAY:
                self.steps[-1].items.append(values[0])
                self.actions[-1].chosen += values[1:]
                if isinstance(self.steps[-1].step, typed.StopIf):
                    self.actions[-1].last_words = values[0]
            case Event.BOUNDED:
                if values[0] != values[1]:
                    self.steps[-1].items.append(Bounded(about, *values))
            case _:
                assert_never(event)

    def _begin(self, run: ActionRun) -> None:
        if caller := self.step_at(run.depth):
            outer = self.actions[-1]
            run.sources = {key: work for key, work in outer.sources.items() if outer.action.inputs.find(key)}
            run.sources |= {fold(work.name): work for work in caller.items if isinstance(work, Work) and work.name}
            run.sources = {key: work for key, work in run.sources.items() if run.action.inputs.find(key)}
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

    def _worked_out(self, depth: int, code: Code, name: str) -> None:
        run = self.step_at(depth)
        assert run
        work, step = Work(run, name, self.terms.pop(), self.terms), run.step
        self.terms = []
        run.items.append(work)
        for source in {one.source for one in work.term.walk() if isinstance(one.source, Work)}:
            source.readers += 1
        if work.term.rolled or any(term.rolled for term in work.target):
            for one in self.steps:
                one.rolled = True
        if isinstance(step, typed.Let):
            self.actions[-1].sources[step.key] = work
        elif isinstance(step, typed.Set) and isinstance(step.target.root, typed.Local):
            earlier = self.actions[-1].sources.get(step.target.root.key)
            work.overrides = earlier is not None and earlier.term.value != work.term.value
            self.actions[-1].sources[step.target.root.key] = work
        elif isinstance(step, typed.Set) and work.term.chancy and isinstance(step.target.root, typed.FieldRead):
            self.chancy_fields.add((work.target[0].value, step.field.name))

    def _term(self, depth: int, code: Code, expr: Expr, value: Value) -> None:
        start = len(self.terms)
        while start and self.terms[start - 1].depth > depth:
            start -= 1
        term = Term(code, expr, value, depth, self.terms[start:])
        self.terms[start:] = [term]
        term.call, term.added, self.call, self.added = self.call, self.added, None, []
        inside = [*term.parts, *([term.call.body] if term.call else ())]
        term.rolled = typed.rolls(expr) or any(one.rolled for one in inside)
        term.chancy = term.rolled or any(one.chancy for one in inside)
        if typed.rolls(expr):
            term.thrown = self.thrown
        elif isinstance(expr, typed.Lookup):
            term.row, term.holder = self.row, term
        elif isinstance(expr, typed.FieldRead):
            term.chancy |= (term.parts[0].value, expr.field.name) in self.chancy_fields
        elif isinstance(expr, typed.Local):
            term.source = source = (self.arguments[-1] if self.arguments else self.actions[-1].sources).get(expr.key)
            if origin := source.term if isinstance(source, Work) else source:
                term.chancy, term.holder = origin.chancy, origin.holder
        elif isinstance(expr, typed.Member) or term.operator in (Op.ITEM, Op.PRESENT):
            term.holder = holder = term.parts[0].holder
            if holder and isinstance(expr, typed.Member):
                holder.columns.add(fold(expr.field.name))
        elif inside and (term.call or isinstance(expr, typed.Conditional)):
            term.holder = inside[-1].holder
        if isinstance(value, Entry):
            term.holder = term


def history(events: Iterable[Told]) -> ActionRun:
    """The outermost action."""
    recorder = _Historian()
    for told in events:
        recorder.record(told)
    return recorder.actions[0]
