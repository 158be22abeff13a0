"""From a ruleset's name or path to its checked program."""

from dataclasses import dataclass

from rulecast.base.memory import without_collection
from rulecast.base.problems import Problem, Problems, RulesError, whole_file
from rulecast.language.model.program import Program
from rulecast.source.loaders import FilesRead, Loader
from rulecast.source.nodes import Mapping


@dataclass(frozen=True)
class Loaded:
    """What came of reading a ruleset, sound or not."""

    so_far: Program | None  # as much as could be made out
    problems: tuple[Problem, ...]
    files: FilesRead
    own_tree: Mapping | None = None  # of the named file, without what it extends

    @property
    def is_sound(self) -> bool:
        return self.so_far is not None and not any(problem.severity == "error" for problem in self.problems)

    @property
    def program(self) -> Program:
        """Fit to run. Raises RulesError."""
        if self.so_far is None or not self.is_sound:
            raise RulesError(self.problems)
        return self.so_far


def read_ruleset(name: str, loader: Loader, *, lint: bool = False, validate_bundled: bool = False) -> Loaded:
    """`lint` looks for warnings too. The shipped files pass their schema in the tests, so it is usually skipped."""
    # A ruleset from the cache needs neither YAML, the parser nor the checker.
    from rulecast.language.check.ruleset import check_ruleset
    from rulecast.source.layers import Layers
    from rulecast.source.root_causes import root_causes

    problems, program = Problems(), None
    layers = Layers(loader, problems, validate_bundled)
    try:
        with without_collection():
            program = check_ruleset(layers.read(name), problems, lint=lint)
    except RulesError as error:
        problems.add(*error.problems)
    except RecursionError:
        place = layers.trees[-1].place if layers.trees else whole_file("<input>")
        problems.error(place, "limit", "these rules are past the limit of nesting", "nest less deeply")
    found = root_causes(problems.sorted(), layers.sources.values()) if problems.errors else problems.sorted()
    return Loaded(program, tuple(found), layers.files, layers.own_tree)
