"""Where the dice of one roll come from: a seed, or the table."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from random import Random
from typing import Any

from rulecast.base.english import series
from rulecast.base.names import fold, spoken
from rulecast.base.problems import Place, RulesError, argument_place
from rulecast.engine.lower.ir import RollDice
from rulecast.language.model.printers import face_in_words, in_words
from rulecast.language.model.values import NamedDie
from rulecast.language.semantics import dice


def new_seed() -> int:
    """Short enough to type."""
    return int.from_bytes(os.urandom(4)) % 1_000_000_000


def seeded(seed: int) -> DiceSource:
    pick = dice.at_random(Random(seed).random)
    return lambda faces, draw: pick(faces)


def faces_hint(faces: Sequence[int]) -> str:
    if isinstance(faces, NamedDie):
        return "give " + ", ".join(f"{at} for {face_in_words(face)}" for at, face in enumerate(faces.symbols, 1))
    if isinstance(faces, range | dice.Cards):
        return f"give 1 to {len(faces)}" + (", its position in the deck" if isinstance(faces, dice.Cards) else "")
    return f"give one of {', '.join(map(str, sorted(set(faces))))}"


class RealDice:
    """Dice that were rolled beforehand. All must be used."""

    def __init__(self, numbers: Iterable[int], place: Place | None = None) -> None:
        self.numbers = list(numbers)
        self.place = place or argument_place(",".join(map(str, self.numbers)))
        self.used = 0

    def __call__(self, faces: Sequence[int], draw: RollDice) -> int:
        name = "a card" if isinstance(faces, dice.Cards) else f"a {dice.describe(faces)} for {draw.purpose}"
        if self.used == len(self.numbers):
            message = f"the dice ran out after {self.used}: next comes {name}"
            raise self.place.error("dice-given", message, "add it to the end of the dice")
        number = self.numbers[self.used]
        self.used += 1
        if not isinstance(number, int) or isinstance(number, bool) or number not in faces:
            raise self.place.error(
                "dice-given", f"die {self.used} is {name}, and cannot show {number!r}", faces_hint(faces)
            )
        return number

    def finish(self) -> None:
        if spare := self.numbers[self.used :]:
            message = f"only {self.used} of the {len(self.numbers)} dice were needed"
            raise self.place.error("dice-given", message, f"remove {', '.join(map(str, spare[:20]))} from the end")


def read_dice(text: str, place: Place) -> list[int]:
    try:
        parts = text.strip("[]").replace("−", "-").replace(",", " ").split()
        return [100 if part == "00" else int(part[:40]) for part in parts]  # as percentile dice show it
    except ValueError:
        raise place.error(
            "dice-given", f"`{text}` is not a list of dice", "give whole numbers, such as `9,4`"
        ) from None


def _named_faces(faces: Sequence[int]) -> dict[str, int]:
    """What a player may say instead of a face's position."""
    names = list(map(in_words, faces.cards)) if isinstance(faces, dice.Cards) else []
    names += map(face_in_words, faces.symbols) if isinstance(faces, NamedDie) else []
    return {name: at for at, name in reversed(list(enumerate(names, 1)))}


def _spelled(name: str) -> list[str]:
    return sorted(fold(part) for part in name.replace("−", "-").lstrip("+").split("+"))


def _read_faces(answer: str, each: Sequence[Sequence[int]]) -> list[int] | None:
    """The last of `each` stands for any further dice."""
    found: list[int | None] = []
    for at, word in enumerate([answer] if isinstance(each[0], dice.Cards) else answer.replace(",", " ").split()):
        faces = each[min(at, len(each) - 1)]
        named = next((face for name, face in _named_faces(faces).items() if _spelled(name) == _spelled(word)), None)
        with suppress(RulesError):
            found += [named] if named or isinstance(faces, dice.Cards) else read_dice(word, argument_place(word))
        if len(found) <= at or found[at] not in faces:
            return None
    return [face for face in found if face is not None]


# Gives the next die, knowing its faces and the draw that it is for.
DiceSource = Callable[[Sequence[int], RollDice], int]


def _some(count: int, faces: Sequence[int]) -> str:
    die = dice.describe(faces)
    if count == 1:
        return die
    return f"{count} {die.removesuffix('die')}dice" if isinstance(faces, NamedDie) else f"{count}{die}"


class AskedDice:
    """Takes a handful on one line, or a die at a time. A line with a slip in it is asked for again."""

    def __init__(self, ask: Callable[[str], str]) -> None:
        self._prompt = ask  # gives the line that was typed, or nothing at the end of the input
        self._complaint = ""
        self._handful = dice.Dice(0, ())
        self._typed: list[int] = []
        self._used = 0

    def begin(self, handful: dice.Dice, draw: RollDice, told: Sequence[Any]) -> None:
        """`told` is the trace so far, for whoever wants to know whose dice these are."""
        self._handful, self._typed, self._used = handful, [], 0

    def __call__(self, faces: Sequence[int], draw: RollDice) -> int:
        while self._used == len(self._typed):
            self._typed += self._ask(faces, draw)
        self._used += 1
        return self._typed[self._used - 1]

    def _ask(self, faces: Sequence[int], draw: RollDice) -> list[int]:
        each = self._handful.each[len(self._typed) :] or [faces] * max(1, self._handful.size - len(self._typed))
        wanted = series([_some(len(list(run)), kind) for kind, run in groupby(each)])
        question = f"{'another ' if self._typed else ''}{wanted} for {draw.purpose}"
        if isinstance(faces, dice.Cards):
            question = f"the card drawn from {spoken(draw.site.text).replace('.', '’s ')}"
        answer, self._complaint = self._prompt(f"{self._complaint}{question}: "), ""
        if not answer:
            hint = "give each roll's dice on a line, with spaces between"
            raise argument_place("--ask").error("dice-given", f"the input ended before {question}", hint)
        numbers = _read_faces(answer.strip().strip("[]"), each) or []
        if not numbers and isinstance(faces, dice.Cards):
            self._complaint = f"  give one of {', '.join(reversed(_named_faces(faces)))}\n"
        elif not numbers:
            hint = "; then ".join(faces_hint(kind) for kind, _ in groupby(each))
            self._complaint = f"  {hint}{' for each die' if each[1:] else ''}\n"
        elif spare := self._spare([*self._typed, *numbers], draw):
            self._complaint = f"  that is {spare} too many; give each die of this roll, and no more\n"
        return [] if self._complaint else numbers

    def _spare(self, numbers: list[int], draw: RollDice) -> int:
        """How many would be left over. Rerolls and explosions may use more than the handful holds."""
        left = numbers[::-1]
        try:
            dice.roll(self._handful, lambda faces: left.pop(), [], draw.site)
        except IndexError:
            return 0
        return len(left)
