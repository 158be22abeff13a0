"""Where a fight stands: the `play` section of a state file.

It is the driver's position by names, so that fighters can come and go, and the rules can be edited.
"""

from collections.abc import Iterable, Sequence
from typing import Any

from rulecast.base.names import fold, suggest
from rulecast.engine.scene.stored import StoredSheets
from rulecast.fight.bout import StatusNews
from rulecast.fight.order import Position, Standing, mask
from rulecast.fight.stages import NEW_ROUND, Stage, Turns
from rulecast.language.check.literals import read_number
from rulecast.language.model.printers import source_parts
from rulecast.language.model.values import CharacterId, Value
from rulecast.source.nodes import Mapping, Node, Sequence as ListNode, as_written

People = list[CharacterId]
Count = tuple[Any, ...]  # of initiative: numbers, compared in order
Counts = dict[CharacterId, Count]


def as_count(value: Value) -> Count:
    return tuple(value) if isinstance(value, tuple | list) else (value,)


def _people(names: Iterable[Node], sheets: StoredSheets, seen: Sequence[CharacterId] = ()) -> People:
    found: People = []
    for name in names:
        if (who := sheets.find(text := as_written(name))) is None or sheets.program.is_shared(who):
            hint = suggest(text, sheets, "take the name out of `play`")
            raise name.place.error("state", f"`{text}` is not among the file's characters", hint)
        if who in found or who in seen:
            raise name.place.error("duplicate", f"`{who}` is here twice", "remove one")
        found.append(who)
    return found


