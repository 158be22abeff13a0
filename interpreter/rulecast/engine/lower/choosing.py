"""Lowers a `choose` step."""

from collections.abc import Callable

from rulecast.base.names import spoken
from rulecast.engine.lower.builder import FALSE, NOTHING, ONE, TRUE, Watch
from rulecast.engine.lower.ir import Const, Decide, Event, Operand, Reg
from rulecast.engine.lower.lowering import Lowering
from rulecast.language.model import typed
from rulecast.language.model.program import Program
from rulecast.language.model.typed import Code
from rulecast.language.semantics.operators import Site
from rulecast.language.semantics.primitives import P


def _can_refuse(program: Program) -> bool:
    return any(isinstance(step, typed.Require) for action in program.actions.values() for step in action.all_steps())


def choose(lowering: Lowering, step: typed.Choose, actor: Operand, worked_out: Callable[[Code, str], Operand]) -> None:
    """Unless the step says whose choice it is, it is the `actor`'s."""
    b, deciders = lowering.builder, lowering.deciders
    may_defer = not b.for_odds  # a decider at the table may leave it to `usually`
    options = b.hold(worked_out(step.over, ""))
    chooser = b.hold(b.at_most(Watch.MARKS, lowering.code, step.by)) if step.by else actor
    value = first = b.attempt(P.FIRST_OPTION, options, Const(Site(step.over, step.over.root)))

    def usual() -> Operand:
        return lowering.tactics(step, chooser, options, as_written) if lowering.tactics else as_written()

    def as_written() -> Operand:
        if not (usually := step.usually):
            return first
        value = b.hold(b.storable(worked_out(usually, step.label), usually.root.type))
        if not (isinstance(options, Const) and value.among == options.value):
            b.attempt(P.AN_OPTION, value, options, Const(Site(usually, usually.root)))
        return value

    def decided() -> Operand:
        as_usual = first  # best play may take it, even if it is sure to be refused
        if step.usually and not may_defer and _can_refuse(lowering.program):
            as_usual = b.hold(b.storable(lowering.quietly(step.usually), step.usually.root.type))
        b.flush()
        b.emit(Decide(at := Reg(), options, chooser, as_usual, step))
        is_left = b.apply(P.EQUAL, at, NOTHING) if may_defer else FALSE
        return b.choose(is_left, usual, lambda: b.apply(P.AT, options, at))

    decides: Operand = TRUE if deciders == "all" else FALSE
    if deciders and deciders != "all":
        decides = b.apply(P.CONTAINS, Const(frozenset(deciders)), chooser)
    if decides is FALSE or may_defer or not isinstance(options, Const) or len(options.value) > 1:
        value = b.choose(decides, decided, usual)
    if isinstance(value, Reg):
        value.name = value.name or step.label
        if isinstance(options, Const):
            value.among = value.among or options.value
            value = first if len(options.value) == 1 else value
    lowering.locals[step.key] = value
    lowering.holding(step.over.root.type, options)
    if b.watch == Watch.TRACE:
        label = step.notes.label or spoken(step.label)
        told = b.apply(P.CHOICE_IN_WORDS, Const(label), chooser, value)
        is_open = b.apply(P.ABOVE, b.apply(P.LENGTH, options), ONE)
        b.branch(is_open, lambda: b.observe(Event.SAY, None, told, value))
