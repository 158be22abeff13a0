"""The characters of a state file as the rules read them."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping as AnyMapping
from dataclasses import replace

from rulecast.base.names import canonical, fold, listed
from rulecast.base.problems import Problem, Problems, RulesError
from rulecast.language.check.literals import Literals
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import Field, Program
from rulecast.language.model.sheets import Scene, Sheet
from rulecast.language.model.values import CharacterId, characters_in
from rulecast.source.nodes import Mapping, Node, Scalar


class StoredSheets(AnyMapping[CharacterId, Sheet]):
    """Each is read when it is first asked for, by `fields_of`. What is amiss with it then joins `warnings`."""

    def __init__(
        self,
        program: Program,
        names: Iterable[str],
        fields_of: Callable[[str], Mapping | None],
        warnings: list[Problem],
    ) -> None:
        self.program, self.warnings = program, warnings
        self.as_read: dict[CharacterId, Sheet] = {}
        self.in_use: dict[CharacterId, Sheet] = {}  # those that were read or put, as they are now
        self.faults: dict[tuple[CharacterId, str], list[Problem]] = {}  # the values that the rules can no longer read
        self.literals = Literals(program, Problems(), loading=False, name_character=_character_id)
        self.literals.as_stored = True
        self._names = {fold(name): CharacterId(canonical(name)) for name in names}
        self._fields_of = fields_of

    def __iter__(self) -> Iterator[CharacterId]:
        return iter(self._names.values())

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, who: CharacterId) -> Sheet:
        if who not in self.in_use:
            if self.find(who) != who or (fields := self._fields_of(who)) is None:
                raise KeyError(who)
            self.in_use[who] = self._read(who, fields)
            self.as_read[who] = self.in_use[who].copy()
            for other in characters_in(tuple(self.in_use[who].values.values())):
                self.get(other)  # a scene will bring them in
        return self.in_use[who]

    def find(self, name: str) -> CharacterId | None:
        return self._names.get(fold(name))

    def put(self, sheets: Iterable[Sheet]) -> None:
        for sheet in sheets:
            self.get(sheet.who)  # so that it is known what it replaces
            self._names[fold(sheet.who)], self.in_use[sheet.who] = sheet.who, sheet
            for name in sheet.values:
                self.faults.pop((sheet.who, name), None)

    def _read(self, who: CharacterId, fields: Mapping) -> Sheet:
        sheet, literals, gone = Sheet(who, named=True), self.literals, []
        like = fields.get("like")
        if model := isinstance(like, Scalar) and self.program.characters.find(like.text):
            sheet.values |= model.given.values
        for name, node in fields:
            field = self.program.fields_of(who).find(name.text)
            if model and node is like:
                continue
            if field is None or not field.can_be_given:
                gone.append(name)
                continue
            literals.problems, formulas, rules = Problems(), len(literals.formulas), len(literals.rules)
            value = literals.marked(node, field.type, f"`{field.name}`")[0]
            if field.lists_effects:  # one that the rules have lost does not take the others with it
                sheet.values[field.name] = value
                self.warnings += (_passed_over(one) for one in literals.problems.sorted())
            elif literals.problems.errors:
                self.faults[who, field.name] = literals.problems.sorted()
                del literals.formulas[formulas:], literals.rules[rules:]
            else:
                sheet.values[field.name] = value
        if gone:
            message = f"`{who}` has {listed(name.text for name in gone)}, which the sheet does not store"
            self.warnings.append(
                gone[0].place.problem("state", message, "it is kept; delete it if you like", "warning")
            )
        return sheet

    def refuse_faults(self, scene: Scene, given: Container[tuple[CharacterId, str]]) -> None:
        """A value that the rules can no longer read must be given anew, if its character takes part."""
        if blocking := [key for key in self.faults if key[0] in scene.cast and key not in given]:
            raise RulesError(one for key in blocking for one in self.faults[key])

    def warn_of_bounds(self, who: CharacterId, field: Field, hint: str) -> None:
        fields = self._fields_of(who)
        place = (fields.get(fold(field.name)) or fields).place if fields else field.place
        message = f"`{who}.{field.name}` is {in_words(self[who].values[field.name])}, which is outside its bounds"
        self.warnings.append(
            place.problem("out-of-range", message, f"{hint}; until then it is used as it is", "warning")
        )


def _passed_over(problem: Problem) -> Problem:
    return replace(problem, severity="warning", message=f"{problem.message}, so it does nothing")


def _character_id(name: Node) -> CharacterId:
    return CharacterId(canonical(getattr(name, "text", "")))