class FightState:
    """Each public attribute is a key of the section, and the schema says what it means."""

    def __init__(self, node: Mapping, sheets: StoredSheets, stages: Sequence[Stage]) -> None:
        def seated(key: str) -> People:
            return [who for who in _people(node.items(key), sheets) if self.side_of(who)]

        data, self._stages = as_written(node), stages
        self.sides: list[People] = []
        for side in node.items("sides"):
            if isinstance(side, ListNode) and side.items:
                self.sides.append(_people(side.items, sheets, self.fighters))
        self.players = _people(node.items("players"), sheets)
        self.out, self.down = seated("out"), seated("down")
        self.given: dict[str, list[str]] = data.get("given", {})
        self.round, self.order = int(data.get("round", 0)), seated("order")
        counts = data.get("initiative", {}).items()
        self.initiative: Counts = {who: tuple(read_number(one) or 0 for one in as_count(it)) for who, it in counts}
        self.shift = {who: read_number(amount) or 0 for who, amount in data.get("shift", {}).items()}
        self.had_turn = seated("had_turn")
        self.stage, self.action = int(data.get("stage", 0)), data.get("action", "")
        self.done, self.delayed, self.by_hand = seated("done"), seated("delayed"), seated("by_hand")
        self.turn, self.part = next(iter(seated("turn")), None), int(data.get("part", 0))
        self.taken: list[str] = data.get("taken", [])
        self.upkeep: dict[str, dict[str, list[Any]]] = data.get("upkeep", {})
        self.tested: str = data.get("tested", "")
        if not self.tested:  # the first release counted who had gone, and ran `by_hand.before` as a turn began
            self.done += (self.order or self.fighters)[: int(data.get("gone", 0))]
            self.by_hand = seated("turn")
        self._find_stage()

    def _find_stage(self) -> None:
        """An edit of the rules may have moved it, or taken it away: then the round is over."""
        new_round = self._stages.index(NEW_ROUND)
        part = range(new_round, len(self._stages)) if self.round else range(new_round)
        names = {at: fold(one.action.name) for at in part if isinstance(one := self._stages[at], Turns)}
        if same := [at for at, name in names.items() if name == fold(self.action)]:
            self.stage = min(same, key=lambda at: abs(at - self.stage))
        else:
            self._enter(new_round if self.round else 0)

    def as_data(self) -> dict[str, Any]:
        """What is empty is given too, so that it is taken out of the file."""
        keys = {key: value for key, value in vars(self).items() if key != "_stages"} | {"gone": 0, "upkeep_dice": {}}
        counts = {who: self.initiative[who] for who in self.in_order if self.initiative.get(who)}
        keys["initiative"] = {who: count if count[1:] else count[0] for who, count in counts.items()}
        return {key: source_parts(value) if value else [] for key, value in keys.items()}

    @property
    def fighters(self) -> People:
        return [who for side in self.sides for who in side]

    @property
    def in_order(self) -> People:
        return [*dict.fromkeys([*self.order, *self.fighters])]

    def side_of(self, who: CharacterId) -> People:
        return next((side for side in self.sides if who in side), [])

    def seats(self, names: Iterable[CharacterId]) -> int:
        return mask(map(self.fighters.index, set(names)))

    def _names(self, seats: int) -> People:
        return [who for at, who in enumerate(self.fighters) if seats >> at & 1]

    @property
    def standing(self) -> Standing:
        position = self.position
        return Standing([at for at, side in enumerate(self.sides) for _ in side], position.up, position.down)

    @property
    def turns(self) -> Turns | None:
        """The stage, if the fighters go through it one after another."""
        return stage if isinstance(stage := self._stages[self.stage], Turns) else None

    @property
    def position(self) -> Position:
        up, order = self.seats(self.fighters) & ~self.seats(self.out), tuple(map(self.fighters.index, self.order))
        position = Position(up, self.seats(self.down) & up, order, self.stage, self.seats(self.done))
        if self.turn and self.turns:
            part = max(0, len(self.turns.before) + self.part)
            position = position._replace(acting=self.fighters.index(self.turn), part=part)
        return position._replace(begun=self.seats(self.delayed))

    def move_to(self, position: Position) -> None:
        """Who is out or down comes by `take`."""
        stage = position.stage if position.stage < len(self._stages) else self._stages.index(NEW_ROUND)
        turn = None if position.acting is None else self.fighters[position.acting]
        if stage != self.stage:
            self._enter(stage)
        if turn != self.turn:
            self._leave_turn()
        self.order = [self.fighters[seat] for seat in position.order]
        self.done, self.delayed, self.turn = self._names(position.gone), self._names(position.begun), turn
        self.part = position.part - len(self.turns.before) if turn and self.turns else 0

    def take(self, news: StatusNews) -> None:
        self.out = [who for who in self.out if who not in (*news.up_again, *news.down, *news.out)] + news.out
        self.down = [who for who in self.down if who not in (*news.up_again, *news.down, *news.out)] + news.down
        if (standing := self.standing).winner is None:
            self.out, self.down = self._names(~standing.up), self._names(standing.down)

    def _enter(self, stage: int) -> None:
        self._leave_turn()
        self.stage, self.done, self.delayed, self.by_hand = stage, [], [], []
        self.action = self.turns.action.name if self.turns else ""

    def _leave_turn(self) -> None:
        self.turn, self.part, self.taken, self.upkeep = None, 0, [], {}

    def keep_given(self, who: CharacterId, name: str) -> None:
        self.given[who] = [*dict.fromkeys([*self.given.get(who, ()), name])]

    def start_again(self) -> None:
        self._enter(0)
        self.round, self.order, self.initiative, self.shift, self.had_turn = 0, [], {}, {}, []

    def slot_in(self, counts: Counts) -> None:
        """Only these move, each after all who have as much. Without initiative, the fighters count down."""
        known = self.initiative or {who: (len(self.fighters) - at,) for at, who in enumerate(self.in_order)}
        self.initiative, self.order = known | counts, [who for who in self.in_order if who not in counts]
        for who, count in counts.items():
            lower = (at for at, other in enumerate(self.order) if self.initiative.get(other, ()) < count)
            self.order.insert(next(lower, len(self.order)), who)

    def seat(self, names: People, side: People | None) -> None:
        """Those who join a round under way go last in it."""
        self.order = self.in_order + names if self.round else []
        if side is None:
            self.sides.append(names)
        else:
            side += names

    def unseat(self, who: CharacterId) -> None:
        for names in (
            *self.sides,
            self.out,
            self.down,
            self.order,
            self.done,
            self.delayed,
            self.by_hand,
            self.had_turn,
        ):
            names[:] = [one for one in names if one != who]
        self.sides = [side for side in self.sides if side]
        for by_name in (self.initiative, self.shift, self.given):
            by_name.pop(who, None)
        if who == self.turn:
            self._leave_turn()
