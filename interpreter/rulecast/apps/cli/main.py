"""The `rulecast` command."""

import errno
import gc
import io
import sys
from importlib import import_module
from typing import Any

import click

from rulecast.api.errors import RulesError, closest, inert
from rulecast.apps.cli.output import complain

# The commands of each module, which is imported only when one of them is named.
_MODULES = {
    "resolving": ["resolve", "roll", "table"],
    "fights": ["fight"],
    "playing": ["play", "undo"],
    "balance": ["odds", "compare", "rate", "diff"],
    "pages": ["show", "book", "serve"],
    "checking": ["check", "lsp"],
    "authoring": ["new", "schema", "import", "export"],
}
_COMMANDS = {command: module for module, commands in _MODULES.items() for command in commands}
_INTERRUPTED = 130


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if ctx.resilient_parsing:
                return None
            meant = closest(cmd_name, _COMMANDS)
            ctx.fail(f"No such command '{inert(cmd_name)}'." + (f" Did you mean '{meant}'?" if meant else ""))
        module = import_module(f"rulecast.apps.cli.{_COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            done = super().invoke(ctx)
            sys.stdout.flush()
            return done
        except RulesError as error:
            complain(error.problems)
            ctx.exit(1)
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            raise  # Click ends quietly
        except OSError as error:
            sys.stdout = io.StringIO()  # or Python would try to flush it again, and fail again
            if error.errno == errno.EINVAL and error.filename is None:  # a broken pipe, as Windows reports it
                ctx.exit(1)
            raise click.ClickException(inert(str(error))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="rulecast", prog_name="rulecast")
def cli() -> None:
    """Run tabletop combat rules that are written in YAML.

    \b
    Examples:
      rulecast show
      rulecast resolve fallout attack attacker.ST=6 aim=head
      rulecast odds boot-hill grapple
      rulecast fight fallout raider guard --trials 10000
      rulecast play night.yaml --rules fallout
      rulecast new mine.yaml --extends fallout

    RULESET is a file's path or a bundled name. Each command has its own --help.
    """


def _prepare_streams() -> None:
    sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # either may have been closed
    sys.stdin = sys.stdin or io.StringIO()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # What goes to a file or a pipe is UTF-8, whatever the code page.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    if sys.platform == "win32":
        from colorama import just_fix_windows_console

        just_fix_windows_console()


def main() -> None:
    _prepare_streams()
    sys.set_int_max_str_digits(0)  # the exact chances of many dice are longer than Python prints by default
    gc.set_threshold(100_000)  # start-up makes many objects and little garbage
    try:
        cli(prog_name="rulecast")
    finally:
        gc.freeze()  # spares a last collection of everything
