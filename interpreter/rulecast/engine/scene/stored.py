"""The characters of a state file as the rules read them, and scenes that start from them."""

from pathlib import Path

from rulecast.base.names import canonical, fold, listed
from rulecast.base.problems import Problem, Problems, RulesError
from rulecast.engine.scene.builder import SceneBuilder
from rulecast.engine.scene.sheet_formulas import bounds
from rulecast.language.check.literals import Literals, range_hint
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Field, Program
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.values import CharacterId
from rulecast.source.nodes import Mapping, Node


class StoredSheets:
    def __init__(self, program: Program, characters: Mapping) -> None:
        self.program = program
        self.sheets: dict[CharacterId, Sheet] = {}
        self.faults: dict[tuple[CharacterId, str], list[Problem]] = {}  # the values that the rules can no longer read
        self.warnings: list[Problem] = []
        self._characters = characters
        self._literals = Literals(program, Problems(), loading=False, name_character=_character_id)
        self._literals.as_stored = True
        for key, node in characters:
            assert isinstance(node, Mapping)
            who = _character_id(key)
            self.sheets[who] = Sheet(who, named=True)
            gone = []
            for name, value in node:
                field = program.fields_of(who).find(name.text)
                if field is None or field.derived:
                    gone.append(name)
                else:
                    self.read(who, field, value)
            if gone:
                message = f"`{key.text}` has {listed(name.text for name in gone)}, which the sheet no longer stores"
                self.warnings.append(
                    gone[0].place.problem("state", message, "it is kept; delete it if you like", "warning")
                )

    def read(self, who: CharacterId, field: Field, node: Node) -> None:
        """Take one value as a file holds it."""
        literals = self._literals
        literals.problems, formulas, rules = Problems(), len(literals.formulas), len(literals.rules)
        value = literals.marked(node, field.type, f"`{field.name}`")[0]
        if literals.problems.errors:
            self.faults[who, field.name] = literals.problems.sorted()
            del literals.formulas[formulas:], literals.rules[rules:]
        else:
            self.sheets[who].values[field.name] = value

    def find(self, name: str) -> CharacterId | None:
        return next((who for who in self.sheets if fold(who) == fold(name)), None)

    def warn_of_bounds(self, scene: Scene, who: CharacterId, field: Field) -> None:
        node = self._characters.mapping(fold(who)).get(fold(field.name)) or self._characters
        message = f"`{who}.{field.name}` is {in_words(scene.cast[who].values[field.name])}, which is outside its bounds"
        hint = range_hint(*bounds(scene, who, field)) + "; until then it is used as it is"
        self.warnings.append(node.place.problem("out-of-range", message, hint, "warning"))


def _character_id(name: Node) -> CharacterId:
    return CharacterId(canonical(getattr(name, "text", "")))


class StoredSceneBuilder(SceneBuilder):
    """A value that the rules can no longer read must be given anew, if its character takes part."""

    def __init__(self, kept: StoredSheets, folder: Path | None) -> None:
        super().__init__(kept.program, folder, kept.sheets)
        self.faults = kept.faults
        self._source = kept
        self.literals.formulas += kept._literals.formulas
        self.literals.rules += kept._literals.rules

    def finish(self) -> Scene:
        scene = super().finish()
        blocking = [key for key in self.faults if key[0] in scene.cast and key not in self.given]
        if blocking:
            raise RulesError(one for key in blocking for one in self.faults[key])
        for who, field in self.outside_bounds:
            self._source.warn_of_bounds(scene, who, field)
        return scene


def builder_for(program: Program, folder: Path | None, kept: StoredSheets | None) -> SceneBuilder:
    return SceneBuilder(program, folder) if kept is None else StoredSceneBuilder(kept, folder)
