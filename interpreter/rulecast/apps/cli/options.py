"""Options that several commands share."""

from collections.abc import Callable
from math import isnan
from pathlib import Path
from typing import Any

import click

Texts = tuple[str, ...]
Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def decorate(command: Any) -> Any:
        for one in reversed(decorators):
            command = one(command)
        return command

    return decorate


def _a_number(context: click.Context, option: click.Parameter, number: float) -> float:
    if isnan(number):
        raise click.BadParameter("give a number above 0.")
    return number


def _state_file(context: click.Context, option: click.Parameter, path: Path | None) -> object:
    if path is None:
        return None
    from rulecast.api.state import StateFile  # a plain `resolve` starts without the YAML reader

    return StateFile(path)


def state(help: str) -> Decorator:
    return click.option("--state", type=click.Path(path_type=Path), callback=_state_file, metavar="FILE", help=help)


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
seed = click.option("--seed", type=int, metavar="N", help="Repeat the dice of an earlier run.")
trials = click.option(
    "--trials", type=click.IntRange(1, 10**12), metavar="N", help="Sample N times, and state the margin."
)
effort = click.option(
    "--effort",
    type=click.FloatRange(0, 10**6, min_open=True),
    callback=_a_number,
    default=1,
    metavar="N",
    help="Allow exact odds N times the usual work and memory.",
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
from_state = state("Start from the characters of this state file.")
values = click.argument("values", nargs=-1, metavar="[NAME=VALUE]...")
method = together(trials, effort, seed)
long_job = together(method, from_state, workers, verbose, as_csv, as_json)


def sides_and_values(arguments: Texts) -> tuple[list[str], list[str]]:
    """A space beside a comma does not start a new side."""
    sides: list[str] = []
    for word in (one for one in arguments if "=" not in one):
        sides.append(sides.pop() + word if sides and "," in (sides[-1][-1:], word[:1]) else word)
    return sides, [one for one in arguments if "=" in one]


def at_most_one(**options: object) -> None:
    given = [f"--{name}" for name, value in options.items() if value not in (None, ()) and value is not False]
    if len(given) > 1:
        raise click.UsageError(f"{' and '.join(given).replace('_', '-')} cannot be used together.")
