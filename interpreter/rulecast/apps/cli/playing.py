"""The `play` command."""

from __future__ import annotations

import io
import sys
from collections.abc import Callable
from pathlib import Path

import click

from rulecast import facade
from rulecast.apps.cli import options, output
from rulecast.base.problems import RulesError, argument_place


def _from_a_script(said: list[str], question: str) -> str:
    """The next line is the answer. There is nobody to ask again."""
    complaint, _, wanted = question.rpartition("\n")
    if complaint or not (answer := sys.stdin.readline()):
        message = f"{'that is no answer' if complaint else 'the input ended with no answer'} to “{wanted.rstrip(': ')}”"
        hint = complaint.strip() or "give it on the next line; an empty one leaves it to Rulecast"
        raise argument_place("").error("dice-given", message, hint)
    return answer


def _run(evening: facade.Evening, line: str) -> bool:
    return evening.run(line, output.progress_bar("Working out the odds"))


def _at_a_terminal(evening: facade.Evening, read: Callable[[], str]) -> None:
    output.echo(evening.opening())
    while True:
        try:
            line = read()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        try:
            if not _run(evening, line):
                return
        except RulesError as error:
            output.complain(error.problems)
        except (KeyboardInterrupt, EOFError):
            click.echo("Dropped that line.")


@click.command("play")
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--rules", metavar="RULESET", help="The game. The file remembers it.")
@options.seed
def play_command(file: Path, rules: str | None, seed: int | None) -> None:
    """Run a fight at the table, and keep it in a state file.

    Lines come from a prompt, where `help` lists them, or from standard input, where the first that fails ends the run.

    \b
    Examples:
      rulecast play night.yaml --rules fallout
    """
    seed = facade.new_seed() if seed is None else seed
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        if isinstance(sys.stdin, io.TextIOWrapper):
            sys.stdin.reconfigure(encoding=None if sys.stdin.isatty() else "utf-8-sig", errors="backslashreplace")
        evening = facade.Evening(file, rules, seed, _from_a_script, output.echo, output.complain)
        while (line := sys.stdin.readline()) and _run(evening, line):
            pass
        return
    from rulecast.apps.cli.prompt import Prompt

    prompt = Prompt()
    evening = facade.Evening(file, rules, seed, prompt.answer, output.echo, output.complain)
    _at_a_terminal(evening, lambda: prompt.line(evening))
