"""The fight in a state file while one command reads or changes it: the sheets, and where it stands."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from hashlib import blake2s
from pathlib import Path
from typing import Any

from rulecast.base import limits
from rulecast.base.names import fold, shortened, suggest
from rulecast.base.problems import Place
from rulecast.engine.scene.builder import SceneBuilder
from rulecast.engine.scene.given import Given, from_values, scalar
from rulecast.engine.task import Task
from rulecast.fight.line_up import LineUp, fight_rules
from rulecast.fight.stages import NEW_ROUND, stages_of
from rulecast.language.effects.hooks import with_steady_order
from rulecast.language.model.program import SHARED, ActionRule, Program
from rulecast.language.model.sheets import Scene, Sheet, lasting
from rulecast.language.model.uses import rolls_dice
from rulecast.language.model.values import CharacterId
from rulecast.play.fight_state import FightState, People
from rulecast.play.spending import is_paid_in_points
from rulecast.play.state import State, stored_fields
from rulecast.source.nodes import Node, Scalar, as_written


def _digest(data: object) -> str:
    return blake2s(repr(data).encode(errors="replace"), digest_size=4).hexdigest()


@lru_cache(maxsize=1)
def _digest_of_rules(program: Program) -> str:
    return _digest(as_written(program.tree))


class Encounter:
    """Nothing reaches the state before `log`, so a line that fails changes nothing."""

    def __init__(self, state: State, program: Program) -> None:
        self.state, self.program = state, program
        self.rules = fight_rules(program, program.tree.place)
        self.stages = stages_of(fight_rules(with_steady_order(program), state.place))
        self.sheets = state.sheets(program)
        self.fight = FightState(state.play, self.sheets, self.stages)

    def who(self, name: Scalar) -> CharacterId:
        if (who := self.sheets.find(name.text)) is None:
            hint = suggest(name.text, self.sheets, "bring them in first: `add NAME:CHARACTER`")
            raise name.place.error("unknown-name", f"there is no `{shortened(name.text)}` at the table", hint)
        return who

    @property
    def is_over(self) -> bool:
        fight = self.fight
        is_at_limit = self.stages[fight.stage] is NEW_ROUND and fight.round >= (self.rules.limit or limits.ROUNDS)
        return len(fight.sides) > 1 and (fight.standing.winner is not None or is_at_limit)

    @property
    def taken(self) -> list[ActionRule]:
        """By hand, in this turn."""
        return [*filter(None, map(self.program.actions.find, self.fight.taken))]

    @property
    def is_turn_spent(self) -> bool:
        """Whether what was taken by hand leaves the rules nothing of this turn to play."""
        turns = self.fight.turns
        return bool(self.fight.taken) and not (turns and is_paid_in_points(self.rules, turns.action, self.taken))

    @property
    def on_no_side(self) -> People:
        return [who for who in self.sheets if not self.fight.side_of(who) and not self.program.is_shared(who)]

    def need_two_sides(self, place: Place) -> None:
        if len(self.fight.sides) < 2:
            raise place.error("missing", "a fight needs two sides", "give each in `play`: `add NAME:CHARACTER ...`")

    def parties(self, who: CharacterId) -> tuple[People, People]:
        """The allies and the enemies who are not out."""
        own, others = self.fight.side_of(who), [one for one in self.fight.fighters if one not in (who, *self.fight.out)]
        return [one for one in others if one in own], [one for one in others if one not in own]

    def keep(self, sheets: Mapping[CharacterId, Sheet]) -> None:
        self.sheets.put(lasting(sheets).values())

    def _builder(self) -> SceneBuilder:
        builder = SceneBuilder(self.program, Path(), self.sheets)
        builder.roster.names_may_repeat = True
        return builder

    def scene_of(
        self,
        sides: Sequence[Sequence[str | Node]],
        given: Iterable[Given] = (),
        *,
        strict: bool = True,
        groups: Sequence[Sequence[str]] = (),
    ) -> Scene:
        """Unless it is `strict`, a stored value that the rules no longer know is passed over."""
        builder = self._builder()
        builder.is_strict = strict
        nodes = [[one if isinstance(one, Node) else scalar(one) for one in side] for side in sides]
        return self._in_the_fight(builder.for_fight(nodes, given, groups=groups)[0])

    def _in_the_fight(self, scene: Scene) -> Scene:
        if self.fight.fighters and all(who in scene.cast for who in self.fight.fighters):
            scene.sides, scene.round = [[*side] for side in self.fight.sides], self.fight.round
            if field := self.program.had_turn:
                for who in self.fight.fighters:
                    scene.cast[who].values[field.name] = who in self.fight.had_turn
        return scene

    def task(self, action: ActionRule, roles: dict[str, Any], given: list[Given], place: Place) -> Task:
        """`roles` gives those of the action's inputs that `given` does not."""
        taken, builder = {fold(one.name) for one in given}, self._builder()
        values = from_values({key: value for key, value in roles.items() if key not in taken})
        builder.onlookers = self.fight.fighters
        return Task(self._in_the_fight(builder.for_action(action, values + given, place)), action)

    def line_up(self, given: Iterable[Given] = ()) -> LineUp:
        scene = self.scene_of(self.fight.sides, given)
        return LineUp(scene, [[*side] for side in self.fight.sides], begins_at=self.fight.position)

    def from_here(self, given: Sequence[Given] = ()) -> LineUp:
        """For the rules to play on. An action that is due is still to come, unless a person has spent the turn."""
        self.need_two_sides(self.state.place)
        edited, fight = self.edited(), self.fight
        self.forget_early_upkeep()
        fight.part += self.is_turn_spent and not fight.part
        line_up = self.line_up(given)
        if given or edited is not None:
            changed = [*(edited or ()), *(who for who, _ in line_up.scene.adjusted)]
            line_up.begins_at = line_up.begins_at._replace(afresh=self.to_retest(changed, from_outside=True))
        return line_up

    def forget_early_upkeep(self) -> None:
        """The first release ran `by_hand.before` even for a turn that the dice then took, which has its own."""
        if self.rules.by_hand_before and not self.fight.taken:
            for name, fields in self.fight.upkeep.items():
                who, now = CharacterId(name), self.state.fields(name)
                old = {f"{who}.{key}": before for key, (before, after) in fields.items() if now.get(key) == after}
                self.sheets.put([self.scene_of([[who]], from_values(old)).cast[who]] if old else [])
        self.fight.upkeep = {}

    def to_retest(self, changed: Collection[CharacterId], *, from_outside: bool) -> int:
        """The seats to test afresh. A roll that put someone out stands, unless their own sheet has changed."""
        fight, by_dice = self.fight, rolls_dice(self.rules.out)
        may_return = [who for who in fight.out if who in changed or (from_outside and not by_dice)]
        comes_later = (fight.turns and fight.turns.together) or (by_dice and not fight.stage)
        return fight.seats(may_return + [who for who in fight.fighters if not comes_later and who not in fight.out])

    def _digests(self) -> dict[CharacterId, str]:
        found = {SHARED: _digest_of_rules(self.program)}
        for who in (SHARED, *self.fight.fighters):
            values = stored_fields(self.program, self.sheets[who]) if who in self.sheets else {}
            found[who] = _digest([found.get(who, str(who)), *sorted(one for one in values.items() if one[1] != [])])
        return found

    def edited(self) -> People | None:
        """Whose sheets have changed since `play` last tested them; None if neither any nor the rules have."""
        known = self.fight.tested.split()
        changed = [who for who, digest in self._digests().items() if digest not in known]
        return changed if changed and self.fight.fighters else None

    def log(self, entry: dict[str, Any]) -> None:
        self.fight.tested = " ".join(self._digests().values()) if self.fight.fighters else ""
        self.state.log(entry, self.sheets, self.fight.as_data())
