"""The commands of a state file: play, undo, and show."""

import io
import signal
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from rulecast.api.errors import RulesError, argument_place, inert
from rulecast.api.play import Question, Reply, Session
from rulecast.api.state import StateFile, as_plain_data
from rulecast.apps.cli import options, output
from rulecast.render.play import event_lines, summary_lines


def _on_interrupt(handler: Any) -> None:
    if threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, handler)


def _hold_interrupts() -> None:
    """Ctrl-C must not come between saving a line and saying so."""
    _on_interrupt(signal.SIG_IGN)


def _print(reply: Reply) -> None:
    output.complain(reply.warnings)
    output.echo(event_lines(reply.events))


def _run(session: Session, line: str, ask: Callable[[Question], str]) -> bool:
    """Whether another line is to follow."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        with output.progress_bar("Working out the odds") as progress:  # it must be gone before anything is shown
            reply = session.run(line, progress)
        _print(reply)
        while reply.question:
            _print(reply := session.answer(ask(reply.question)))
    finally:
        _on_interrupt(handler)
    return not reply.is_goodbye


def _from_a_script(question: Question) -> str:
    """The next line is the answer. There is nobody to ask again."""
    if question.complaint or not (answer := sys.stdin.readline()):
        trouble = "that is no answer" if question.complaint else "the input ended with no answer"
        hint = question.complaint or "give it on the next line; an empty one leaves it to Rulecast"
        raise argument_place("").error("dice-given", f"{trouble} to “{question.text}”", hint)
    return answer


def _at_a_terminal(session: Session) -> None:
    from rulecast.apps.cli.prompt import Prompt

    prompt, title = Prompt(session), session.rules.program.title
    click.echo(inert(f"{title}, kept in {session.state.path}. `help` lists what can be typed."))
    if session.view().fighters or session.view().on_no_side:
        _print(session.run("show"))
    else:
        _print(session.run(""))
        click.echo("Begin with `add`, once for each side.")
    while True:
        try:
            line = prompt.line()
        except KeyboardInterrupt:
            continue
        except EOFError:
            return
        try:
            if not _run(session, line, prompt.answer):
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
    session = Session(StateFile(file), rules, seed, cached=True, before_saving=_hold_interrupts)
    if sys.stdin.isatty() and sys.stdout.isatty():
        return _at_a_terminal(session)
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding=None if sys.stdin.isatty() else "utf-8-sig", errors="backslashreplace")
    _print(session.run(""))
    while (line := sys.stdin.readline()) and _run(session, line, _from_a_script):
        pass
    return None


@click.command("undo")
@click.argument("file", type=click.Path(path_type=Path))
@options.as_json
def undo_command(file: Path, as_json: bool) -> None:
    """Take back the last action in a state file.

    \b
    Example:
      rulecast undo saloon.yaml
    """
    undone = (state := StateFile(file)).undo()
    if as_json:
        return output.echo_json({"undone": as_plain_data(undone.entry), "characters": state.characters()})
    return output.echo(event_lines([undone]))


def show_state(path: str, name: str | None, *, hidden: bool, as_json: bool) -> None:
    if as_json:
        return output.echo_json(StateFile(path).data(name))
    found = StateFile(path).show(name, hidden=hidden, cached=True)
    output.complain(found.warnings)
    output.echo(event_lines([found.view] if found.view else []))
    return output.echo(summary_lines(found.characters, found.log, found.log_length))
