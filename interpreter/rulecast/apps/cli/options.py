"""Options that several commands share."""

import re
from math import isnan
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

if TYPE_CHECKING:  # few commands should pay for importing it
    from rulecast.api.state import StateFile


class _Effort(click.FloatRange):
    def __init__(self) -> None:
        super().__init__(0, 10**6, min_open=True)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        return self.fail("give a number above 0.", param, ctx) if isnan(number) else number


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed = click.option("--seed", type=int, metavar="N", help="Repeat the dice of an earlier run.")
trials = click.option(
    "--trials", type=click.IntRange(1, 10**12), metavar="N", help="Sample N times, and state the margin."
)
effort = click.option(
    "--effort", type=_Effort(), default=1, metavar="N", help="Allow exact odds N times the usual work and memory."
)
as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
rounds = click.option("--rounds", type=int, metavar="N", help="End a fight after this many rounds.")
then = click.option(
    "--then",
    multiple=True,
    metavar="SIDE|ACTION",
    help="The first side goes on to fight this side, or runs this action.",
)
verbose = click.option("-v", "--verbose", is_flag=True, help="Show the bookkeeping, and why each guess was made.")
brief = click.option("--brief", is_flag=True, help="Give each action in a line.")
hidden = click.option("--hidden", is_flag=True, help="Include what the rules mark as hidden.")
force = click.option("--force", is_flag=True, help="Replace the file if it exists.")
workers = click.option(
    "--workers", type=click.IntRange(1, 256), metavar="N", help="The most processes to use (default: all cores)."
)
out = click.option(
    "-o", "--output", "out", type=click.Path(path_type=Path), metavar="FILE", help="Write here instead of printing."
)
from_state = click.option(
    "--state", type=click.Path(path_type=Path), metavar="FILE", help="Start from the characters of this state file."
)
values = click.argument("values", nargs=-1, metavar="[NAME=VALUE]...")


def state_file(path: Path | None) -> "StateFile | None":
    if path is None:
        return None
    from rulecast.api.state import StateFile

    return StateFile(path)


def sides_and_values(arguments: tuple[str, ...]) -> tuple[list[str], list[str]]:
    """A space beside a comma does not start a new side."""
    sides: list[str] = []
    for word in (one for one in arguments if "=" not in one):
        sides.append(sides.pop() + word if sides and "," in (sides[-1][-1:], word[:1]) else word)
    return sides, [one for one in arguments if "=" in one]


def at_most_one(**options: object) -> None:
    given = [f"--{name}" for name, value in options.items() if value is not None and value is not False]
    if len(given) > 1:
        raise click.UsageError(f"{' and '.join(given)} cannot be used together.")


class TakesNegatives(click.Command):
    """Its arguments may start with a minus, as in `-1d4` or `-3`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        flags = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        spaced = [f" {arg}" if re.match("-[^-]", arg) and arg not in flags else arg for arg in args]
        return super().parse_args(ctx, spaced)
