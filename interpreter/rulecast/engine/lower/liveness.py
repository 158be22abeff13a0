"""Drops what no output depends on, and notes where each register is last used."""

from rulecast.base.graphs import closure
from rulecast.engine.lower.ir import Assign, Block, If, Loop, Refuse, Reg, RollDice, Routine, instructions


def finish(body: Block, outputs: list[Reg]) -> Routine:
    live = set(outputs)
    has_loops = any(isinstance(one, Loop) for one in instructions(body))
    return Routine(_prune(body, live, _needed(body, outputs) if has_loops else set()), live, outputs)


def _needed(body: Block, outputs: list[Reg]) -> set[Reg]:
    """A tally that only feeds itself looks alive in a loop; this tells it from what matters."""
    feeds: dict[Reg, list[Reg]] = {}
    waiting = list(outputs)
    for instruction in instructions(body):
        if isinstance(instruction, Assign) and not instruction.may_fail:
            feeds.setdefault(instruction.target, []).extend(instruction.reads)
        else:
            waiting += instruction.reads
    return set(closure(waiting, lambda register: feeds.get(register, ())))


def _prune(block: Block, live: set[Reg], needed: set[Reg]) -> Block:
    """Walks backwards. `live` comes in as what is read after the block, and leaves as what is read before it."""
    kept: Block = []
    for instruction in reversed(block):
        if isinstance(instruction, (Assign, RollDice)):
            if instruction.target not in live and isinstance(instruction, Assign) and not instruction.may_fail:
                continue
            instruction.dies = tuple({*instruction.reads, instruction.target} - live)
            live.discard(instruction.target)
        elif isinstance(instruction, If):
            if not _prune_if(instruction, live, needed):
                continue
        elif isinstance(instruction, Loop):
            _prune_loop(instruction, live, needed)
            kept.append(instruction)
            continue
        elif isinstance(instruction, Refuse):
            live.clear()
        else:
            instruction.dies = tuple(set(instruction.reads) - live)
        live.update(instruction.reads)
        kept.append(instruction)
    return kept[::-1]


def _prune_if(branch: If, live: set[Reg], needed: set[Reg]) -> bool:
    then, otherwise = set(live), set(live)
    branch.then, branch.otherwise = _prune(branch.then, then, needed), _prune(branch.otherwise, otherwise, needed)
    if not branch.then and not branch.otherwise:
        return False
    live.clear()
    live.update(then, otherwise, branch.reads)
    branch.unused_by_then, branch.unused_by_otherwise = tuple(live - then), tuple(live - otherwise)
    return True


def _prune_loop(loop: Loop, live: set[Reg], needed: set[Reg]) -> None:
    after = frozenset(live)
    live.update(_read_first([loop], set()) & needed)
    body = set(live)
    loop.body = _prune(loop.body, body, needed)
    head = body | after | set(loop.reads)
    loop.unused_by_body, loop.dies = tuple(head - body), tuple(head - after)
    loop.head = _prune(loop.head, head, needed)
    loop.unused_by_head = tuple(live - head)


def _read_first(block: Block, later: set[Reg]) -> set[Reg]:
    """The registers that may be read before they are written, by a block and by what reads `later` after it."""
    found = set(later)
    for instruction in reversed(block):
        if isinstance(instruction, Loop):
            found |= _read_first(instruction.head, _read_first(instruction.body, set()).union(instruction.reads))
            continue
        if isinstance(instruction, If):
            found = _read_first(instruction.then, found) | _read_first(instruction.otherwise, found)
        elif isinstance(instruction, Assign | RollDice):
            found.discard(instruction.target)
        found.update(instruction.reads)
    return found
