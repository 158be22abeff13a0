"""Who sits where and whose turn it is: the `play` section of a state file.

It goes by names, so that fighters can come and go.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from rulecast.base.names import fold, suggest
from rulecast.engine.scene.stored import StoredSheets
from rulecast.fight.order import Position
from rulecast.fight.stages import Stage, Turns
from rulecast.language.model.printers import source_parts
from rulecast.language.model.values import CharacterId
from rulecast.source.nodes import Mapping, Node, Scalar, Sequence, as_written

Names = list[CharacterId]


@dataclass
class Seating:
    """The schema says what each key means."""

    sides: list[Names] = field(default_factory=list)
    players: Names = field(default_factory=list)
    out: Names = field(default_factory=list)
    down: Names = field(default_factory=list)
    round: int = 0
    order: Names = field(default_factory=list)
    initiative: dict[str, str] = field(default_factory=dict)
    stage: int = 0
    action: str = ""
    gone: int = 0
    turn: CharacterId | None = None
    taken: list[str] = field(default_factory=list)
    upkeep: dict[str, dict[str, list[Any]]] = field(default_factory=dict)
    upkeep_dice: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def read(cls, node: Mapping, kept: StoredSheets) -> Seating:
        def who(name: Node) -> CharacterId:
            assert isinstance(name, Scalar)
            if (found := kept.find(name.text)) is None or kept.program.is_shared(found):
                hint = suggest(name.text, kept.sheets, "take the name out of `play`")
                raise name.place.error("state", f"`{name.text}` is not among the file's characters", hint)
            return found

        def once_each(names: Iterable[Node], seen: set[str]) -> Names:
            for name in names:
                if who(name) in seen:
                    raise name.place.error("duplicate", f"`{who(name)}` is here twice", "remove one")
                seen.add(who(name))
            return [*map(who, names)]

        data, seated = as_written(node), set[str]()
        sides = [once_each(side.items, seated) for side in node.items("sides") if isinstance(side, Sequence)]
        seating = cls([side for side in sides if side], once_each(node.items("players"), set()))
        for key in ("out", "down", "order"):
            setattr(seating, key, [one for one in once_each(node.items(key), set()) if one in seated])
        for key in ("round", "stage", "gone"):
            setattr(seating, key, int(data.get(key, 0)))
        for key in data.keys() & {"initiative", "action", "taken", "upkeep", "upkeep_dice"}:
            setattr(seating, key, data[key])
        seating.turn = who(turn) if (turn := node.get("turn")) and who(turn) in seated else None
        return seating

    def as_data(self) -> dict[str, Any]:
        return {key: source_parts(value) if value else [] for key, value in vars(self).items()}

    @property
    def fighters(self) -> Names:
        return [who for side in self.sides for who in side]

    @property
    def side_of(self) -> list[int]:
        return [at for at, side in enumerate(self.sides) for _ in side]

    def names(self, seats: Iterable[int]) -> Names:
        return [*map(self.fighters.__getitem__, seats)]

    def mask(self, names: Iterable[CharacterId]) -> int:
        return sum(1 << self.fighters.index(who) for who in names)

    @property
    def position(self) -> Position:
        up, order = self.mask(self.fighters) & ~self.mask(self.out), tuple(map(self.fighters.index, self.order))
        return Position(up, self.mask(self.down) & up, order, self.stage, self.mask(self.going[: self.gone]))

    @property
    def going(self) -> Names:
        return self.order or self.fighters

    def move_to(self, position: Position, stages: tuple[Stage, ...]) -> None:
        self.order, self.stage = self.names(position.order), position.stage
        self.gone = 0 if position.acting is None else self.going.index(self.fighters[position.acting])
        self.action = stage.action.name if isinstance(stage := stages[position.stage], Turns) else ""

    def fit_to(self, stages: tuple[Stage, ...]) -> None:
        """An edit of the rules may have moved the stage, or taken it away: then the round is over."""
        same = [
            at for at, one in enumerate(stages) if isinstance(one, Turns) and fold(one.action.name) == fold(self.action)
        ]
        if same:
            self.stage = min(same, key=lambda at: abs(at - self.stage))
        else:
            self.leave_turn()
            self.stage, self.gone, self.action = len(stages) if self.round else 0, 0, ""

    def leave_turn(self) -> None:
        self.turn, self.taken, self.upkeep, self.upkeep_dice = None, [], {}, {}

    def start_again(self) -> None:
        self.leave_turn()
        self.round, self.order, self.initiative, self.stage, self.action, self.gone = 0, [], {}, 0, "", 0

    def seat(self, names: Names, side: Names | None) -> None:
        """Those who join a round under way go last in it."""
        self.order = (self.order or self.fighters) + names if self.round else []
        if side is None:
            self.sides.append(names)
        else:
            side += names

    def unseat(self, who: CharacterId) -> None:
        self.gone -= who in (self.order or self.fighters)[: self.gone]
        for names in (*self.sides, self.out, self.down, self.order):
            names[:] = [one for one in names if one != who]
        self.sides = [side for side in self.sides if side]
        self.initiative.pop(who, None)
        if who == self.turn:
            self.leave_turn()
