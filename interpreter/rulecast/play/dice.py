"""Whose hand throws each die of one line: it is given on the line, asked for, or rolled."""

from collections.abc import Callable, Collection, Sequence
from random import Random

from rulecast.base.problems import Place
from rulecast.engine.lower.ir import RollDice
from rulecast.engine.runtime.sources import AskedDice, RealDice
from rulecast.language.model.printers import in_words, possessive
from rulecast.language.model.values import CharacterId
from rulecast.language.semantics import dice


class _LeftToUs(Exception):
    pass


class TableDice(AskedDice):
    """`ask` gives the line that was typed. An empty one leaves that roll to `random`."""

    def __init__(self, players: Collection[CharacterId], ask: Callable[[str], str], random: Random) -> None:
        super().__init__(self._ask_player)
        self.players = players
        self.actor: CharacterId | None = None  # rolls whatever no step gives to another
        self.thrown: list[tuple[str, int]] = []  # each die, with what it was for
        self.again: dict[str, list[int]] = {}  # thrown before, for upkeep that was taken back
        self._ask_line, self._pick = ask, dice.at_random(random.random)
        self._given = RealDice(())
        self._gives_all = self._any_rolled = self._is_left_to_us = False
        self._roller: CharacterId | None = None

    def give(self, numbers: list[int], place: Place, by: CharacterId | None) -> None:
        """On a player's line they are the players' dice. On any other, they are all of them."""
        self._given, self._gives_all = RealDice(numbers, place), by not in self.players

    def finish(self) -> list[int]:
        """The given dice that our rolls made needless. Without such rolls, spare dice are a slip."""
        if not self._any_rolled:
            self._given.finish()
        spare = self._given.numbers[self._given.used :]
        self._given, self._gives_all = RealDice(()), False
        return spare

    def begin(self, handful: dice.Dice, draw: RollDice, roller: CharacterId | None) -> None:
        super().begin(handful, draw, roller)
        self._roller, self._is_left_to_us = roller or self.actor, False

    def __call__(self, faces: Sequence[int], draw: RollDice) -> int:
        purpose = f"{dice.describe(faces)} for {draw.purpose}"
        again = self.again.get(purpose)
        self.thrown.append((purpose, again.pop(0) if again and again[0] in faces else self._throw(faces, draw)))
        return self.thrown[-1][1]

    def _throw(self, faces: Sequence[int], draw: RollDice) -> int:
        is_players = self._roller in self.players
        if self._gives_all or (is_players and self._given.used < len(self._given.numbers)):
            self._typed.append(self._given(faces, draw))  # so that only the rest of the handful is asked for
        if self._gives_all or (is_players and not self._is_left_to_us):
            try:
                return super().__call__(faces, draw)
            except _LeftToUs:
                self._is_left_to_us = True
        self._any_rolled = True
        return self._pick(faces)

    def _ask_player(self, question: str) -> str:
        complaint, newline, wanted = question.rpartition("\n")
        wanted = wanted.replace(f"for {possessive(self._roller)} ", "for ") if self._roller else wanted
        answer = self._ask_line(f"{complaint}{newline}{in_words(self._roller)}, {wanted}")
        if not answer.strip():
            raise _LeftToUs
        return answer
