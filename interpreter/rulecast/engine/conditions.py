"""What a figure rests on. It goes with the figure into text, JSON, CSV, charts and bounds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from rulecast.base import limits
from rulecast.base.figures import decimal, percent, within

_WORTH_SAYING = 5e-5  # a smaller chance would print as 0.00%
_ALWAYS_LEFT = 1e-9  # no fight that dice can prolong is followed to its very end


@dataclass(frozen=True)
class Conditions:
    """All are empty for a figure that is exact and whole."""

    trials: int | None = None
    trials_vary: bool = False  # from row to row, of which those are the fewest
    seed: int | None = None
    margin: float = 0.0  # the widest of any sampled chance, at 95%
    cut_off: float = 0.0  # the chance that was not followed
    cut_off_in: Literal["explosions", "fights"] = "explosions"
    given: str | None = None  # only the outcomes in which this holds are counted
    given_chance: float | None = None
    refused: float = 0.0  # the chance that the action is refused, and so does nothing
    lost_actions: float = 0.0  # how many are refused in a fight, on average
    undecided: float = 0.0  # the chance that a fight has no end, and so counts as a draw
    limit: int | None = None  # on its rounds, if the rules or the question set one

    def _told(self, repeat: str = "", margins: str = "") -> Iterator[tuple[str, str, str]]:
        """A heading, a sentence, and a few words that can stand beside the figure."""
        if self.given is not None:
            chance = "" if self.given_chance is None else f", which has a chance of {percent(self.given_chance)}"
            yield "Given", self.given + chance, f"given {self.given}"
        if self.refused:
            share = f"{percent(self.refused)} of the time"
            counted = '; such an attempt counts as doing nothing, unless you give "not refused"'
            yield "Refused", share + ("" if self.given else counted), f"refused {share}"
        if self.lost_actions >= _WORTH_SAYING:
            count = decimal(max(self.lost_actions, 0.001))
            lost = f"{count} actions are refused in a fight, on average, and so lost"
            yield "Refused", lost, f"{count} actions refused a fight"
        if self.undecided >= _WORTH_SAYING:
            share = percent(self.undecided)
            end = f"after round {self.limit:,}" if self.limit else "with no end in sight"
            long = "" if self.limit else f" of {limits.ROUNDS:,} rounds"
            going = f"{share} of fights are still going {end}, and count as draws{long}"
            yield "Undecided", going, f"{share} undecided {end}{long and f', counted as draws{long}'}"
        if self.cut_off > (_ALWAYS_LEFT if self.cut_off_in == "fights" else 0):
            left = f"{self.cut_off:.1e} of the chance, in very long {self.cut_off_in}"
            yield "Cut off", left, f"{self.cut_off:.0e} cut off"
        if self.trials:
            count = f"{self.trials:,} trials{' or more' if self.trials_vary else ''}"
            margin = f"each chance within {within(self.margin)}" if self.margin else margins
            yield "Sampled", f"{count}, {margin} (95%); {repeat} {self.seed}", f"sampled from {count}"

    def notes(self, repeat: str = "repeat with --seed", margins: str = "margins as shown") -> list[tuple[str, str]]:
        """Each condition that holds, as a heading and a sentence. `repeat` leads up to the seed."""
        return [(heading, sentence) for heading, sentence, _ in self._told(repeat, margins)]

    def apart_from(self, whole: "Conditions") -> "Conditions":
        """Without what is said of the whole table that this is a row of."""
        return replace(self, trials=None, cut_off=0.0, given=None if self.given == whole.given else self.given)

    def __str__(self) -> str:
        return "; ".join(words for _, _, words in self._told())


def common_conditions(many: Iterable[Conditions]) -> Conditions:
    """How a table of figures was found. What differs from row to row stays with the rows."""
    many = list(many)
    sampled = [one for one in many if one.trials]
    return Conditions(
        trials=min((one.trials or 0 for one in sampled), default=None),
        trials_vary=len({one.trials for one in sampled}) > 1,
        seed=next((one.seed for one in sampled), None),
        cut_off=max((one.cut_off for one in many), default=0.0),
        cut_off_in=next((one.cut_off_in for one in many if one.cut_off), "explosions"),
        given=next((one.given for one in many if one.given), None),
    )
