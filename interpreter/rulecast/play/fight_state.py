"""Where a fight stands: the `play` section of a state file.

It is the driver's position by names, so that fighters can come and go, and the rules can be edited.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rulecast.base.names import fold, suggest
from rulecast.engine.scene.stored import StoredSheets
from rulecast.fight.bout import News
from rulecast.fight.order import Position, Standing, mask
from rulecast.fight.stages import NEW_ROUND, Stage, Turns
from rulecast.language.model.printers import source_parts
from rulecast.language.model.values import CharacterId
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence as ListNode, as_written

People = list[CharacterId]
_LISTS = ("out", "down", "order", "done", "delayed", "by_hand", "had_turn")


@dataclass
class FightState:
    """The schema says what each key means."""

    sides: list[People] = field(default_factory=list)
    players: People = field(default_factory=list)
    out: People = field(default_factory=list)
    down: People = field(default_factory=list)
    given: dict[str, list[str]] = field(default_factory=dict)
    round: int = 0
    order: People = field(default_factory=list)
    initiative: dict[str, Any] = field(default_factory=dict)
    shift: dict[str, str] = field(default_factory=dict)
    had_turn: People = field(default_factory=list)
    stage: int = 0
    action: str = ""
    done: People = field(default_factory=list)
    delayed: People = field(default_factory=list)
    by_hand: People = field(default_factory=list)
    turn: CharacterId | None = None
    part: int = 0
    taken: list[str] = field(default_factory=list)
    upkeep: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    tested: str = ""

    @classmethod
    def read(cls, node: Mapping, sheets: StoredSheets, stages: Sequence[Stage]) -> FightState:
        def who(name: Node) -> CharacterId:
            assert isinstance(name, Scalar)
            if (found := sheets.find(name.text)) is None or sheets.program.is_shared(found):
                hint = suggest(name.text, sheets, "take the name out of `play`")
                raise name.place.error("state", f"`{name.text}` is not among the file's characters", hint)
            return found

        def once_each(names: Iterable[Node], seen: set[str]) -> People:
            for name in names:
                if who(name) in seen:
                    raise name.place.error("duplicate", f"`{who(name)}` is here twice", "remove one")
                seen.add(who(name))
            return [*map(who, names)]

        data, seated = as_written(node), set[str]()
        sides = [once_each(side.items, seated) for side in node.items("sides") if isinstance(side, ListNode)]
        fight = cls([side for side in sides if side], once_each(node.items("players"), set()))
        for key in _LISTS:
            setattr(fight, key, [one for one in once_each(node.items(key), set()) if one in seated])
        for key in ("round", "stage", "part"):
            setattr(fight, key, int(data.get(key, 0)))
        for key in data.keys() & {"given", "initiative", "shift", "action", "taken", "upkeep", "tested"}:
            setattr(fight, key, data[key])
        fight.turn = who(turn) if (turn := node.get("turn")) and who(turn) in seated else None
        if not fight.tested:  # the first release counted who had gone, and ran `by_hand.before` as a turn began
            fight.done += (fight.order or fight.fighters)[: int(data.get("gone", 0))]
            fight.by_hand = [fight.turn] if fight.turn else []
        fight._fit_to(stages)
        return fight

    def _fit_to(self, stages: Sequence[Stage]) -> None:
        """An edit of the rules may have moved the stage, or taken it away: then the round is over."""
        new_round = stages.index(NEW_ROUND)
        part = range(new_round, len(stages)) if self.round else range(new_round)
        names = {at: fold(one.action.name) for at in part if isinstance(one := stages[at], Turns)}
        same = [at for at, name in names.items() if name == fold(self.action)]
        if same:
            self.stage = min(same, key=lambda at: abs(at - self.stage))
        else:
            self._enter(new_round if self.round else 0, "")

    def as_data(self) -> dict[str, Any]:
        return {key: source_parts(value) if value else [] for key, value in vars(self).items()} | {
            "gone": [],
            "upkeep_dice": [],
        }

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
        up = self.seats(self.fighters) & ~self.seats(self.out)
        return Standing([at for at, side in enumerate(self.sides) for _ in side], up, self.seats(self.down))

    def position(self, stages: Sequence[Stage]) -> Position:
        stage, up = stages[self.stage], self.seats(self.fighters) & ~self.seats(self.out)
        order = tuple(map(self.fighters.index, self.order))
        position = Position(up, self.seats(self.down) & up, order, self.stage, self.seats(self.done))
        if self.turn and isinstance(stage, Turns):
            part = max(0, len(stage.before) + self.part)
            position = position._replace(acting=self.fighters.index(self.turn), part=part)
        return position._replace(begun=self.seats(self.delayed))

    def move_to(self, position: Position, stages: Sequence[Stage]) -> None:
        """Who is out or down comes by `take`."""
        at = position.stage if position.stage < len(stages) else stages.index(NEW_ROUND)
        stage, turn = stages[at], None if position.acting is None else self.fighters[position.acting]
        if at != self.stage:
            self._enter(at, stage.action.name if isinstance(stage, Turns) else "")
        if turn != self.turn:
            self.leave_turn()
        self.order = [self.fighters[seat] for seat in position.order]
        self.done, self.delayed, self.turn = self._names(position.gone), self._names(position.begun), turn
        self.part = position.part - len(stage.before) if turn and isinstance(stage, Turns) else 0

    def take(self, news: News) -> None:
        self.out = [who for who in self.out if who not in (*news.up_again, *news.down, *news.out)] + news.out
        self.down = [who for who in self.down if who not in (*news.up_again, *news.down, *news.out)] + news.down
        if (standing := self.standing).winner is None:
            self.out, self.down = self._names(~standing.up), self._names(standing.down)

    def _enter(self, stage: int, action: str) -> None:
        self.leave_turn()
        self.stage, self.action, self.done, self.delayed, self.by_hand = stage, action, [], [], []

    def leave_turn(self) -> None:
        self.turn, self.part, self.taken, self.upkeep = None, 0, [], {}

    def keep_given(self, who: CharacterId, name: str) -> None:
        self.given[who] = [*dict.fromkeys([*self.given.get(who, ()), name])]

    def start_again(self) -> None:
        self._enter(0, "")
        self.round, self.order, self.initiative, self.shift, self.had_turn = 0, [], {}, {}, []

    def seat(self, names: People, side: People | None) -> None:
        """Those who join a round under way go last in it."""
        self.order = self.in_order + names if self.round else []
        if side is None:
            self.sides.append(names)
        else:
            side += names

    def unseat(self, who: CharacterId) -> None:
        for names in (*self.sides, *(getattr(self, key) for key in _LISTS)):
            names[:] = [one for one in names if one != who]
        self.sides = [side for side in self.sides if side]
        for by_name in (self.initiative, self.shift, self.given):
            by_name.pop(who, None)
        if who == self.turn:
            self.leave_turn()
