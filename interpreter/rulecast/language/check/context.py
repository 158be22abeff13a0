"""What every check works in: the program as far as it is known, and the problems so far."""

from typing import TypeVar

from rulecast.base.names import Names, fold, shortened, suggest
from rulecast.base.problems import Place, ProblemCode, Problems
from rulecast.language.check.notes import notes_of
from rulecast.language.model.program import ActionRule, Field, Program
from rulecast.language.model.types import UNKNOWN, Catalog, Choice
from rulecast.language.model.values import BROKEN, Notes, Value
from rulecast.source.nodes import BOOLEANS, Mapping, Node, Scalar

T = TypeVar("T")


class Context:
    def __init__(self, program: Program, problems: Problems) -> None:
        self.program = program
        self.problems = problems

    def error(self, at: Node | Place, code: ProblemCode, message: str, hint: str) -> Value:
        self.problems.error(at if isinstance(at, Place) else at.place, code, message, hint)
        return BROKEN

    def find(self, names: Names[T], name: Scalar, message: str, incomplete: bool) -> T | None:
        """What is not there is reported, with its name for `{}`, unless some of the names were unreadable."""
        found = names.find(name.text)
        if found is None and not incomplete:
            self.error(name, "unknown-name", message.replace("{}", shortened(name.text)), suggest(name.text, names))
        return found

    def find_action(self, name: Scalar) -> ActionRule | None:
        return self.find(self.program.actions, name, "there is no action `{}`", self.program.incomplete)

    def removed(self, section: str) -> dict[str, str]:
        """The names that house rules took out of a section, by their folded spelling."""
        source = self.program.source
        paths = (path.partition(".") for one in (source, *source.extends) for path in one.removes)
        return {fold(name): name for first, _, name in paths if fold(first) == section}

    def flag(self, node: Mapping, key: str) -> bool:
        if not isinstance(written := node.get(key), Scalar):
            return False
        if (value := BOOLEANS.get(written.text.strip().lower())) is None:
            message = f"`{key}` cannot be `{shortened(written.text)}`"
            self.error(written, "bad-value", message, "write `true` or `false`")
        return bool(value)

    def notes(self, node: Mapping, subject: str, value: Node | None = None) -> Notes:
        """With the keys that only a declaration has. In an entry or a row, those may be fields of the game."""
        about, source, marks, *_ = notes_of(node, subject, value)
        return Notes(about, source, marks, node.text("label"), self.flag(node, "hidden"))


def type_in_words(program: Program, type: Choice | Catalog) -> str:
    return "the effects" if type is program.effect_type else f"`{type}`"


def broken_field(key: Scalar) -> Field:
    return Field(key.text, UNKNOWN, key.place, default=None)


def as_declaration(node: Node) -> Mapping:
    """A declaration; an unreadable one as an empty mapping that is known to lack things."""
    if isinstance(node, Mapping):
        return node
    stand_in = Mapping(node.source, node.line, node.column)
    stand_in.incomplete = True
    return stand_in


def declared_under(node: Mapping, key: str) -> Mapping:
    """The declarations under a key, which may be left out."""
    return as_declaration(node.get(key) or node.mapping(key))
