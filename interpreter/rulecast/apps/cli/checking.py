"""Commands that find problems: check, and lsp for an editor."""

import gc

import click

from rulecast.api.checking import check, is_checkable
from rulecast.apps.cli import options, output
from rulecast.apps.cli.hook import files_covered, tracked_files
from rulecast.render import data, findings


@click.command("check")
@click.argument("paths", nargs=-1, metavar="PATH...")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@click.option("--format", "style", type=click.Choice(["text", "json", "github"]), default="text", help="Default: text.")
@click.option("--hook", is_flag=True, help="For pre-commit: add every tracked file that the hook is set to cover.")
@options.as_json
def check_command(paths: tuple[str, ...], strict: bool, hook: bool, style: str, as_json: bool) -> None:
    """Find the problems in rulesets, and run their examples.

    PATH is a file, a folder or a bundled name.

    \b
    Examples:
      rulecast check fallout
      rulecast check boot-hill vampire --strict --format github
    """
    if not paths and not hook:
        raise click.UsageError("Give a file, a folder or a bundled name.")
    tracked = None
    if hook:
        paths = tuple(filter(is_checkable, files_covered(paths, strict=strict)))
        tracked = tracked_files("--recurse-submodules")
    with output.progress_bar("Checking") as progress:
        report = check(paths, tracked=tracked, progress=progress)
    problems = list(report.problems)
    if as_json or style == "json":
        output.echo_json(data.problems(problems))
    elif style == "github":
        output.echo(findings.as_annotations(problems))
    else:
        output.echo(findings.as_text(problems, report.files))
    if not report.passes(strict=strict):
        raise click.exceptions.Exit(1)


@click.command("lsp")
@click.option("--stdio", is_flag=True, help="Changes nothing. Some editors always add it.")
def lsp_command(stdio: bool) -> None:
    """Serve an editor over standard input and output. The editor runs this; you need not.

    \b
    Example:
      rulecast lsp --stdio
    """
    from rulecast.apps.lsp.server import serve

    gc.set_threshold(5_000, 5, 5)  # each keystroke leaves a whole ruleset as garbage
    raise click.exceptions.Exit(serve())
