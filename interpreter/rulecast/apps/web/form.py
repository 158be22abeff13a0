"""The form, made from a ruleset's inputs and sheet. The address holds only what differs from the defaults."""

from __future__ import annotations

from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field

from rulecast import facade
from rulecast.base.names import fold, spoken, titled
from rulecast.base.problems import Problem
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_source
from rulecast.language.model.program import Field, Program
from rulecast.language.model.values import MISSING, Value
from rulecast.words.prose import label

_MOST_OPTIONS = 500
_SHORT, _LONG = 8, 22  # letters; a longer option needs a wider control


@dataclass
class Control:
    name: str
    label: str
    value: str
    default: str
    options: list[tuple[str, str]] | None = None
    numeric: bool = False
    about: str | None = None
    error: str = ""

    answer: str = ""  # what came of a question, beside it, as the results may be off screen

    @property
    def width(self) -> str:
        longest = max((len(words) for _, words in self.options or ()), default=len(self.value))
        return "wide" if longest > _LONG or self.name in ("_of", "_given", "_values") else "long" * (longest > _SHORT)


@dataclass
class Group:
    title: str
    controls: list[Control] = field(default_factory=list)
    folded: bool = False


class Form:
    """A control whose name starts with `_` steers the page. The others are NAME=VALUE for the rules."""

    def __init__(self, program: Program, query: Mapping[str, str]) -> None:
        self.program = program
        self.query = {name: value.strip() for name, value in query.items() if value.strip()}
        self.groups: list[Group] = []
        self.problems: list[Problem] = []  # those that belong to no control
        self.swaps: list[str] = []  # what the address asks for and cannot have
        self._drop_unknown()

    def _drop_unknown(self) -> None:
        """Each view uses some of the address. What none could use names something that the rules have lost."""
        program = self.program
        inputs = {name for action in program.actions.values() for name in action.inputs}
        for name in [name for name in self.query if name[0] != "_"]:
            owner, dot, rest = name.partition(".")
            is_known = owner in inputs or owner in (("first", "second") if dot else program.constants)
            if program.is_shared(owner) and rest in program.shared.fields:
                continue
            if not is_known or (dot and (rest not in program.sheet.fields or program.sheet.fields[rest].derived)):
                value = self.query.pop(name)
                self.swaps.append(f"These rules have no “{name}” to set, so your {value} is not used.")

    def settle(self, name: str, label: str, options: dict[str, str], default: str | None = None) -> str:
        """The value of something that steers the page. One that is not on offer gives way to the default."""
        default = next(iter(options), "") if default is None else default
        if name in self.query and self.query[name] not in options:
            asked = spoken(self.query.pop(name))
            self.swaps.append(f"{label}: there is no “{asked}” here, so this is “{options.get(default, 'none')}”.")
        return self.query.get(name, default)

    @property
    def controls(self) -> dict[str, Control]:
        return {control.name: control for group in self.groups for control in group.controls}

    def group(self, title: str, *, folded: bool = False) -> None:
        self.groups.append(Group(title, [], folded))

    def add(
        self, name: str, label: str, default: str = "", options: Iterable[tuple[str, str]] | None = None, **more: object
    ) -> str:
        """Gives the control's value."""
        value, listed = self.query.get(name, default), None if options is None else list(options)
        if listed is not None:
            value = next((option for option, _ in listed if fold(option) == fold(value)), value)
            listed += (
                [(value, value)] if all(option != value for option, _ in listed) else []
            )  # a bad one stays, beside its error
        self.groups[-1].controls.append(Control(name, label, value, default, listed, **more))  # type: ignore[arg-type]
        return value

    def choose(self, name: str, label: str, options: dict[str, str], default: str | None = None) -> str:
        self.settle(name, label, options, default)
        return self.add(name, label, next(iter(options)) if default is None else default, options.items())

    def add_field(self, name: str, declared: Field) -> None:
        type, options = t.required(declared.type), None
        if declared.notes.hidden and declared.default is not MISSING and name not in self.query:
            return
        if type is t.CHARACTER:
            options = [
                ("", "nobody" if declared.type is not type else "blank"),
                *((one, titled(one)) for one in self.program.characters),
            ]
        elif (
            not t.is_numeric(type)
            and not isinstance(type, t.ListType)
            and (values := facade.every_value(self.program, declared))
        ):
            words = {"true": "yes", "false": "no"} if type is t.BOOL else {}
            options = [(one, words.get(one, spoken(one))) for one in values] if len(values) <= _MOST_OPTIONS else None
        about = declared.notes.about
        if isinstance(type, t.ListType):
            names = ", ".join((facade.every_value(self.program, declared) or ["…"])[:20])
            about = f"{about or ''} Names with commas between: {names}".strip()
        default = "" if declared.start or type is t.CHARACTER else as_source(declared.default, brackets=False)
        self.add(name, label(declared), default, options, numeric=declared.type is t.INT, about=about)

    def add_sheet(self, owner: str, read: Container[Field]) -> None:
        for name, declared in self.program.sheet.fields.items():
            if declared in read and not declared.derived and t.innermost(declared.type) is not t.CHARACTER:
                self.add_field(f"{owner}.{name}", declared)

    def add_constants(self) -> None:
        self.group("Constants", folded=not any(name in self.query for name in self.program.constants))
        for name, constant in self.program.constants.items():
            declared = Field(name, constant.type, constant.place, constant.notes, constant.value)
            self.add_field(name, declared)

    def given(self) -> dict[str, str]:
        return {name: one.value for name, one in self.controls.items() if name in self.query and name[0] != "_"}

    def show_sheet(self, owner: str, values: Mapping[str, Value], *, as_chosen: bool = False) -> None:
        """Fill in what a character starts with. Values `as_chosen` come before any of the form's fields was applied."""
        controls = self.controls
        for name, value in values.items():
            if (control := controls.get(f"{owner}.{name}")) and control.name not in self.query:
                control.value = control.default = as_source(value, brackets=False)
            elif control and as_chosen:
                control.default = as_source(value, brackets=False)

    def blame(self, problems: Iterable[Problem], aliases: Mapping[str, str] | None = None) -> None:
        """Put each problem beside the control that it is about."""
        controls = self.controls
        by_value = {one.value: one for one in controls.values() if one.name.startswith("_") and not one.options}
        for problem in problems:
            name = problem.excerpt.partition("=")[0]
            owner, dot, rest = name.partition(".")
            control = controls.get((aliases or {}).get(owner, owner) + dot + rest) or by_value.get(problem.excerpt)
            control = control or controls.get((aliases or {}).get(name, ""))
            if control and problem.file == "<input>":
                control.error = f"{problem.message}: {problem.hint}".replace("`", "")
            else:
                self.problems.append(problem)
