"""A typed line, cut into words that keep their place."""

from __future__ import annotations

import re
from typing import NamedTuple

from rulecast.base.names import fold, shortened
from rulecast.base.problems import Place, Problems, Source
from rulecast.engine.scene.given import Given, read_map
from rulecast.source.commas import split_at_commas
from rulecast.source.nodes import Node, Scalar

COMMANDS = {
    "add": ("add ana:raider bo:guard", "Add a side. `add cy:guard to ana` joins Ana's, and `3xguard` is three."),
    "remove": ("remove bo", "Take a fighter out of the fight. The sheet stays in the file."),
    "players": ("players ana bo", "Ask for these fighters' dice and choices. Enter leaves one to Rulecast."),
    "next": ("next", "End this turn, and give the next."),
    "initiative": ("initiative ana=14 bo=9", "Start a round with real rolls."),
    "order": ("order bo=3", "Move a fighter to another count, within this round."),
    "auto": ("auto, auto all", "Take this turn by the fighter's tactics; or play on to a player's turn."),
    "why": ("why", "The whole trace of the last action."),
    "odds": ("odds", "Who wins from here."),
    "show": ("show, show ana", "The roster, or one sheet."),
    "undo": ("undo, undo 3", "Take back the last lines."),
    "help": ("help, help ACTION", "This list, or an action's inputs."),
    "quit": ("quit", "Leave. All is saved already."),
}
_WORD = re.compile(r"""(?:"[^"]*"|\{[^{}]*\}|\[[^\[\]]*\]|,\s*(?![^\s,]*=)|\S)+""")
_ACTOR = re.compile(r"\s*([^\s:=]+)\s*:")
_ADJUSTMENT = re.compile(r"\s*([^\s=:.]+\.[^\s=]*?)\s*([-+]?)=\s*(.*?)\s*")


class TypedLine(NamedTuple):
    place: Place
    actor: Scalar | None  # `bo` in `bo: attack r2`
    words: list[Scalar]
    values: list[Given]
    adjustment: Given | None = None  # `ana.hp += d10`

    @property
    def command(self) -> str:
        word = fold(self.words[0].text) if self.words and not self.actor else ""
        return word if word in (*COMMANDS, "exit") else ""

    def refuse_more(self, words: int = 1, *, values: bool = False) -> None:
        """Than so many words of a command."""
        if spare := [*self.words[words:], *(one.key for one in self.values if not values)]:
            message = f"`{shortened(spare[0].text)}` does not belong here"
            raise spare[0].place.error("bad-value", message, f"write `{COMMANDS[self.command][0]}`")

    def names(self) -> list[Scalar]:
        """Those after a command."""
        if not (names := [one for word in self.words[1:] for one in split_at_commas(word)]):
            raise self.place.error("missing", "this names nobody", f"write `{COMMANDS[self.command][0]}`")
        return names

    def without(self, key: str) -> tuple[TypedLine, Scalar | None]:
        """The rest of the line, and what it gives for `key`."""
        found = [one for one in self.values if one.key.text.casefold() == key and isinstance(one.value, Scalar)]
        if found[1:]:
            raise found[1].key.place.error("duplicate", f"`{key}` is given twice", "remove one")
        value = found[0].value if found else None
        rest = self._replace(values=[one for one in self.values if one not in found])
        return rest, value if isinstance(value, Scalar) else None


def _value(source: Source, start: int, text: str) -> Node:
    if node := read_map(text, problems := Problems()):
        problems.raise_errors()
        return node
    is_quoted = len(text) > 1 and text[0] == text[-1] == '"'
    return Scalar(source, 1, start + 1 + is_quoted, text[1:-1] if is_quoted else text)


def read_line(text: str) -> TypedLine:
    source = Source("<input>", text)
    line = TypedLine(Place(source, 1, 1, len(text)), None, [], [])
    if found := _ADJUSTMENT.fullmatch(text):
        if not found[3]:
            raise line.place.error("bad-value", f"`{found[1]}` is given no value", "write it after the `=`")
        key = Scalar(source, 1, found.start(1) + 1, found[1] + found[2])
        return line._replace(adjustment=Given(key, _value(source, found.start(3), found[3])))
    if actor := _ACTOR.match(text):
        line = line._replace(actor=Scalar(source, 1, actor.start(1) + 1, actor[1]))
    for word in _WORD.finditer(text, actor.end() if actor else 0):
        name, equals, value = word[0].partition("=")
        key = Scalar(source, 1, word.start() + 1, name.replace('"', ""))
        if not equals:
            line.words.append(key)
        elif name.strip("+-") and value:
            line.values.append(Given(key, _value(source, word.start() + len(name) + 1, value)))
        else:
            hint = "write NAME=VALUE with no spaces, or FIGHTER.FIELD = VALUE on a line of its own"
            place = key.place._replace(width=len(word[0]))
            raise place.error("bad-value", f"`{word[0]}` does not give a name and a value", hint)
    return line
