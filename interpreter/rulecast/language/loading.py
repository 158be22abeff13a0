"""From a ruleset's name or path to its checked program."""

from collections.abc import Callable
from pathlib import Path

from rulecast.base.memory import without_collection
from rulecast.base.problems import Problem, Problems, RulesError, Source
from rulecast.language.check.ruleset import check_ruleset
from rulecast.language.model.program import Program
from rulecast.source.layers import Layers
from rulecast.source.nodes import Mapping
from rulecast.source.root_causes import root_causes


def program_so_far(layers: Layers, read: Callable[[], Mapping], *, lint: bool) -> Program | None:
    """As much as can be made out. It is fit to run only if `layers.problems` has no error."""
    try:
        with without_collection():
            return check_ruleset(read(), layers.problems, lint=lint)
    except RulesError as error:
        layers.problems.add(*error.problems)
    except RecursionError:
        place = next(iter(layers.trees[-1:] or [Mapping(Source("<input>"), 1, 1)])).place
        layers.problems.error(place, "limit", "these rules are past the limit of nesting", "nest less deeply")
    return None


def problems_of(layers: Layers) -> list[Problem]:
    found = layers.problems.sorted()
    return root_causes(found, layers.sources.values()) if layers.problems.errors else found


def _checked(layers: Layers, read: Callable[[], Mapping], *, lint: bool) -> Program:
    program = program_so_far(layers, read, lint=lint)
    if program is None or layers.problems.errors:
        raise RulesError(problems_of(layers))
    return program


def load_layers(name: str, on_read: Callable[[str], None] = lambda path: None) -> tuple[Program, Layers]:
    """With the files that it was read from. `on_read` is told of each just before it is read."""
    # The shipped files pass their schema in the tests, and importing its validator would double a first run.
    layers = Layers(Problems(), validate_bundled=False, on_read=on_read)
    return _checked(layers, lambda: layers.read(name), lint=False), layers


def load_revision(name: str, revision: str) -> Program:
    """The ruleset, with the files that it extends, as git has them."""
    from rulecast.source.revision import PastLayers

    layers = PastLayers(name, revision)
    return _checked(layers, lambda: layers.read(name), lint=False)


def load_program(name: str, on_read: Callable[[str], None] = lambda path: None) -> Program:
    return load_layers(name, on_read)[0]


def find_problems_in_text(text: str, path: Path) -> list[Problem]:
    """The problems of a ruleset that is yet to be written to `path`."""
    layers = Layers(Problems(), validate_bundled=False)
    return examined(layers, lambda: layers.read_text(Source(str(path), text, str(path.resolve())), path.parent))


def examined(
    layers: Layers, read: Callable[[], Mapping], also: Callable[[Program], None] = lambda _: None
) -> list[Problem]:
    from rulecast.analysis.dry_run import check_limits
    from rulecast.analysis.examples import check_examples

    try:
        program = _checked(layers, read, lint=True)
        check_limits(program, layers.problems)
        check_examples(program, layers.problems)
        also(program)
    except RulesError as error:
        return list(error.problems)
    return layers.problems.sorted()
