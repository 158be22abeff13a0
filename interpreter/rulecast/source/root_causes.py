"""One slip gives one message."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from pathlib import Path

from rulecast.base.names import Suggestion
from rulecast.base.problems import Place, Problem, Source
from rulecast.source.locate import is_bundled

_MOST_SEARCHES = 50


def root_causes(problems: Iterable[Problem], sources: Iterable[Source]) -> list[Problem]:
    problems, sources = list(problems), list(sources)
    # What is read from a line that YAML could not make out is a guess.
    garbled = {(one.file, one.line) for one in problems if one.code in ("yaml-punctuation", "yaml-syntax")}
    kept = [one for one in problems if one.code.startswith("yaml-") or (one.file, one.line) not in garbled]
    by_suggestion: dict[tuple[str, str], list[Problem]] = {}
    for problem in kept:
        if problem.code == "unknown-name" and problem.meant:
            word = problem.excerpt[problem.column - 1 :][: problem.width]
            by_suggestion.setdefault((word.casefold(), problem.meant), []).append(problem)
    # A name that stands only where it is declared, while its near twin is used again and again, is itself the slip.
    for (_, meant), uses in [item for item in by_suggestion.items() if len(item[1]) > 1][:_MOST_SEARCHES]:
        if place := _only_place(meant, sources):
            lines = ", ".join(dict.fromkeys(str(one.line) for one in uses[1:10]))
            more = f" It is spelled that way only at {place.source.name}:{place.line}; see also line {lines}"
            hint = Suggestion(meant, more)
            echoes = set(uses)
            kept = [replace(uses[0], hint=hint), *(one for one in kept if one not in echoes)]
    # The shipped games are sound, so what is wrong in one comes from a file on top of it.
    shipped = {source.name for source in sources if source.path and is_bundled(Path(source.path))}
    if own := [source.name for source in sources if source.name not in shipped]:
        note = f"\nthis line is the game's own: look for what {' or '.join(own)} changed or removed"
        kept = [replace(one, hint=one.hint + note) if one.file in shipped else one for one in kept]
    return sorted(kept, key=lambda one: (one.file, one.line, one.column))


def _only_place(name: str, sources: list[Source]) -> Place | None:
    pattern = re.compile(rf"(?<!\w){re.escape(name).replace('_', '[-_ ]')}(?!\w)", re.IGNORECASE)
    matches = [(source, match.start()) for source in sources for match in islice(pattern.finditer(source.text), 2)]
    found = [Place(source, source.text.count("\n", 0, at) + 1) for source, at in matches]
    return found[0] if len(found) == 1 else None
