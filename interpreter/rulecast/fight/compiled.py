"""A line-up as a compiled module and its data. The module has the moves; who fights, and in what order, is data."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from functools import partial

from rulecast.engine.lower.builder import Watch
from rulecast.engine.lower.facts import FIGHTERS, ROUND, SCENE, SIDE, Assumptions, Facts, value_of
from rulecast.engine.lower.ir import Reg
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.native import binary as w
from rulecast.engine.native.operands import column_of
from rulecast.engine.native.routines import calls_of
from rulecast.engine.native.running import Entry, FailedTrial, Module, OnPause, Run
from rulecast.engine.native.translate import Assembly, Function
from rulecast.fight import kernel as k, moves
from rulecast.fight.line_up import LineUp
from rulecast.fight.moves import DOWN, UP
from rulecast.fight.order import DRAW, Position, mask
from rulecast.fight.stages import NEW_ROUND, Ordering, Stage, Turns, takes
from rulecast.fight.stalemates import Stalemates
from rulecast.fight.tally import Tally, winners_slots
from rulecast.language.model import types as t
from rulecast.language.model.values import Value


def _acts(line_up: LineUp) -> tuple[moves.Act, ...]:
    turns = [(leg, stage) for leg in line_up.legs for stage in leg.stages if isinstance(stage, Turns)]
    acts = (moves.Act(action, stage.together, bool(leg.interlude)) for leg, stage in turns for action in stage.parts)
    return tuple(dict.fromkeys(acts))


def _compile(line_up: LineUp, facts: Facts, assumptions: Assumptions) -> Module:
    assembly, rules = Assembly(), line_up.rules
    on_set = {value_of(field): k.touch for field in line_up.vital}

    def routine(move: moves.Move, people: int = 0, parties: int = 0) -> Callable[..., bytes]:
        roles = [Reg() for _ in range(people + parties)]
        lowered = moves.lowered(line_up, Lowering(facts, Watch.MARKS, assumptions), move, roles)
        del lowered.outputs[1:]  # the facts are changed where they lie
        return calls_of(assembly, lowered, roles[:people], roles[people:], on_set)

    def dispatch(function: Function, move: bytes, *roles: bytes) -> bytes:
        code = calls[0](function, *roles)
        for number, call in enumerate(calls[1:], 1):
            code = w.branch(move + w.const(number) + w.EQUAL, call(function, *roles), code, w.VALUE_IF)
        return code

    calls = [routine(act, people=2, parties=2) for act in _acts(line_up)]
    assembly.supplied = {
        "act": dispatch,
        "lapse": routine(moves.lapse),
        "status": routine(moves.status, people=1),
        "target": routine(moves.target, people=1, parties=2) if rules.target else lambda *_: w.UNREACHABLE,
        "initiative": routine(moves.initiative, people=1) if rules.initiative else lambda *_: w.UNREACHABLE,
        "answers": routine(moves.answers),
    }
    # These are written or counted, whether or not a move reads them.
    program = line_up.scene.program
    fields = (*program.fields_of(line_up.fighters[0]).values(), *program.shared.fields.values())
    for fact in (ROUND, *(value_of(field) for field in fields if field.name in program.changing)):
        column_of(assembly, fact)
    return Module(assembly, k.sample_fights)


class CompiledFight:
    """Raises NotCompiled if Python must play all of it."""

    def __init__(self, line_up: LineUp, stalemates: Sequence[Stalemates]) -> None:
        self.line_up, self._stalemates, scene = line_up, stalemates, copy(line_up.scene)
        scene.read = set()  # what these moves may read says nothing of this line-up
        facts, self._acts = Facts(scene, {}, line_up.questions), _acts(line_up)
        self.run = Run((self._acts, moves.key_of(line_up)), facts, partial(_compile, line_up, facts))
        self._cell = self.run.image.cell
        self._fields = [scene.program.fields_of(who)[name] for who, name in line_up.keys]
        self._cells = [self._cell(who, value_of(one)) for (who, _), one in zip(line_up.keys, self._fields, strict=True)]
        # What each heading of the module's tally counts.
        self._headings: list[tuple[Value, ...]] = [("answer", at) for at in range(len(line_up.questions))]
        self.run.load(
            legs=[*map(self._leg, line_up.legs)],
            fields=self._cells,
            round_cell=self._cell(SCENE, ROUND),
            checkpoints=stalemates[0].checkpoints,
            tests_all=line_up.tests_all,
        )

    def _leg(self, leg: LineUp) -> k.CompiledLeg:
        position, has_rounds = leg.begins_at, NEW_ROUND in leg.stages
        round = leg.stages[leg.stages.index(NEW_ROUND) + 1 :] if has_rounds else ()
        sides = [k.Side(side, self._counted(leg, number)) for number, side in enumerate(leg.sides)]
        seated = [(self._cell(who, "side"), side) for side in sides for who in side.members]
        return k.CompiledLeg(
            fighters=leg.fighters,
            sides=sides,
            start=[one for one in (*self._start(leg), *seated) if one[0]],
            order=leg.names(dict.fromkeys([*position.order, *range(len(leg.fighters))])),
            opening=self._opening(leg),
            round=[self._stage(leg, stage) for stage in round],
            limit=leg.limit if has_rounds else 0,
            fewest_sides=1 + has_rounds,
            is_afresh=bool(position.afresh),
            if_drawn=self._counted(leg, DRAW),
            if_undecided=self._counted(leg, None),
            is_last=not leg.then,
            ranked=leg.fighters,
        )

    def _start(self, leg: LineUp) -> k.Cells:
        """The first side goes on to a later leg as it was left."""
        facts, position = leg.facts(), leg.begins_at
        status = {who: 0 for other in self.line_up.legs for who in other.fighters if who not in leg.fighters}
        for seat, who in enumerate(leg.fighters):
            if leg.side_of[seat] or not leg.leg:
                stands = (position.up & ~position.down | position.afresh) >> seat & 1
                status[who] = UP if stands else k.FELL | (UP | DOWN) * (position.up >> seat & 1)
        return [
            *(() if leg.leg else zip(self._cells, leg.start, strict=True)),
            *((self._cell(who, "status"), one) for who, one in status.items()),
            *((self._cell(who, SIDE), facts.read(who, SIDE)) for who in facts.sheets),
            (self._cell(SCENE, FIGHTERS), facts.read(SCENE, FIGHTERS)),
            (self._cell(SCENE, ROUND), leg.first_round),
        ]

    def _opening(self, leg: LineUp) -> list[k.Stage]:
        """What is left from where it begins."""
        position, machine, stages = leg.begins_at, leg.order_of_play(), []
        if position.afresh:
            changed = [who for seat, who in enumerate(leg.fighters) if position.afresh >> seat & 1]
            stages.append(k.Stage(k.TESTING, changed if machine.is_together(position) else None))
            position = position._replace(up=position.up | position.afresh)
        for at, stage in enumerate(leg.stages[position.stage :]):
            if stage == NEW_ROUND:
                break
            if at or not isinstance(stage, Turns) or (stage.once and position.acting is None and not position.gone):
                stages.append(self._stage(leg, stage))
            else:
                stages += [self._stage(leg, stage, one) for one in machine.still_to_go(position, stage)]
        return stages

    def _stage(self, leg: LineUp, stage: Stage, only: Position | None = None) -> k.Stage:
        """With `only`, just what its acting fighter has left to do."""
        if isinstance(stage, Ordering):
            return k.Stage(k.ORDERING_BY_SIDE if stage.by_side else k.ORDERING)
        if not isinstance(stage, Turns):
            return k.Stage(k.TESTING)
        has_target, parts = leg.rules.target is not None and not leg.interlude, []
        for action in stage.parts[only.part if only else 0 :]:
            roles = (k.TAKES_DEFENDER | k.TAKES_TARGET * has_target) * takes(action, "defender")
            roles |= k.TAKES_ALLIES * takes(action, "allies") | k.TAKES_ENEMIES * takes(action, "enemies")
            parts.append((self._acts.index(moves.Act(action, stage.together, bool(leg.interlude))), roles))
        who = leg.names([only.acting or 0]) if only else None if stage.in_order else leg.fighters
        return k.Stage(k.TURNS, who, parts, stage.together, stage.once)

    def _counted(self, leg: LineUp, winner: int | None) -> k.Cells:
        """The cells that tell how a leg ended so, each with a new heading."""
        variables, first = self.run.module.variables, len(self._headings)
        cells = [variables["rounds"], variables["refusals"], *(self._cell(who, "status") for who in leg.fighters)]
        self._headings += [("rounds", leg, winner), ("refusals",)]
        self._headings += [("status", leg, winner, seat) for seat in range(len(leg.fighters))]
        for at in winners_slots(leg, winner):
            cells.append(self._cells[at])
            self._headings.append(("field", at))
        return [(cell, heading) for heading, cell in enumerate(cells, first)]

    def play(self, seed: int, trials: range, tally: Tally, on_pause: OnPause) -> Iterator[FailedTrial]:
        """Adds them to the tally, but for those that it gives, which Python must play."""
        for stretch in self.run.stretches(seed, trials, partial(self._pause, on_pause)):
            if isinstance(stretch, FailedTrial):
                yield stretch
            else:
                self._add(stretch, tally)
        tally.marks |= self.run.marks()

    def _add(self, entries: Iterable[Entry], tally: Tally) -> None:
        for heading, value, times in entries:
            match self._headings[heading]:
                case "rounds", leg, winner:
                    tally.count("rounds", leg.leg, value, times)
                    tally.count("winner", leg.leg, winner, times)
                case ["refusals"]:
                    tally.refused += value * times
                case "status", leg, winner, seat:
                    tally.add_fighter(leg, seat, winner, bool(value & k.FELL), value & (UP | DOWN) != UP, times)
                case "field", at:
                    tally.count("field", at, self.run.decode(value, self._fields[at].type), times)
                case "answer", at:
                    tally.count("answer", at, self.run.decode(value, self.line_up.questions[at].root.type), times)

    def _pause(self, on_pause: OnPause, trial: int) -> None:
        """If the module asks, it looks for a stalemate in the trial under way, as `Bout.play_out` does."""
        run = self.run
        on_pause(trial)
        if not run.read("is_asking"):
            return
        stalemates, rounds = self._stalemates[run.read("leg_number")], run.read("rounds")
        leg = stalemates.line_up
        if not stalemates.is_time_to_ask(rounds):
            run.write(checkpoints=run.read("checkpoints") & ~rounds)
        elif stalemates.holds(*self._as_it_stands(leg), rounds):
            refused = run.read("refusals")
            refused += (leg.limit - rounds) * (refused - run.read("refused_before"))
            run.write(rounds=leg.limit, refusals=refused, is_asking=False)

    def _as_it_stands(self, leg: LineUp) -> tuple[Position, list[Value]]:
        """As a round is about to begin."""
        run, fields = self.run, zip(self._cells, self._fields, strict=True)
        status = [run.words(self._cell(who, "status"), 1)[0] for who in leg.fighters]
        up, down = (mask(seat for seat, one in enumerate(status) if one & bit) for bit in (UP, DOWN))
        order = run.decode(run.read("order"), t.ListType(t.CHARACTER)) if leg.rules.rolled_once else ()
        position = Position(up, down, tuple(map(leg.fighters.index, order)), leg.stages.index(NEW_ROUND))
        return position, [run.decode(run.words(cell, 1)[0], field.type) for cell, field in fields]
