"""The Table view: `play`'s commands as buttons. Each becomes the line that would be typed, on the same state file."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from threading import Lock

from rulecast.api.play import Announcement, Question, Reply, Session, TableEvent, Undone
from rulecast.api.rules import Ruleset
from rulecast.api.state import StateFile
from rulecast.apps.web.project import Outcome, failure
from rulecast.apps.web.view import Context, View
from rulecast.render import play as wording

_MOST_TOLD = 300


@dataclass
class _TableSession:
    """What is not in the file: the story so far, and a line that waits for dice."""

    session: Session
    told: deque[TableEvent] = field(default_factory=lambda: deque(maxlen=_MOST_TOLD))
    latest: list[TableEvent] = field(default_factory=list)
    question: Question | None = None

    def run(self, line: str) -> None:
        if self.question:  # a line that does not go on never happened
            self.question, self.latest = None, []
        reply = self.session.run(line)
        if line.strip():
            self.told += self.latest
            self.latest = []
        self._take(reply)

    def answer(self, text: str) -> None:
        so_far, self.question, self.latest = self.latest, None, []  # if it fails, the line is dropped
        reply = self.session.answer(text)
        self.latest = so_far
        self._take(reply)

    def _take(self, reply: Reply) -> None:
        self.latest += [*(Announcement("aside", one.message) for one in reply.warnings), *reply.events]
        self.question = reply.question


_SESSIONS: dict[str, tuple[str, _TableSession]] = {}  # by file, with the ruleset that it named. All tabs share one.
_LOCK = Lock()


def _quoted(value: str) -> str:
    return f'"{value}"' if " " in value and value[0] not in "{[" else value


def _line(command: Mapping[str, str]) -> str:
    """The fields of a form, as `play` would be told them."""
    get = {key: str(value).strip() for key, value in command.items()}.get
    if who := get("adjust"):
        return f"{who}.{get('field')} {get('sign', '=')} {get('amount', '')}"
    if character := get("character"):
        name, side = "_".join(get("name", "").split()), get("side")
        return f"add {get('count') or 1}x{f'{name}:' if name else ''}{character}{f' to {side}' if side else ''}"
    pairs = ((key.removeprefix("set:"), get(key)) for key in command if key.startswith("set:"))
    return " ".join([get("line", ""), get("target", ""), *(f"{key}={_quoted(value)}" for key, value in pairs if value)])


class TablePage(View):
    name, title, layout = "table", "Table", "whole"

    @classmethod
    def suits(cls, rules: Ruleset) -> bool:
        return rules.program.fight is not None

    def add_controls(self) -> None:
        files = {name: name for name in self.project.state_files(self.opened)}
        if len(files) > 1:
            self.form.group("State file")
        self.state = StateFile((self.form.choose if len(files) > 1 else self.form.settle)("_table", "Kept in", files))
        self.shows_odds, self.action, self.actor = map(self._picked, ("_odds", "_act", "_by"))

    def _picked(self, name: str) -> str:
        """By a link. What is no longer on offer is passed over in silence."""
        return self.form.settle(name, "", dict.fromkeys(["", self.form.peek(name)], ""))

    def _table_session(self, *, may_begin: bool = False) -> _TableSession:
        """The file is not made before there is something to keep in it."""
        key, ruleset = str(self.state.path.absolute()), self.state.ruleset
        if not ruleset:
            _SESSIONS.pop(key, None)
            if not may_begin:
                return _TableSession(Session(StateFile.in_memory(path=key), self.rules))
        if not ruleset or (not self.project.is_served and Path(ruleset).name == self.opened.name):
            ruleset = self.opened.name  # the page has all its files in one folder
        if _SESSIONS.get(key, ("",))[0] != ruleset:
            _SESSIONS[key] = ruleset, _TableSession(Session(self.state, ruleset))
        return _SESSIONS[key][1]

    def act(self, command: Mapping[str, str]) -> Outcome:
        with _LOCK:
            table_session = self._table_session(may_begin=True)
            if "answer" not in command:
                table_session.run(_line(command))
            elif table_session.question:
                table_session.answer(command.get("pressed", command["answer"]))
            else:
                return failure("Nothing is waiting for an answer any more.")
        return {"said": "", "address": {"_by": None}}

    def results(self) -> Iterator[Context]:
        with _LOCK:
            table_session = self._table_session()
            table, menu, told = table_session.session.view(), table_session.session.menu(), [*table_session.told]
        able = [one.name for one in table.fighters if one.status != "out"]
        actor = self.actor if self.actor in able else table.turn if table.turn in able else None
        sides = {one.name: one.side for one in table.fighters}
        targets = sorted(table.fighters, key=lambda one: (one.status == "out", one.side == sides.get(actor or "")))
        action = next((one for one in menu.actions if one.name == self.action), next(iter(menu.actions), None))
        found: Context = {
            "table": table,
            "menu": menu,
            "title": table_session.session.rules.program.title,
            "question": table_session.question,
            "latest": [*map(_shown, table_session.latest)],
            "earlier": [*map(_shown, reversed(told))],
            "actor": actor,
            "action": action,
            "targets": targets,
            "sides": {side: [name for name in sides if sides[name] == side] for side in sorted({*sides.values()})},
            "own_side": sides.get(actor or ""),
        }
        if self.shows_odds and len({*sides.values()}) > 1 and not table.outcome:
            yield found | {"unfinished": True}
            found["forecast"] = wording.forecast_parts(table_session.session.forecast(self.method.progress))
        yield found


def _shown(event: TableEvent) -> Announcement:
    if isinstance(event, Announcement):
        return event
    if isinstance(event, Undone):
        changes = "".join(f" {one}." for one in wording.undone_changes(event.entry))
        return Announcement("table", f"Undone: {wording.log_line(event.entry).strip()}.{changes}")
    return Announcement("aside", wording.plain_text(event))
