"""Where the dice of one roll come from: a seed, or the table."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from random import Random

from rulecast.base.problems import Place, typed
from rulecast.run import dice
from rulecast.run.ir import Draw
from rulecast.run.play import DiceSource


def new_seed() -> int:
    """Short enough to type."""
    return int.from_bytes(os.urandom(4)) % 1_000_000_000


def seeded(seed: int) -> DiceSource:
    pick = dice.at_random(Random(seed).random)
    return lambda faces, draw: pick(faces)


def faces_hint(faces: Sequence[int]) -> str:
    if isinstance(faces, range):
        return f"give 1 to {len(faces)}"
    return f"give one of {', '.join(map(str, sorted(set(faces))))}"


class RealDice:
    """Dice that were rolled beforehand. All must be used."""

    def __init__(self, numbers: Iterable[int], place: Place | None = None) -> None:
        self.numbers = list(numbers)
        self.place = place or typed(",".join(map(str, self.numbers)))
        self.used = 0

    def __call__(self, faces: Sequence[int], draw: Draw) -> int:
        name = f"a {dice.describe(faces)} for {draw.purpose}"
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
