"""The controls of a view. A view can read the address only by adding a control, so all that counts is shown."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

from rulecast.api.errors import Problem
from rulecast.api.forms import FormField, fold, spoken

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
    is_clearable: bool = False  # empty is a value, and not a way back to the default
    is_long: bool = False
    is_wide: bool = False
    hint: str = ""  # what an empty one that is clearable stands for
    given: str | None = None  # by the address
    error: str = ""

    @property
    def value(self) -> str:
        return self.default if self.given is None else self.given

    @property
    def placeholder(self) -> str:
        return self.hint if self.is_clearable else self.default

    @property
    def width(self) -> str:
        """It does not depend on what is typed, so that no control moves under the user's hands."""
        longest = max([len(self.label) // 2, *map(len, (self.options or {}).values())])
        return "long" if self.is_long else "wide" if self.is_wide or longest > _LONG else "long" * (longest > _SHORT)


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
        self.swaps: list[str] = []  # what the address asks for and cannot have
        self._open = ControlGroup("", "")

    @property
    def address(self) -> dict[str, str]:
        return self._unseen | {name: one.given for name, one in self.controls.items() if one.given is not None}

    def unused(self) -> list[str]:
        lost = [name for name in self._asked if name not in self.address and name not in self.controls]
        return [f"There is no “{name}” to set here, so your {self._asked[name]} is not used." for name in lost]

    def peek(self, name: str) -> str:
        """Only to save work, or to fold a group: it is still for a control to read it."""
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
        control.given = given if given or control.is_clearable else None
        if control.options is not None and control.value not in control.options:
            spelled = next((one for one in control.options if fold(one) == fold(control.value)), None)
            if spelled is None:  # it stays, beside its error
                control.options = {**control.options, control.value: control.value}
            elif control.given:
                control.given = spelled
        self.put(control)
        return control.value

    def put(self, control: Control) -> None:
        self._open.items.append(control)
        self.controls[control.name] = control

    def settle(self, name: str, label: str, options: Mapping[str, str], default: str | None = None) -> str:
        """A choice with no control in the form. It goes into the address even if it is the default."""
        default, asked = next(iter(options)) if default is None else default, self._asked.get(name)
        chosen = next((one for one in options if asked is not None and fold(one) == fold(asked)), None)
        if asked and chosen is None:
            self.swaps.append(f"{label}: there is no “{spoken(asked)}” here, so this is “{options[default]}”.")
        chosen = default if chosen is None else chosen
        self._unseen[name] = chosen
        return chosen

    def choose(
        self, name: str, label: str, options: Mapping[str, str], default: str | None = None, *, resets: str = ""
    ) -> str:
        chosen = self.settle(name, label, options, default)
        self.put(Control(name, label, chosen, options, resets=resets))
        return chosen

    def ask(self, name: str, label: str, default: str = "", about: str = "") -> str:
        """A formula or a list, typed in a wide control."""
        return self.add(Control(name, label, default, about=about, is_wide=True))

    def number(self, name: str, label: str, default: int, low: int, high: int) -> int:
        try:
            value = int(self.add(Control(name, label, str(default), is_whole=True)))
        except ValueError:
            value = low - 1
        if not low <= value <= high:
            self.controls[name].error = f"give a whole number from {low:,} to {high:,}"
        return value if low <= value <= high else default

    def steps(self, first: str, last: str, span: tuple[int, int]) -> str:
        """Two controls for the ends of a curve. Gives the values to try, with both ends among them."""
        ends = (
            self.number(*one, -_FURTHEST, _FURTHEST) for one in zip((first, last), ("From", "To"), span, strict=True)
        )
        low, high = sorted(ends)
        return ",".join(map(str, [*range(low, high, -(-(high - low) // _MOST_STEPS) or 1), high]))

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
                control = Control(prefix + one.name, one.label, one.default, one.options, one.about)
                self.add(replace(control, is_whole=bool(one.span), is_long=one.is_long))

    def values(self) -> dict[str, str]:
        return {name: value for name, value in self.address.items() if name[0] != "_"}

    def show_defaults(self, values: Mapping[str, str]) -> None:
        """What each field holds unless it is set."""
        for name, value in values.items():
            if control := self.controls.get(name):
                control.default = value
                if control.options is not None and value not in control.options:
                    control.options = {**control.options, value: spoken(value) or "as each has it"}

    def blame(self, problems: Iterable[Problem], aliases: Mapping[str, str]) -> list[Problem]:
        """Marks the control that each problem is about, and gives the rest. `aliases` are the API's names for some."""
        typed = {one.value: one for one in self.controls.values() if one.name[0] == "_" and one.options is None}
        given = {
            fold(aliases.get(name, name)): one for name, one in self.controls.items() if name in aliases or one.given
        }
        rest = []
        for problem in problems:
            control = typed.get(problem.excerpt) or given.get(fold(problem.excerpt.partition("=")[0]))
            if control and problem.file == "<input>":
                control.error = as_sentence(problem)
            else:
                rest.append(problem)
        return rest


def as_sentence(problem: Problem) -> str:
    return f"{problem.message}: {problem.hint}".replace("`", "").rstrip(": ")
