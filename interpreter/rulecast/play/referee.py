"""Steps the order of play from one turn to the next, and runs the upkeep around a turn that a person takes."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any

from click import style

from rulecast.analysis.remedies import with_remedies
from rulecast.base.names import listed, spoken, titled
from rulecast.base.problems import Place, Refused, inert
from rulecast.engine.runtime.deciders import Decider, asked_choices
from rulecast.engine.scene.given import Given, from_values
from rulecast.engine.task import Played, Result
from rulecast.fight.order import DueOrder, DueTarget, DueTurn, Moment, Seats, verdict
from rulecast.fight.stages import NEW_ROUND, TESTING, Turns
from rulecast.language.check.literals import read_number
from rulecast.language.model import typed
from rulecast.language.model.printers import in_words, possessive
from rulecast.language.model.program import Action, Field
from rulecast.language.model.sheets import Sheet
from rulecast.language.model.typed import Choose
from rulecast.language.model.values import CharacterId, Value, equal
from rulecast.play.dice import TableDice
from rulecast.play.table import News, Table
from rulecast.play.upkeep import is_part_of, note_upkeep, take_back_upkeep
from rulecast.play.viewing import outcome
from rulecast.render.narration import labelled, trace_lines
from rulecast.words.summary import change_lines, explain


class Referee:
    def __init__(self, table: Table, ask: Callable[[str], str], random: Random, say: Callable[[str], None]) -> None:
        self.table, self.seating, self.rules = table, table.seating, table.rules
        self.dice = TableDice(self.seating.players, ask, random)
        self.played: list[tuple[Result, News]] = []
        self._random, self._say = random, say
        self._asked = asked_choices(lambda question: ask(question) or "\n")
        self._initiative: dict[CharacterId, Value] = {}  # real rolls, for the round that is about to begin
        self._as_told: dict[CharacterId, Sheet] = {}  # the sheets before upkeep was taken back

    def say(self, text: str, **styles: Any) -> None:
        line = inert(" ".join(text.splitlines()))
        self._say(style(line, **styles) if styles else line)

    def _players_choose(self, step: Choose, options: Sequence[Value], chooser: CharacterId | None) -> int | None:
        return self._asked(step, options, chooser) if chooser in self.seating.players else None

    def _perform(
        self, action: Action, roles: dict[str, Any], given: list[Given], place: Place, choices: Decider | None
    ) -> Played:
        table, actor = self.table, next(iter(roles.values()), None)
        for field, party in zip(("allies", "enemies"), table.parties(actor) if actor else (), strict=False):
            if (taken := action.inputs.find(field)) and taken.is_party and (party or field == "allies"):
                roles = roles | {field: party}
        task, self.dice.actor = table.task(action, roles, given, place), actor
        with with_remedies(task):
            result = task.resolve(dice=self.dice, choices=choices)
        table.keep(result._played.lasting().values())
        self.played.append((result, table.test(self.dice)))
        return result._played

    def _tell(self, *, always: bool = False) -> None:
        """The last action in brief. One that the rules ran by themselves goes unsaid if nothing came of it."""
        result, news = self.played[-1]
        played, program = result._played, self.table.program
        for line in change_lines(program, played.scene.adjustments(), verbose=True):
            self.say(f"{line}.")
        before = played.before | {who: sheet for who, sheet in self._as_told.items() if who in played.before}
        changes = [
            (who, name, old, played.after[who].values[name])
            for who, sheet in before.items()
            for name, old in sheet.values.items()
            if not sheet.is_spare and not equal(old, played.after[who].values[name])
        ]
        trace, self._as_told = explain(program, played.evaluator, changes, *news), {}
        if always or trace.changes or len(list(trace_lines(trace))) > 1:
            self.say(trace.brief)

    def _run(
        self, action: Action, who: CharacterId, defender: CharacterId | None = None, *, usual: bool = False
    ) -> None:
        """As a fight runs it: if it is refused, it is lost."""
        roles: dict[str, Any] = {"attacker": who}
        if action.inputs.find("defender"):
            roles["defender"] = defender or self.target_of(who)
        choices = self._players_choose if self.seating.players and not usual else None
        try:
            self._perform(action, roles, [], action.place, choices)
        except Refused as refusal:
            return self.say(f"{titled(who)} loses {spoken(action.name)}: {refusal.problems[0].message}", fg="yellow")
        return self._tell(always=usual)

    def target_of(self, who: CharacterId) -> CharacterId:
        allies, enemies = self.table.parties(who)
        if not self.rules.target:
            return next((one for one in enemies if one not in self.seating.down), who)
        self.dice.actor = who
        found: CharacterId = self.table.call(self.rules.target, [who, tuple(allies), tuple(enemies)], self.dice)
        if found not in (who, *allies, *enemies):
            message = f"the target of `{who}` is `{found}`, who is not in the fight"
            raise self.rules.target.scalar.place.error("bad-value", message, f"pick among `enemies`: {listed(enemies)}")
        return found

    def by_hand(
        self, action: Action, roles: dict[str, Any], given: list[Given], place: Place, choices: Decider | None
    ) -> None:
        """An action that was typed. The first of `roles` acts."""
        is_own_turn = self.seating.turn is not None and self.seating.turn == next(iter(roles.values()), None)
        if is_own_turn and not self.seating.taken and any(is_part_of(one, action) for one in self.rules.by_hand_before):
            self._take_back_upkeep()
        played = self._perform(action, roles, given, place, choices or self._players_choose)
        self.table.kept.warnings += played.notes()
        self._tell(always=True)
        if is_own_turn:
            self.seating.taken = [*dict.fromkeys([*self.seating.taken, action.name])]
            self.seating.upkeep, self.seating.upkeep_dice = {}, {}

    def auto(self) -> None:
        """The action of the round is a whole turn, and has its own upkeep."""
        who, turns = self.seating.turn, self.table.turns
        assert who and turns
        self._take_back_upkeep()
        if who not in self.seating.out:
            self._run(turns.action, who, usual=True)
        self.dice.again, self._as_told = {}, {}
        self._leave_turn()

    def _take_back_upkeep(self) -> None:
        if self.seating.upkeep_dice:
            self.say("The turn is told from its start, with the dice that began it.", dim=True)
        self._as_told = {
            who: sheet.copy() for who, sheet in self.table.kept.sheets.items() if who in self.seating.upkeep
        }
        self.dice.again = take_back_upkeep(self.table)

    def end_turn(self) -> None:
        if who := self.seating.turn:
            taken = [*filter(None, map(self.table.program.actions.find, self.seating.taken))]
            self._upkeep([one for one in self.rules.by_hand_after if not any(is_part_of(one, by) for by in taken)], who)
            self._leave_turn()

    def _leave_turn(self) -> None:
        self.seating.leave_turn()
        self.seating.gone += 1

    def _upkeep(self, actions: Iterable[Action], who: CharacterId) -> None:
        for action in actions:
            if who not in self.seating.out and not self.table.is_over:
                self._run(action, who)

    def catch_up(self, newcomers: Sequence[CharacterId]) -> None:
        """Those who join a fight under way still run what starts it."""
        for who in newcomers if self.seating.round else ():
            self._upkeep(self.rules.start, who)

    def next_turn(self, *, in_new_round: bool = False) -> None:
        """Run what runs by itself, up to a turn. It stops short of a second new round, since some games have none."""
        seating, table = self.seating, self.table
        moment, began_one = table.machine().moment(seating.position), False
        while moment.standing.winner is None:
            seating.move_to(moment.position, table.stages)
            due = moment.due
            if due is None and began_one:
                return
            if isinstance(due, DueTarget | DueTurn) and self._is_a_turn(moment.position.stage):
                if self._begin_turn(who := seating.fighters[due.attacker]):
                    if began_one or not in_new_round:
                        return
                    self.say(f"{titled(who)} passes.")
                    self.end_turn()
                moment = table.machine().moment(seating.position)
            else:
                began_one |= due is None
                moment = moment[self._answer(moment)]

    def _is_a_turn(self, at: int) -> bool:
        stages = self.table.stages
        in_round = at > stages.index(NEW_ROUND) + len(self.rules.before_round)
        return in_round and isinstance(stage := stages[at], Turns) and stage.is_turn

    def _begin_turn(self, who: CharacterId) -> bool:
        """Whether they are still there to take it."""
        self.seating.turn = who
        self.say(f"{possessive(who)} turn", bold=True)
        before, thrown = self.table.stored(), len(self.dice.thrown)
        self._upkeep(self.rules.by_hand_before, who)
        note_upkeep(self.table, before, self.dice.thrown[thrown:])
        if who in self.seating.out:
            self._leave_turn()
        return self.seating.turn is not None

    def _answer(self, moment: Moment) -> Any:
        due, seating = moment.due, self.seating
        if due is None:
            seating.round, seating.initiative = seating.round + 1, {}
            if not self.rules.initiative or self.rules.before_round:
                self.say(f"Round {seating.round}", bold=True, underline=True)
            return None
        if isinstance(due, DueOrder):
            return self._order(sum(due.groups, ()))
        if isinstance(due, DueTarget):
            return seating.fighters.index(self.target_of(seating.fighters[due.attacker]))
        if due is TESTING:
            self.tell_news(self.table.test(self.dice, at_once=True))
        elif isinstance(due, DueTurn) and not self._only_rolls_given_initiative(due):
            self._run(due.action, *seating.names((due.attacker, due.defender)))
        fallen = {"out": seating.mask(seating.out), "down": seating.mask(seating.down)}
        return verdict(len(seating.fighters), **fallen, tested=seating.mask(seating.fighters))

    def tell_news(self, news: News) -> None:
        for line in change_lines(self.table.program, [], *news):
            self.say(f"{line}.")

    def start_round(self, initiative: dict[CharacterId, Value]) -> None:
        """With real rolls. Given before anyone has acted, they put this round in a new order."""
        seating, self._initiative = self.seating, initiative
        if field := self._initiative_field:
            given = from_values({f"{who}.{field.name}": roll for who, roll in initiative.items()})
            self.table.keep(one for one in self.table.scene_of([[*initiative]], given).cast.values() if one.named)
        if self._is_first_turn:
            if seating.turn and seating.upkeep:
                self.say(f"{possessive(seating.turn)} turn is taken back, with its upkeep.", dim=True)
            take_back_upkeep(self.table)
            seating.leave_turn()
            rolled = {who: read_number(seating.initiative.get(who, "")) for who in seating.fighters}
            self._initiative = {who: roll for who, roll in rolled.items() if roll is not None} | initiative
            seating.order = seating.names(self._order(self.table.standing.fighters))
            self.next_turn()
        else:
            self.end_turn()
            self.next_turn(in_new_round=True)

    @property
    def _is_first_turn(self) -> bool:
        seating = self.seating
        is_first = not seating.gone and not any(map(self._is_a_turn, range(seating.stage)))
        return bool(seating.turn) and is_first and not seating.taken

    @property
    def _initiative_field(self) -> Field | None:
        """Some games roll once, and keep the result on the sheet."""
        root = typed.unconverted(self.rules.initiative.body.root) if self.rules.initiative else None
        is_kept = isinstance(root, typed.FieldRead) and root.field.name in self.table.program.changing
        return root.field if isinstance(root, typed.FieldRead) and is_kept else None

    def _only_rolls_given_initiative(self, due: DueTurn) -> bool:
        fields = {step.field for step in due.action.all_steps() if isinstance(step, typed.Set)}
        is_given = self.seating.fighters[due.attacker] in self._initiative
        return is_given and not due.action.calls and fields == {self._initiative_field}

    def _order(self, seats: Seats) -> Seats:
        assert self.rules.initiative
        seating, rolls = self.seating, {}
        for at, who in zip(seats, seating.names(seats), strict=True):
            self.dice.actor = who
            is_given = who in self._initiative
            rolls[at] = self._initiative[who] if is_given else self.table.call(self.rules.initiative, [who], self.dice)
        order = tuple(sorted(seats, key=lambda at: (-rolls[at], self._random.random())))
        seating.initiative, self._initiative = {seating.fighters[at]: in_words(rolls[at]) for at in order}, {}
        told = inert(", ".join(f"{titled(who)} {roll}" for who, roll in seating.initiative.items()))
        heading = "" if self.rules.before_round else style(f"Round {seating.round}", bold=True, underline=True) + "  "
        self._say(f"{heading}initiative: {told}")
        return order

    def close(self) -> None:
        """Say so, if the fight is over."""
        for line in labelled("Result", [outcome(self.table)] if self.table.is_over else []):
            self._say(line)
