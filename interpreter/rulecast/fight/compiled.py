"""A line-up as a compiled module and its data. The module has the moves; who fights, and in what order, is data."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from functools import partial

from rulecast.engine.lower.builder import ONE, ZERO, Watch
from rulecast.engine.lower.facts import FIGHTERS, ROUND, SCENE, SIDE, Assumptions, Facts, value_of
from rulecast.engine.lower.general import GeneralLowering
from rulecast.engine.lower.ir import Const, Operand, Reg
from rulecast.engine.lower.lowering import Lowering
from rulecast.engine.native import binary as w
from rulecast.engine.native.kernel.machine import LIST, WORD
from rulecast.engine.native.kernel.numbers import compare
from rulecast.engine.native.routines import calls_of
from rulecast.engine.native.running import Entry, Module, Run, module_for, new_constants
from rulecast.engine.native.translate import Function
from rulecast.fight import kernel as k
from rulecast.fight.line_up import LineUp
from rulecast.fight.moves import ROLES, Build, Moves, Roles
from rulecast.fight.order import DRAW, Position, mask
from rulecast.fight.stages import NEW_ROUND, NewRound, Ordering, Stage, Testing, Turns, takes
from rulecast.fight.stalemates import Stalemates
from rulecast.fight.tally import Tally, winners_slots
from rulecast.language.model import types as t
from rulecast.language.model.program import ActionRule
from rulecast.language.model.values import Value
from rulecast.language.semantics.primitives import P

MoveKey = tuple[ActionRule, bool, bool]  # with whether it is run together, and in an interlude


def _move_keys(line_up: LineUp) -> tuple[MoveKey, ...]:
    turns = [(leg, stage) for leg in line_up.legs for stage in leg.stages if isinstance(stage, Turns)]
    return tuple(
        dict.fromkeys((action, stage.together, bool(leg.interlude)) for leg, stage in turns for action in stage.parts)
    )


def _compile(line_up: LineUp, facts: Facts, assumptions: Assumptions) -> Module:
    constants, moves, rules = new_constants(), Moves(line_up, Watch.MARKS), line_up.rules
    on_set = {value_of(field): k.touch for field in moves.vital}

    def routine(build: Build, *given: str) -> Callable[..., bytes]:
        roles, lowering = {role: Reg() for role in given}, GeneralLowering(facts, assumptions, Watch.MARKS)
        lowered = lowering.routine(
            lambda: [moves.built(lowering, dict(roles), build), lowering.register], line_up.place
        )
        del lowered.outputs[1:]  # the facts are changed where they lie
        people, lists = ([roles[role] for role in some if role in roles] for some in (ROLES[:2], ROLES[2:]))
        return calls_of(constants, lowered, people, lists, on_set)

    def verdict(lowering: Lowering, roles: Roles) -> Operand:
        found = moves.tests(lowering, roles["attacker"])
        status = lowering.apply(P.ADD, ONE, lowering.apply(P.MULTIPLY, found.get("down", ZERO), Const(k.DOWN)))
        return lowering.apply(P.MULTIPLY, lowering.apply(P.NOT, found["out"]), status)

    def dispatch(function: Function, move: bytes, *roles: bytes) -> bytes:
        code = calls[0](function, *roles)
        for number, call in enumerate(calls[1:], 1):
            code = w.branch(move + w.const(number) + w.EQUAL, call(function, *roles), code, w.VALUE_IF)
        return code

    is_whole = not rules.initiative or rules.initiative.body.root.type is t.INT
    calls = [routine(partial(moves.act, *key), *ROLES) for key in _move_keys(line_up)]
    constants.assembly.supplied = {
        k.act: dispatch,
        k.lead: lambda caller, *rolls: b"".join(rolls) + w.SUBTRACT if is_whole else caller.call(compare, *rolls),
        k.lapse: routine(moves.lapse),
        k.verdict: routine(verdict, "attacker"),
        k.target: routine(moves.target, "attacker", *ROLES[2:]) if rules.target else lambda *_: w.UNREACHABLE,
        k.initiative: routine(moves.roll_initiative, "attacker") if rules.initiative else lambda *_: w.UNREACHABLE,
        k.answers: routine(moves.ask) if line_up.questions else lambda _: w.const(LIST),
    }
    # These are written or counted, whether or not a move reads them.
    program = line_up.scene.program
    for field in (*program.fields_of(line_up.fighters[0]).values(), *program.shared.fields.values()):
        if field.name in program.changing:
            constants.fact_offset(value_of(field))
    constants.fact_offset(ROUND)
    return Module(constants, k.sample_fights)


class CompiledFight:
    """Raises NotCompiled if Python must play all of it."""

    def __init__(self, line_up: LineUp, stalemates: Sequence[Stalemates]) -> None:
        self.line_up, scene = line_up, copy(line_up.scene)
        scene.read = set()  # what these moves may read says nothing of this line-up
        facts, self._moves = Facts(scene, {}, line_up.questions), _move_keys(line_up)
        moves = Moves(line_up, Watch.MARKS)
        key = self._moves, moves.key
        self._module = module_for(key, facts, partial(_compile, line_up, facts))
        self._image = image = self._module.image()
        self._atoms = {who: image.encode(who) for who in facts.sheets}
        self._settled: dict[int, int] = {}  # cells that hold the same all through every trial
        self._fields = [scene.program.fields_of(who)[name] for who, name in line_up.keys]
        self._cells = [
            self._module.cell(self._atoms[who], value_of(field))
            for (who, _), field in zip(line_up.keys, self._fields, strict=True)
        ]
        variables = {"legs": image.listing(map(self._leg, line_up.legs)), "fields": image.listing(self._cells)}
        variables |= {
            "round_cell": self._module.cell(image.encode(SCENE), ROUND),
            "afresh": bool(line_up.begins_at.afresh),
        }
        self._stalemates = stalemates
        variables["checkpoints"] = self._stalemates[0].checkpoints
        variables["tests_all"] = moves.tests_all
        image.fill(facts)
        for address, word in self._settled.items():
            image.set(address, word)
        entries = sum(2 + len(leg.fighters) for leg in line_up.legs) + len(self._cells) + len(line_up.questions)
        self.run = Run(self._module, image, variables, entries)

    def _people(self, leg: LineUp, seats: Iterable[int]) -> int:
        return self._image.listing(self._atoms[leg.fighters[seat]] for seat in seats)

    def _leg(self, leg: LineUp) -> int:
        image, seats, position = self._image, range(len(leg.fighters)), leg.begins_at
        sides = []
        for number, side in enumerate(leg.sides):
            told = [word for at in winners_slots(leg, number) for word in (k.FIELD + k.KINDS * at, self._cells[at])]
            sides.append(image.listing([image.listing(map(self._atoms.__getitem__, side)), image.listing(told), 0, 0]))
        cells = [word for pair in self._start(leg, sides).items() if pair[0] for word in pair]
        words = [self._stages(leg), self._people(leg, seats), image.listing(sides), image.listing(cells)]
        words += [self._people(leg, dict.fromkeys([*position.order, *seats])), leg.limit, 1 + (NEW_ROUND in leg.stages)]
        return image.listing([*words, not leg.then, *(image.listing([0] * (len(seats) + 1)) for _ in range(2))])

    def _start(self, leg: LineUp, sides: Sequence[int]) -> dict[int, int]:
        """What each cell holds as it begins. The first side goes on to a later leg as it was left."""
        image, position, atoms = self._image, leg.begins_at, self._atoms
        cells = {} if leg.leg else dict(zip(self._cells, map(image.encode, leg.start), strict=True))
        seats = {who: seat for seat, who in enumerate(leg.fighters)}
        facts, standing = Facts(leg.scene, leg.scene.sides_of(leg.sides)), {}
        for who, atom in atoms.items():
            seat = seats.get(who)
            standing[self._module.cell(atom, k.SIDE)] = 0 if seat is None else sides[leg.side_of[seat]]
            standing[self._module.cell(atom, SIDE)] = facts.read(who, SIDE)
            if seat is None:
                standing[self._module.cell(atom, k.STATUS)] = 0
            elif leg.side_of[seat] or not leg.leg:
                stands = (position.up & ~position.down | position.afresh) >> seat & 1
                fallen = k.FELL | (k.UP | k.DOWN) * (position.up >> seat & 1)
                cells[self._module.cell(atom, k.STATUS)] = k.UP if stands else fallen
        standing[self._module.cell(image.encode(SCENE), FIGHTERS)] = image.encode(facts.read(SCENE, FIGHTERS))
        cells[self._module.cell(image.encode(SCENE), ROUND)] = leg.first_round
        if leg.is_in_a_chain:
            return cells | standing
        self._settled = {address: word for address, word in standing.items() if address}
        return cells

    def _stages(self, leg: LineUp) -> int:
        """First what is left from where it begins, and then the whole of them, for the rounds that follow."""
        position, listing = leg.begins_at, self._image.listing
        first = []
        if position.afresh:
            is_together = leg.order_of_play().is_together(position)
            only = listing(position.afresh >> seat & 1 for seat in range(len(leg.fighters))) if is_together else 0
            first.append(listing([k.TESTING, only]))
            position = position._replace(up=position.up | position.afresh, defender=None)
        following = position.stage
        if following < len(leg.stages) and isinstance(stage := leg.stages[following], Turns):
            if stage.once and position.acting is None and not position.gone:
                first.append(self._stage(leg, stage))
            else:
                first += [self._stage(leg, stage, one) for one in leg.order_of_play().still_to_go(position, stage)]
            following += 1
        before = len(first) + 1
        again = [listing([k.GO_TO, before + leg.stages.index(NEW_ROUND)])] if NEW_ROUND in leg.stages else []
        whole = [self._stage(leg, stage) for stage in leg.stages]
        return listing([*first, listing([k.GO_TO, before + following]), *whole, *again])

    def _stage(self, leg: LineUp, stage: Stage, only: Position | None = None) -> int:
        """With `only`, just what its acting fighter has left to do."""
        match stage:
            case Testing():
                return self._image.listing([k.TESTING, 0])
            case NewRound():
                return self._image.listing([k.NEW_ROUND])
            case Ordering():
                return self._image.listing([k.ORDERING_BY_SIDE if stage.by_side else k.ORDERING])
        has_target, parts = leg.rules.target is not None and not leg.interlude, list[int]()
        for action in stage.parts[only.part if only else 0 :]:
            roles = (k.TAKES_DEFENDER | k.TAKES_TARGET * has_target) * takes(action, "defender")
            roles |= k.TAKES_ALLIES * takes(action, "allies") | k.TAKES_ENEMIES * takes(action, "enemies")
            defender = (
                self._atoms[leg.fighters[only.defender]] if only and only.defender is not None and not parts else 0
            )
            parts += [self._moves.index((action, stage.together, bool(leg.interlude))), roles, defender]
        seats = [only.acting or 0] if only else range(len(leg.fighters))
        who = 0 if stage.in_order and not only else self._people(leg, seats)
        return self._image.listing([k.TURNS, who, self._image.listing(parts), stage.together, stage.once])

    def look_for_an_end(self) -> None:
        """At a pause, if the module asks. It does for the trial under way what `Driver.finish` does."""
        run = self.run
        if not run.read("is_asking"):
            return
        stalemates, rounds = self._stalemates[run.read("leg_number")], run.read("rounds")
        leg = stalemates.line_up
        if stalemates.is_time_to_ask(rounds) and stalemates.holds(*self._as_it_stands(leg), rounds):
            refused = run.read("refusals")
            refused += (leg.limit - rounds) * (refused - run.read("refused_before"))
            run.write(rounds=leg.limit, refusals=refused, is_asking=False)
        elif not stalemates.is_time_to_ask(rounds):
            run.write(checkpoints=run.read("checkpoints") & ~rounds)

    def _as_it_stands(self, leg: LineUp) -> tuple[Position, list[Value]]:
        """As a round is about to begin."""
        run, marks = self.run, [self._module.cell(self._atoms[who], k.STATUS) for who in leg.fighters]
        first, last = min(filter(None, [*marks, *self._cells])), max(*marks, *self._cells)
        words = run.words(first, (last - first) // WORD + 1)
        values = [
            run.decode(words[(cell - first) // WORD], field.type) if cell else start
            for cell, field, start in zip(self._cells, self._fields, leg.start, strict=True)
        ]
        up, down = (
            mask(at for at, one in enumerate(marks) if words[(one - first) // WORD] & bit) for bit in (k.UP, k.DOWN)
        )
        order = run.decode(run.read("order"), t.ListType(t.CHARACTER)) if leg.rules.rolled_once else ()
        return Position(up, down, tuple(map(leg.fighters.index, order)), leg.stages.index(NEW_ROUND)), values

    def add_to(self, tally: Tally, entries: Iterable[Entry]) -> None:
        legs, decode = self.line_up.legs, self.run.decode
        for heading, value, times in entries:
            which, kind = divmod(heading, k.KINDS)
            if kind == k.ENDING:
                tally.lengths[which, value // k.SEATS] += times
                tally.wins[which, _winner(value % k.SEATS)] += times
            elif kind == k.REFUSALS:
                tally.refused += value * times
            elif kind == k.FIGHTER:
                leg, seat = divmod(which, k.SEATS)
                is_lost = value & (k.UP | k.DOWN) != k.UP
                tally.add_fighter(legs[leg], seat, _winner(value // 8), bool(value & k.FELL), is_lost, times)
            elif kind == k.FIELD:
                tally.add_values([((which, decode(value, self._fields[which].type)), times)])
            else:
                tally.add_answer(which, decode(value, self.line_up.questions[which].root.type), times)


def _winner(code: int) -> int | None:
    return None if code == 0 else DRAW if code == 1 else code - 2
