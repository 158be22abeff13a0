"""What a figure rests on. It goes with the figure into text, JSON, CSV, charts and bounds."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from rulecast.base.figures import decimal, percent, within

_WORTH_SAYING = 5e-5  # a smaller chance would print as 0.00%


@dataclass(frozen=True)
class Conditions:
    """All are empty for a figure that is exact and whole."""

    trials: int | None = None
    seed: int | None = None
    margin: float = 0.0  # the widest of any sampled chance, at 95%
    cut_off: float = 0.0  # the chance that was not followed
    given: str | None = None  # only the outcomes in which this holds are counted
    given_chance: float | None = None
    refused: float = 0.0  # the chance that the action is refused, and so does nothing
    lost_actions: float = 0.0  # how many are refused in a fight, on average
    undecided: float = 0.0  # the chance that a fight has no end, and so counts as a draw
    limit: int | None = None  # on its rounds, if the rules or the question set one

    def _told(self) -> Iterator[tuple[str, str, str]]:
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
            share, end = (
                percent(self.undecided),
                f"after round {self.limit:,}" if self.limit else "with no end in sight",
            )
            yield (
                "Undecided",
                f"{share} of fights are still going {end}, and count as draws",
                f"{share} undecided {end}",
            )
        if self.cut_off:
            yield "Cut off", f"{self.cut_off:.1e} of the chance, in very long explosions", f"{self.cut_off:.0e} cut off"
        if self.trials:
            margin = f"each chance within {within(self.margin)}" if self.margin else "margins as shown"
            sampled = f"{self.trials:,} trials, {margin} (95%); repeat with --seed {self.seed}"
            yield "Sampled", sampled, f"sampled from {self.trials:,} trials"

    def notes(self) -> list[tuple[str, str]]:
        """Each condition that holds, as a heading and a sentence."""
        return [(heading, sentence) for heading, sentence, _ in self._told()]

    def apart_from(self, whole: "Conditions") -> "Conditions":
        """Without what is said of the whole table that this is a row of."""
        return replace(self, trials=None, cut_off=0.0, given=None if self.given == whole.given else self.given)

    def __str__(self) -> str:
        return "; ".join(words for _, _, words in self._told())


def shared_by(many: Iterable[Conditions]) -> Conditions:
    """How a table of figures was found. What differs from row to row stays with the rows."""
    many = list(many)
    sampled = [one for one in many if one.trials]
    return Conditions(
        trials=min((one.trials or 0 for one in sampled), default=None),
        seed=next((one.seed for one in sampled), None),
        cut_off=max((one.cut_off for one in many), default=0.0),
        given=next((one.given for one in many if one.given), None),
    )
