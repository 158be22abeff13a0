"""The lines that change the table."""

from __future__ import annotations

import re
from itertools import count
from typing import Any

from rulecast.analysis.setup import copies
from rulecast.base import limits
from rulecast.base.names import Suggestion, closest, fold, listed, shortened, titled
from rulecast.base.problems import Problems, RulesError
from rulecast.engine.lower.ir import Const, Operand
from rulecast.engine.lower.steps import Lowering
from rulecast.engine.runtime.deciders import GivenChoices
from rulecast.engine.runtime.sources import read_dice
from rulecast.engine.scene.given import Given
from rulecast.engine.scene.mention import mention
from rulecast.language.check.formulas import Formulas
from rulecast.language.check.literals import read_number
from rulecast.language.check.scope import Scope
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source, source_parts
from rulecast.language.model.program import SHARED, Action, Field
from rulecast.language.model.sheets import Scene
from rulecast.language.model.values import MISSING, CharacterId, Value, characters_in
from rulecast.play.completion import choices_of, roles_of
from rulecast.play.lines import COMMANDS, Line
from rulecast.play.referee import Referee
from rulecast.play.viewing import outcome
from rulecast.render.narration import side_name
from rulecast.source.commas import split_at_commas
from rulecast.source.nodes import Scalar
from rulecast.words.summary import change_lines


def nothing_more(line: Line, words: int = 1, *, values: bool = False) -> None:
    if spare := [*line.words[words:], *(one.key for one in line.values if not values)]:
        usage = COMMANDS[fold(line.words[0].text)][0]
        raise spare[0].place.error(
            "bad-value", f"`{shortened(spare[0].text)}` does not belong here", f"write `{usage}`"
        )


def _names(line: Line) -> list[Scalar]:
    if not (names := [one for word in line.words[1:] for one in split_at_commas(word)]):
        raise line.place.error("missing", "this names nobody", f"write `{COMMANDS[fold(line.words[0].text)][0]}`")
    return names


