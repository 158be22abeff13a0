"""Initiative at the table: the counts that are typed, how long they stand, and where they put a fighter."""

from collections.abc import Callable

from rulecast.engine.scene.given import Given
from rulecast.language.check.literals import read_number
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import ActionRule, FightRules
from rulecast.language.model.uses import fields_used, rolls_dice
from rulecast.language.model.values import CharacterId, Value
from rulecast.play.fight_state import Count, Counts, FightState
from rulecast.play.spending import fields_set_by
from rulecast.source.commas import split_at_commas
from rulecast.source.nodes import Scalar


class Initiative:
    """Some games roll it in an action, and keep the roll on the sheet. `work_out` gives a fighter's by the rules."""

    def __init__(self, rules: FightRules, fight: FightState, work_out: Callable[[CharacterId], Count]) -> None:
        self._rules, self._fight, self._work_out, formula = rules, fight, work_out, rules.initiative
        self.typed: Counts = {}  # for the round that is about to begin
        self.is_list = bool(formula and isinstance(formula.body.root.type, t.ListType))
        drawn = fields_used(formula) & fields_set_by(*rules.start)
        each_round = fields_used(formula) & fields_set_by(*rules.before_round, *rules.round)
        self.rolls = drawn | each_round  # the fields that hold one
        root = typed.unconverted(formula.body.root) if formula else None
        self.field = root.field if isinstance(root, typed.FieldRead) and root.field in self.rolls else None
        self._is_drawn_once = bool(drawn - each_round) and not (rules.rolled_once or rolls_dice(formula) or self.field)

    def is_all_that_is_rolled(self, action: ActionRule, who: CharacterId) -> bool:
        """Whether a typed count leaves the action nothing to do."""
        fields, rules = fields_set_by(action), self._rules
        others = [one for one in (*rules.actions, rules.out, rules.down, rules.target) if one is not action]
        return who in self.typed and bool(fields) and fields <= self.rolls - (fields_used(*others) - {self.field})

    def read(self, given: Given, who: CharacterId) -> Count:
        node = given.value
        parts = split_at_commas(node.reworded(node.text.strip("[]"))) if isinstance(node, Scalar) else []
        count = tuple(read_number(one.text) for one in parts)
        if not count or None in count or (count[1:] and not self.is_list):
            hint = f"give the total, as in `{who}=14`" + f", or all that is compared: `{who}=14,3`" * self.is_list
            raise node.place.error("bad-value", "this is not a number", hint)
        return count

    def settled(self, counts: Counts) -> Counts:
        """With the tie-breaks that were not typed. A count takes the place of what `start` has drawn for good."""
        for who, count in counts.items() if self._is_drawn_once else ():
            self._fight.shift[who] = count[0] - self._work_out(who)[0]
        if not self.is_list:
            return counts
        return {who: count + self._work_out(who)[len(count) :] for who, count in counts.items()}

    def stand_ins(self) -> dict[CharacterId, Value]:
        """For the rolls that are due."""
        counts = {}
        for who in self._fight.fighters:
            if self._is_drawn_once and who in self._fight.shift:
                first, *rest = self._work_out(who)
                counts[who] = (first + self._fight.shift[who], *rest)
        counts, self.typed = counts | self.settled(self.typed), {}
        return {who: count if self.is_list else count[0] for who, count in counts.items()}
