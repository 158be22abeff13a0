"""What a ruleset says: as data, and as a book."""

from collections.abc import Sequence
from typing import Any, Literal

from rulecast.api.loading import load
from rulecast.api.rules import Ruleset
from rulecast.base.files import bundled
from rulecast.source.nodes import as_written
from rulecast.source.write import to_ruleset
from rulecast.words.describe import describe as described

__all__ = ["book", "bundled_games", "describe", "merged", "merged_yaml"]


def describe(rules: Ruleset, name: str | None = None, *, hidden: bool = True) -> dict[str, Any]:
    """What `rulecast show --json` gives: all of the rules by section, or only what is called `name`.

    Without `hidden`, it is what `rulecast show` prints: the machinery is left out, unless it is asked for by name.
    """
    return described(rules.program, name, hidden=hidden)


def bundled_games() -> list[dict[str, Any]]:
    """For each: its `ruleset`, which `load` takes; its `name` and `about`; and the names of its `actions`."""
    programs = {key: load(key, cached=True).program for key in bundled()}
    return [
        {"ruleset": key, "name": one.name, "about": one.about, "actions": [*one.actions]}
        for key, one in programs.items()
    ]


def merged(rules: Ruleset) -> dict[str, Any]:
    """The rules with all that they extend, as they are written: mappings, lists and text."""
    return dict(as_written(rules.program.tree))


def merged_yaml(rules: Ruleset) -> str:
    """The same, as one file that loads by itself."""
    return to_ruleset(merged(rules))


def book(
    rules: Ruleset,
    *,
    format: Literal["html", "markdown"] = "html",
    only: str | Sequence[str] = (),
    exact: bool = False,
    hidden: bool = False,
) -> str:
    """The rulebook, as one file. `only` names the sections of a handout, or the characters whose cards are wanted.

    `exact` prints each step's exact rule under the author's words. Raises RulesError.
    """
    from rulecast.render.pages import render_book

    if format not in ("html", "markdown"):
        raise ValueError(f"`format` is html or markdown, not {format!r}")
    names = [only] if isinstance(only, str) else list(only)
    return render_book(rules.program, as_markdown=format == "markdown", hidden=hidden, exact=exact, only=names)