class Moves:
    """Each command that changes the table is a method of its name."""

    def __init__(self, referee: Referee) -> None:
        self.referee, self.table, self.seating = referee, referee.table, referee.seating
        self.program, self.say = self.table.program, referee.say
        self.entry: dict[str, Any] = {}  # for the log

    def play(self, line: Line) -> None:
        was_over = self.table.is_over
        if line.adjustment:
            self.entry["action"] = "adjust"
            self._adjust(line.adjustment)
        elif line.actor is None and line.words and fold(line.words[0].text) in COMMANDS:
            self.entry["action"] = command = fold(line.words[0].text)
            getattr(self, command)(line)
        else:
            self._act(line)
        if not was_over:
            self.referee.close()
        self.entry |= {"line": line.place.source.text, "dice": [face for _, face in self.referee.dice.thrown]}

    def _fighter(self, name: Scalar) -> CharacterId:
        if (who := self.table.who(name)) not in self.seating.fighters:
            raise name.place.error("no-side", f"`{who}` is on no side", f"give `add {who}` first")
        return who

    def add(self, line: Line) -> None:
        side, seating = None, self.seating
        if len(line.words) > 2 and fold(line.words[-2].text) == "to":
            side = seating.sides[seating.side_of[seating.fighters.index(self._fighter(line.words[-1]))]]
            line = line._replace(words=line.words[:-2])
        newcomers: dict[str, Scalar] = {}
        for written in _names(line):
            several = copies(written, self.program)
            for one in several:
                assert isinstance(one, Scalar)
                node = self._newcomer(one, newcomers, numbered=len(several) > 1)
                newcomers[fold(mention(node, "fighter", self.program).name)] = node
        if not 0 < len(newcomers) <= limits.FIGHTERS - len(seating.fighters):
            raise line.place.error(
                "limit", f"this is past the limit of 1 to {limits.FIGHTERS} fighters", "change the count"
            )
        scene = self.table.scene_of([[*newcomers.values()]], line.values)
        self._keep(scene, line.values)
        if self.table.is_over:
            seating.start_again()
        names = [who for name in newcomers for who in scene.cast if fold(who) == name]
        seating.seat(names, side)
        self.say(f"Side {seating.sides.index(side or names) + 1}: {side_name(side or names)}")
        self.referee.tell_news(self.table.test(self.referee.dice))
        self.referee.catch_up(names)

    def _newcomer(self, node: Scalar, others: dict[str, Scalar], *, numbered: bool) -> Scalar:
        """A ready-made character whose name is taken gets a number."""
        name, base, _ = mention(node, "fighter", self.program)
        kept = self.table.kept.find(name)
        is_taken = kept in self.seating.fighters or fold(name) in others
        if numbered or (is_taken and base is node and self.program.characters.find(name)):
            free = (f"{name}_{at}" for at in count(1 if numbered else 2))
            name = next(one for one in free if fold(one) not in others and not self.table.kept.find(one))
            return Scalar(*node.place[:2], max(1, base.column - len(name) - 1), f"{name}:{base.text}")
        if is_taken or (kept and base is not node):
            hint = "choose another name" + ("" if is_taken else f", or bring them back as they are: `add {kept}`")
            raise node.place.error("duplicate", f"`{name}` is at the table already", hint)
        if not re.fullmatch(r"\w+", name) or fold(name) in ("to", "none", SHARED):
            hint = "use letters, digits and underscores, and not `to`, `none` or `shared`"
            raise node.place.error("bad-name", f"`{shortened(name)}` cannot be a fighter's name", hint)
        return node

    def _keep(self, scene: Scene, given: list[Given]) -> None:
        if scene.changed or scene.constants:
            hint = "give a field of a fighter, or change the rules in a house-rule file"
            raise given[0].key.place.error("read-only", "a state file keeps only characters' fields", hint)
        self.table.keep(sheet for sheet in scene.cast.values() if sheet.named)
        self.table.kept.warnings += scene.notes

    def remove(self, line: Line) -> None:
        nothing_more(line, len(line.words))
        had_turn, was_over = self.seating.turn, self.table.is_over
        for who in dict.fromkeys([*map(self._fighter, _names(line))]):
            self.seating.unseat(who)
            self.say(f"{titled(who)} leaves the fight.")
            for other in self.seating.fighters:
                for name, value in self.table.kept.sheets[other].values.items():
                    if who in characters_in(value):
                        self.say(f"`{other}.{name}` still names {titled(who)}; change it if it should not.", dim=True)
        if len(self.seating.sides) < 2:
            self.seating.start_again()
        elif had_turn and not self.seating.turn and not was_over:
            self.referee.next_turn()

    def players(self, line: Line) -> None:
        nothing_more(line, len(line.words))
        names = [one for one in _names(line) if fold(one.text) != "none"]
        self.seating.players[:] = dict.fromkeys(map(self.table.who, names))
        who = side_name(self.seating.players)
        self.say(f"Dice are asked of {who}; Enter rolls them." if who else "All dice are rolled.")

    def _need_a_fight(self, line: Line) -> None:
        if len(self.seating.sides) < 2:
            raise line.place.error("missing", "a fight needs two sides", "give each: `add NAME:CHARACTER ...`")
        if self.table.is_over:
            hint = "`add` starts another, and `undo` takes back the last line"
            raise line.place.error("state", f"the fight is over: {outcome(self.table)}", hint)

    def _with_dice(self, line: Line, by: CharacterId | None) -> Line:
        line, given = line.without("dice")
        if given:
            self.referee.dice.give(read_dice(given.text, given.place), given.place, by)
        return line

    def _finish_dice(self) -> None:
        if spare := self.referee.dice.finish():
            self.say(f"Not needed: {', '.join(map(str, spare))}.", dim=True)

    def next(self, line: Line) -> None:
        nothing_more(line)
        self._need_a_fight(line)
        self.referee.end_turn()
        self.referee.next_turn()

    def initiative(self, line: Line) -> None:
        nothing_more(line, values=True)
        self._need_a_fight(line)
        if not self.table.rules.initiative:
            raise line.place.error("missing", "these rules have no initiative", "give `next`")
        rolls: dict[CharacterId, Value] = {}
        for key, node in line.values:
            who = self._fighter(key)
            if who in rolls:
                raise key.place.error("duplicate", f"`{who}` is given twice", "remove one")
            rolls[who] = read_number(node.text) if isinstance(node, Scalar) else None
            if rolls[who] is None:
                raise node.place.error("bad-value", "this is not a number", f"give the total, as in `{who}=14`")
        if not rolls:
            raise line.place.error(
                "missing", "this gives no rolls", "write `initiative ana=14 bo=9`, or `next` to roll"
            )
        self.referee.start_round(rolls)

    def auto(self, line: Line) -> None:
        self._need_a_fight(line)
        if self.seating.taken:
            hint = "go on by hand and give `next`, or `undo` what was done"
            raise line.place.error("state", f"`{self.seating.turn}` has begun this turn by hand", hint)
        if not self.seating.turn:
            self.referee.next_turn()
        nothing_more(self._with_dice(line, self.seating.turn))
        if self.seating.turn and not self.table.is_over:
            self.referee.auto()
            self._finish_dice()
            self.referee.next_turn()

    def _action(self, line: Line) -> Action:
        if not line.words:
            hint = "write an action, or FIGHTER.FIELD = VALUE; `help` lists what can be typed"
            raise line.place.error("missing", "this line has no command or action", hint)
        word = line.words[0]
        if action := self.program.actions.find(word.text):
            return action
        joined = self.program.actions.declared("_".join(one.text for one in line.words[:2]))
        meant = joined or closest(word.text, [*self.program.actions, *(() if line.actor else COMMANDS)])
        hint = Suggestion(meant) if meant else "`help` lists what can be typed"
        hint = f"write `{word.text}: ACTION`, or `show {word.text}`" if self.table.kept.find(word.text) else hint
        what = "action" if line.actor else "command or action"
        raise word.place.error("unknown-name", f"there is no {what} `{shortened(word.text)}`", hint)

    def _act(self, line: Line) -> None:
        action = self._action(line)
        actor = self.table.who(line.actor) if line.actor else self.seating.turn
        roles = self._roles(action, actor, line)
        line, choose = (line, None) if action.inputs.find("choose") else line.without("choose")
        line = line if action.inputs.find("dice") else self._with_dice(line, actor)
        choices = GivenChoices(choose.text.split(","), choose.place) if choose else None
        self.referee.by_hand(action, roles, line.values, line.words[0].place, choices)
        self._finish_dice()
        results = self.referee.played[-1][0]._played.results
        self.entry |= {"action": action.name, "with": source_parts(roles), "results": source_parts(results)}

    def _roles(self, action: Action, actor: CharacterId | None, line: Line) -> dict[str, Any]:
        """The one who acts is the first character, and the names on the line are the next."""
        word, given = line.words[0], {fold(one.name): one.value for one in line.values}
        fields, names, roles = roles_of(action), line.words[1:], dict[str, Any]()
        for field in fields:
            is_list, node = t.required(field.type) is not t.CHARACTER, given.get(field.key)
            if node is not None:
                roles[field.key] = (
                    self.table.who(node) if isinstance(node, Scalar) and not is_list and node.text != "none" else None
                )
            elif field is fields[0] and not is_list:
                if actor is None:
                    hint = f"give `next` to begin, or say who acts: `NAME: {line.place.source.text}`"
                    raise word.place.error("missing", "it is nobody's turn", hint)
                roles[field.key] = actor
            elif names:
                some = [one for name in names for one in split_at_commas(name)] if is_list else names[:1]
                found = [self._target(action, one) for one in some]
                roles[field.key], names = (found, []) if is_list else (found[0], names[1:])
            elif field.default is MISSING:
                roles[field.key] = self._only_enemy(field, next(iter(roles.values()), actor), word)
        for name in names:
            self._target(action, name)
            raise name.place.error("bad-value", f"`{action.name}` takes nobody else", "remove the name")
        first = next(iter(roles.values()), None)
        if first in self.seating.out:
            raise word.place.error("state", f"`{first}` is out", "give `next`; or `undo`, or change their sheet")
        if first and roles.get("attacker") == roles.get("defender", MISSING):
            hint = f"name another, or say who acts: `NAME: {action.name} {first}`"
            raise word.place.error("bad-value", f"`{first}` would be both attacker and defender", hint)
        return roles

    def _target(self, action: Action, name: Scalar) -> CharacterId:
        for field in () if self.table.kept.find(name.text) else action.inputs.values():
            if fold(name.text) in (*map(fold, choices_of(self.table, field)), field.key):
                value = name.text if fold(name.text) != field.key else "true" if field.type is t.BOOL else "VALUE"
                message = f"there is no `{name.text}` at the table"
                raise name.place.error("unknown-name", message, Suggestion(f"{field.name}={value}"))
        return self.table.who(name)

    def _only_enemy(self, field: Field, actor: CharacterId | None, word: Scalar) -> CharacterId:
        enemies = self.table.parties(actor)[1] if actor and field.key == "defender" else self.seating.fighters
        if field.key == "defender" and len(enemies) == 1:
            return enemies[0]
        hint = f"name one after it: {listed(enemies)}" if enemies else "`add` one first"
        raise word.place.error("missing", f"`{word.text}` needs its {field.name}", hint)

    def _adjust(self, given: Given) -> None:
        owner, name, *path = given.name.split(".")
        if not name:
            raise given.key.place.error("missing", "this names no field", f"`show {owner}` lists them")
        is_shared = self.program.is_shared(fold(owner))
        who = SHARED if is_shared else self.table.who(Scalar(*given.key.place[:3], owner))
        field, node, rolled = self.program.fields_of(who).find(name), given.value, ""
        type = t.required(field.type) if field else None
        type = t.required(type.item) if isinstance(type, t.MapType) and len(path) == 1 else None if path else type
        is_formula = isinstance(node, Scalar) and read_number(node.text) is None and fold(node.text) != "none"
        if type in (t.INT, t.NUMBER) and type and isinstance(node, Scalar) and is_formula:
            amount = as_source(self._worked_out(node, type))
            faces = [face for _, face in self.referee.dice.thrown]
            rolled = f"{node.text} {faces} = {amount}. " if faces else ""
            given = Given(given.key, node.reworded(amount))
        elif (
            isinstance(type, t.ListType)
            and isinstance(node, Scalar)
            and (held := self.program.constants.find(node.text))
        ):
            given = Given(given.key, node.reworded(as_source(held.value)))
        mended = (who, field.name) in self.table.kept.faults if field else False
        if field and mended and (given.sign or path):
            raise RulesError(self.table.kept.faults[who, field.name])
        others = {key: found for key, found in self.table.kept.faults.items() if field and key != (who, field.name)}
        scene = self.table.scene_of([[] if is_shared else [who]], [given], strict=False)
        for one, unknown in others:  # they stay in the file as they are, until each is given anew
            scene.cast.get(one, self.table.kept.sheets[one]).values.pop(unknown, None)
        self._keep(scene, [given])
        was_out = who in self.seating.out
        self.seating.out = [one for one in self.seating.out if one != who]  # the game master's word can undo it
        out, down, up = self.table.test(self.referee.dice, at_once=was_out)
        up += [who] if was_out and who not in out + down else []
        out = [one for one in out if not (was_out and one == who)]
        told = change_lines(self.program, scene.adjustments(), out, down, up, verbose=True)
        unchanged = f"{titled(who)}: {name} {'is set' if mended else 'stays as it is'}"
        self.say(rolled + " ".join(f"{one}." for one in told or [unchanged]))

    def _worked_out(self, node: Scalar, type: t.Type) -> Value:
        """A formula in which each fighter goes by name."""
        problems, fighters = Problems(), self.seating.fighters
        scope = Scope().add_fields([Field(who, t.CHARACTER, node.place) for who in fighters], "input")
        with t.flows_kept_apart():
            code = Formulas(self.program, problems).custom(node, scope, lambda c, syntax: c.expect(syntax, type))
        problems.raise_errors()

        def build(lowering: Lowering) -> Operand:
            lowering.locals = {fold(who): Const(who) for who in fighters}
            return lowering.code(code)

        return self.table.work_out(build, "the amount", self.referee.dice)
