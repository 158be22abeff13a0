"""Lifts out what a routine works out from its inputs alone, such as `wounds + fatigue >= 12`.

Many inputs then look alike to the rest of it, which is solved once for them all.
"""

from collections import Counter
from functools import partial

from rulecast.engine.lower import liveness
from rulecast.engine.lower.ir import (
    Apply,
    Assign,
    Block,
    Const,
    Loop,
    Operand,
    Reg,
    RollDice,
    Routine,
    instructions,
    rebuilt,
)


def with_views(routine: Routine) -> tuple[Routine, dict[Reg, Operand]]:
    """The rest of the routine, and what each of its new inputs stands for. One may fail where it is not needed."""
    views: dict[Reg, Operand] = {}
    named: dict[Reg, Operand] = {}  # the registers that only ever hold such a value
    writes = Counter(one.target for one in instructions(routine.body) if isinstance(one, Assign | RollDice))

    def from_inputs(operand: Operand, written: set[Reg]) -> Operand | None:
        if isinstance(operand, Reg):
            return operand if operand in routine.inputs and operand not in written else named.get(operand)
        if isinstance(operand, Const):
            return operand
        parts = [part for one in operand.operands if (part := from_inputs(one, written))]
        return Apply(operand.primitive, tuple(parts)) if len(parts) == len(operand.operands) else None

    def lifted(operand: Operand, written: set[Reg]) -> Operand:
        if (found := from_inputs(operand, written)) and found.reads and operand not in routine.inputs:
            views[view := Reg()] = found
            return view
        if isinstance(operand, Apply):
            return Apply(operand.primitive, tuple([lifted(one, written) for one in operand.operands]))
        return operand

    def rewritten(block: Block, written: set[Reg]) -> Block:
        steps: Block = []
        for step in block:
            targets = {one.target for one in instructions([step]) if isinstance(one, Assign)}
            written = written | targets if isinstance(step, Loop) else written
            if not isinstance(step, Assign):
                steps.append(rebuilt(step, partial(lifted, written=written), partial(rewritten, written=written)))
            elif step.may_fail or step.target.pool or step.target in step.reads:  # a fault or an update stays whole
                steps.append(rebuilt(step, lambda same: same, list))
            else:
                steps.append(rebuilt(step, partial(lifted, written=written), list))
                if writes[step.target] == 1 and not step.target.mutable and (found := from_inputs(step.value, written)):
                    named[step.target] = found
            written = written | targets
        return steps

    return liveness.finish(rewritten(routine.body, set()), routine.outputs), views
