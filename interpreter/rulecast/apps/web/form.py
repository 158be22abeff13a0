"""The controls of a view. A view can read the address only by adding a control, so all that counts is shown."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil

from rulecast.api.errors import Problem
from rulecast.api.forms import FormField, fold, spelled_in, spoken

Usual = str | Callable[[], str | None] | None  # a function is called only if the address does not choose
_SHORT, _LONG = 7, 22  # letters; a longer value needs a wider control
_MOST_STEPS, _FURTHEST = 12, 10**8


@dataclass
class Control:
    name: str
    label: str
    default: str = ""
    options: Mapping[str, str] | None = None
    about: str = ""
    resets: str = ""  # the controls that start afresh when this one changes; `name*` is all that start so
    is_whole: bool = False
    size: str = ""  # long or wide, if its label and its options are not to decide
    if_empty: str | None = None  # what empty stands for, if it is a value and not a way back to the default
    given: str | None = None  # by the address
    error: str = ""

    @property
    def value(self) -> str:
        return self.default if self.given is None else self.given

    @property
    def placeholder(self) -> str:
        return self.default if self.if_empty is None else self.if_empty

    @property
    def width(self) -> str:
        """It does not depend on what is typed, so that no control moves under the user's hands."""
        longest = max([len(self.label) // 2, *map(len, (self.options or {}).values())])
        return self.size or ("wide" if longest > _LONG else "long" if longest > _SHORT else "")


@dataclass
class ControlGroup:
    key: str
    title: str
    is_folded: bool = False
    items: list["Control | ControlGroup"] = field(default_factory=list)

    @property
    def has_error(self) -> bool:
        return any(item.error if isinstance(item, Control) else item.has_error for item in self.items)


class Form:
    """A control whose name starts with `_` steers the view. The others give values to the rules."""

    def __init__(self, address: Mapping[str, str]) -> None:
        self._asked = address
        self._unseen: dict[str, str] = {}
        self.groups: list[ControlGroup] = []
        self.controls: dict[str, Control] = {}
        self.aliases: dict[str, str] = {}  # for a control, the name under which the API is given its value
        self.swaps: list[str] = []  # what the address asks for and cannot have
        self._open = ControlGroup("", "")

    @property
    def address(self) -> dict[str, str]:
        return self._unseen | {name: one.given for name, one in self.controls.items() if one.given is not None}

    def unused(self) -> list[str]:
        lost = [name for name in self._asked if name not in self.address and name not in self.controls]
        return [f"There is no “{name}” to set here, so your {self._asked[name]} is not used." for name in lost]

    def peek(self, name: str) -> str:
        """Only to fold a group, or to learn which controls to add: it is still for a control to read it."""
        return self._asked.get(name, "")

    def names_under(self, prefix: str) -> list[str]:
        """How a view learns which of a list of controls it has to add."""
        return [name.removeprefix(prefix) for name in self._asked if name.startswith(prefix)]

    def group(
        self, title: str, *, key: str = "", is_folded: bool = False, inside: ControlGroup | None = None
    ) -> ControlGroup:
        """The controls that follow go into it."""
        self._open = ControlGroup(key or title, title, is_folded)
        (inside.items if inside else self.groups).append(self._open)
        return self._open

    def resume(self, group: ControlGroup) -> None:
        self._open = group

    def add(self, control: Control) -> str:
        given = self._asked.get(control.name)
        control.given = given if given or control.if_empty is not None else None
        if control.options is not None and control.value not in control.options:
            spelled = spelled_in(control.options, control.value)
            if spelled is None:  # it stays, beside its error
                control.options = {**control.options, control.value: control.value}
            elif control.given:
                control.given = spelled
        self.put(control)
        return control.value

    def put(self, control: Control) -> None:
        self._open.items.append(control)
        self.controls[control.name] = control

    def settle(self, name: str, label: str, options: Mapping[str, str], usual: Usual = None) -> str:
        """A choice with no control in the form. It goes into the address even if it is only the usual one."""
        asked = self._asked.get(name)
        chosen = None if asked is None else spelled_in(options, asked)
        if chosen is None:
            chosen = (usual() if callable(usual) else usual) or next(iter(options))
            if asked:
                self.swaps.append(f"{label}: there is no “{spoken(asked)}” here, so this is “{options[chosen]}”.")
        self._unseen[name] = chosen
        return chosen

    def choose(self, name: str, label: str, options: Mapping[str, str], usual: Usual = None, resets: str = "") -> str:
        chosen = self.settle(name, label, options, usual)
        self.put(Control(name, label, chosen, options, resets=resets))
        return chosen

    def ask(self, name: str, label: str, default: str = "", about: str = "", needed: str = "") -> str:
        """A formula or a list, typed in a wide control. `needed` is the error, if it must not be empty."""
        value = self.add(control := Control(name, label, default, about=about, size="wide"))
        control.error = "" if value else needed
        return value

    def number(self, name: str, label: str, default: int, low: int, high: int) -> int:
        control = Control(name, label, str(default), is_whole=True)
        with suppress(ValueError):
            if low <= (value := int(self.add(control))) <= high:
                return value
        control.error = f"give a whole number from {low:,} to {high:,}"
        return default

    def steps(self, first: str, last: str, span: tuple[int, int]) -> str:
        """Two controls for the ends of a curve. Gives the values to try, with both ends among them."""
        start = self.number(first, "From", span[0], -_FURTHEST, _FURTHEST)
        low, high = sorted([start, self.number(last, "To", span[1], -_FURTHEST, _FURTHEST)])
        return ",".join(map(str, [*range(low, high, ceil((high - low) / _MOST_STEPS) or 1), high]))

    def seed(self) -> int | None:
        """Of the roll on the screen, which shows it."""
        text = self._asked.get("_seed", "")
        if not (text.isascii() and text.isdigit() and len(text) < 20):
            return None
        self._unseen["_seed"] = text
        return int(text)

    def add_fields(self, fields: Iterable[FormField], prefix: str = "") -> None:
        for one in fields:
            if not one.is_hidden or prefix + one.name in self._asked:
                self.add(control_for(one, prefix))

    def values(self) -> dict[str, str]:
        """Under the API's names, as are those below."""
        return {self.aliases.get(name, name): value for name, value in self.address.items() if name[0] != "_"}

    def show_defaults(self, values: Mapping[str, str]) -> None:
        """What each field holds unless it is set."""
        for name, control in self.controls.items():
            if (value := values.get(self.aliases.get(name, name))) is not None:
                control.default = value
                if control.options is not None and value not in control.options:
                    control.options = {**control.options, value: spoken(value) or "as each has it"}

    def blame(self, problems: Iterable[Problem]) -> list[Problem]:
        """Marks the control that each problem is about, and gives the rest."""
        typed = {one.value: one for one in self.controls.values() if one.name[0] == "_" and one.options is None}
        given = {fold(name): one for name, one in self.controls.items() if one.given}
        given |= {fold(alias): self.controls[name] for name, alias in self.aliases.items() if name in self.controls}
        rest = []
        for problem in problems:
            control = typed.get(problem.excerpt) or given.get(fold(problem.excerpt.partition("=")[0]))
            if control and problem.file == "<input>":
                control.error = as_sentence(problem)
            else:
                rest.append(problem)
        return rest


def control_for(one: FormField, prefix: str = "") -> Control:
    name, size = prefix + one.name, "long" if one.is_long else ""
    return Control(name, one.label, one.default, one.options, one.about, is_whole=bool(one.span), size=size)


def as_sentence(problem: Problem) -> str:
    return f"{problem.message}: {problem.hint}".replace("`", "").rstrip(": ")
