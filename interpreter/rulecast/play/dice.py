"""Whose hand throws each die of one line, and makes each choice: it is given on the line, asked for, or left to us."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from random import Random
from typing import Self

from rulecast.base.problems import Place
from rulecast.engine.lower.ir import RollDice
from rulecast.engine.runtime.deciders import asked_choices
from rulecast.engine.runtime.evaluator import Told
from rulecast.engine.runtime.sources import AskedDice, RealDice
from rulecast.language.model.printers import in_words, possessive
from rulecast.language.model.typed import Choose
from rulecast.language.model.values import CharacterId, Value
from rulecast.language.semantics import dice
from rulecast.words.history import HistoryBuilder


@dataclass(frozen=True)
class Question:
    """A roll or a choice that a player must make. `complaint` says what was wrong with the last answer."""

    who: str
    text: str
    options: tuple[str, ...] = ()  # of a choice
    complaint: str = ""


Answered = Sequence[tuple[Question, str]]


class Unanswered(Exception):
    """The line cannot go on. It is played again from its start once the answer is there."""

    def __init__(self, question: Question, earlier: Answered) -> None:
        self.question, self._earlier = question, earlier

    def answered(self, text: str) -> Answered:
        return [*self._earlier, (self.question, text)]


class Answers:
    """They are used in order, for as long as they are to what is asked."""

    def __init__(self, known: Answered) -> None:
        self._known, self._used = known, 0

    def to(self, question: Question) -> str:
        if self._used == len(self._known) or self._known[self._used][0] != question:
            raise Unanswered(question, self._known[: self._used])
        self._used += 1
        return self._known[self._used - 1][1]

    def prompt(self, text: str) -> str:
        return self.to(Question("", text))


class _EmptyAnswer(Exception):
    pass


class TableDice(AskedDice):
    """The `players` are asked, and an empty answer leaves it to `random`."""

    def __init__(self, random: Random, players: Collection[CharacterId] = (), answers: Answered = ()) -> None:
        super().__init__(self._ask_player)
        self.random, self.players, self._answers = random, players, Answers(answers)
        self._asks_for_dice = self.asks_for_choices = True
        self.thrown: list[int] = []
        self._pick = dice.at_random(random.random)
        self._given = RealDice(())
        self._gives_all = self._any_rolled = self._is_left_to_us = False
        self._actor: CharacterId | None = None  # rolls whatever no step gives to another
        self._roller: CharacterId | None = None
        self._history = HistoryBuilder(())

    def of(self, actor: CharacterId | None) -> Self:
        self._actor = actor
        return self

    def lot(self, size: int) -> int:
        return self._pick(range(size))

    @contextmanager
    def unasked(self) -> Iterator[None]:
        self._asks_for_dice = False
        yield
        self._asks_for_dice = True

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

    def begin(self, handful: dice.Dice, draw: RollDice, told: Sequence[Told]) -> None:
        super().begin(handful, draw, told)
        if told is not self._history.events:
            self._history = HistoryBuilder(told)
        self._roller = self._history.roller(draw.site.expr) or self._actor
        self._is_left_to_us = not self._asks_for_dice

    def __call__(self, faces: Sequence[int], draw: RollDice) -> int:
        self.thrown.append(self._throw(faces, draw))
        return self.thrown[-1]

    def _throw(self, faces: Sequence[int], draw: RollDice) -> int:
        is_players = self._roller in self.players
        if self._gives_all or (is_players and self._given.used < len(self._given.numbers)):
            self._typed.append(self._given(faces, draw))  # so that only the rest of the handful is asked for
        if self._gives_all or (is_players and not self._is_left_to_us):
            try:
                return super().__call__(faces, draw)
            except _EmptyAnswer:
                self._is_left_to_us = True
        self._any_rolled = True
        return self._pick(faces)

    def _answer(self, who: CharacterId | None, asked: str, options: Sequence[Value] = ()) -> str:
        complaint, _, text = asked.removesuffix(": ").rpartition("\n")
        if who and not options:
            text = f"{in_words(who)}, {text.replace(f'for {possessive(who)} ', 'for ')}"
        return self._answers.to(Question(str(who), text, tuple(map(in_words, options)), complaint.strip()))

    def _ask_player(self, question: str) -> str:
        if not (answer := self._answer(self._roller, question)).strip():
            raise _EmptyAnswer
        return answer

    def choose(self, step: Choose, options: Sequence[Value], chooser: CharacterId | None) -> int | None:
        if not self.asks_for_choices or chooser not in self.players:
            return None
        return asked_choices(lambda question: self._answer(chooser, question, options) or "\n")(step, options, chooser)
