"""Cuts a routine down to what some of its outputs depend on."""

from rulecast.engine.lower import liveness
from rulecast.engine.lower.ir import Assign, Block, If, Instruction, Loop, Refuse, Reg, RollDice, Routine, rebuilt


def sliced(routine: Routine, outputs: list[Reg]) -> Routine:
    """A step that could only fail, or only note an assumption, stays if it needs nothing more."""
    sources: dict[Reg, list[tuple[Instruction, ...]]] = {}  # each instruction that writes it, after those that it is in
    waiting: list[tuple[Instruction, ...]] = []

    def note(block: Block, around: tuple[Instruction, ...]) -> None:
        for step in block:
            if isinstance(step, Assign | RollDice):
                sources.setdefault(step.target, []).append((*around, step))
            elif isinstance(step, Refuse):
                waiting.append((*around, step))
            elif isinstance(step, If | Loop):
                for inner in (step.then, step.otherwise) if isinstance(step, If) else (step.head, step.body):
                    note(inner, (*around, step))

    note(routine.body, ())
    needed, kept = set(outputs), set[Instruction]()
    waiting += [path for register in outputs for path in sources.get(register, ())]
    while waiting:
        for step in set(waiting.pop()) - kept:
            kept.add(step)
            waiting += [path for register in set(step.reads) - needed for path in sources.get(register, ())]
            needed.update(step.reads)

    def cut(block: Block) -> Block:
        is_free = (not isinstance(one, RollDice | Loop) and needed.issuperset(one.reads) for one in block)
        return [
            rebuilt(one, lambda same: same, cut)
            for one, free in zip(block, is_free, strict=True)
            if free or one in kept
        ]

    return liveness.finish(cut(routine.body), outputs)
