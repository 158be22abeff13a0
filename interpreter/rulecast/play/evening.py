"""One sitting of `play`. Each line starts from the file and ends in it, so other commands may use it in between."""

from __future__ import annotations

import os
import re
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from pathlib import Path
from random import Random

from rulecast.analysis.setup import named
from rulecast.base.files import bundled, read_bytes, refuse_read_only
from rulecast.base.names import fold, listed
from rulecast.base.problems import Problem, RulesError, inert, whole_file
from rulecast.engine.exact.budget import Progress
from rulecast.engine.task import Result
from rulecast.fight.line_up import fight_rules
from rulecast.language.cache import load_cached
from rulecast.language.model.program import Program
from rulecast.play.completion import help_lines
from rulecast.play.lines import Line, read_line
from rulecast.play.moves import Moves, nothing_more
from rulecast.play.referee import Referee
from rulecast.play.state import State
from rulecast.play.state_file import StateFile, changing, locked
from rulecast.play.table import News, Table
from rulecast.play.viewing import odds_lines, roster, ruleset_of, sheet_lines, whose_turn
from rulecast.render.narration import labelled, trace_lines, undo_lines
from rulecast.words.summary import explain

# Given the lines of this move that are not yet shown, and a question. Gives the answer.
Ask = Callable[[list[str], str], str]


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C must not come between saving a line and saying so."""
    is_main = threading.current_thread() is threading.main_thread()
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN) if is_main else None
    try:
        yield
    finally:
        if handler is not None:
            signal.signal(signal.SIGINT, handler)


def _content(path: str) -> bytes | None:
    with suppress(RulesError):
        return read_bytes(Path(path))
    return None


class Evening:
    def __init__(
        self,
        path: Path,
        ruleset: str | None,
        seed: int,
        ask: Ask,
        show: Callable[[list[str]], None],
        warn: Callable[[list[Problem]], None],
    ) -> None:
        self.path, self.seed = path, seed
        self._ask, self._show, self._warn = ask, show, warn
        self._random = Random(seed)
        self._warned: set[str] = set()
        self._last: list[tuple[Result, News]] = []
        self._answers: list[tuple[str, str]] = []
        refuse_read_only(path)
        file = StateFile(path, may_be_new=True)
        self._ruleset = ruleset or ruleset_of(file)
        if not self._ruleset:
            hint = f"name the game: `--rules RULESET`, a file or one of {listed(bundled())}"
            raise whole_file(str(path)).error("missing", f"{path} is new, and has no rules yet", hint)
        self._program = self._load()
        self._watched = {one: _content(one) for one in self._program.paths}
        if ruleset and ruleset != file.data["ruleset"]:
            with changing(path, adding=True) as file:
                (state := State(file)).use_ruleset(ruleset)
            warn(state.warnings)
        self.table = self._table()
        self._tell_warnings()

    def _load(self) -> Program:
        program = load_cached(self._ruleset)
        fight_rules(program, program.tree.place)
        return program

    def _follow_the_rules(self) -> None:
        now = {one: _content(one) for one in self._watched}
        if now == self._watched:
            return
        try:
            self._program = self._load()
        except RulesError as error:
            self._watched = {one.file: _content(one.file) for one in error.problems if os.path.isfile(one.file)} | now
            self._warn([*error.problems])
            self._show(["The rules have changed, but cannot be used. The last good ones stay."])
        else:
            self._watched = {one: now.get(one) or _content(one) for one in self._program.paths}
            self._show(["The rules have changed, and the new ones are in use."])

    def _table(self) -> Table:
        return Table(State(StateFile(self.path)), self._program)

    def _tell_warnings(self) -> None:
        """Each warning once. A note is about the line at hand."""
        found = {one.message: one for one in self.table.kept.warnings if one.message not in self._warned}
        self._warned |= {message for message, one in found.items() if one.severity == "warning"}
        self._warn([*found.values()])

    def prompt(self) -> str:
        return inert(whose_turn(self.table))

    def opening(self) -> list[str]:
        heading = inert(f"{self._program.title}, kept in {self.path}. `help` lists what can be typed.")
        return [heading, *(roster(self.table) if self.table.kept.sheets else ["Begin with `add`, once for each side."])]

    def run(self, text: str, progress_bar: AbstractContextManager[Progress | None] | None = None) -> bool:
        """Whether the evening goes on. A line that raises has changed nothing."""
        if not (text := text.strip()) or text.startswith("#"):
            return True
        line = read_line(text)
        command = fold(line.words[0].text) if line.words and not line.actor else ""
        if command in ("quit", "exit"):
            return False
        self._follow_the_rules()
        if command == "undo":
            self._undo(line)
        elif command in ("show", "why", "odds", "help"):
            self.table = self._table()
            with progress_bar or nullcontext() as progress:  # it must be gone before anything is shown
                lines = [*self._look(command, line, progress)]
            self._show(lines)
        else:
            self._answers = []
            while not self._move(line):
                pass
        self._tell_warnings()
        return True

    def _look(self, command: str, line: Line, progress: Progress | None) -> Iterator[str]:
        nothing_more(line, 2 if command in ("show", "help") else 1)
        table, name = self.table, line.words[1] if line.words[1:] else None
        if command == "help":
            return help_lines(table, named(table.program.actions, name.text, "action", name.place) if name else None)
        if command == "odds":
            return odds_lines(self._table(), self.seed, progress)
        if command == "why":
            return self._why()
        if name is None:
            return roster(table)
        who = table.who(name)
        return sheet_lines(table.state, table.scene_of([[] if table.program.is_shared(who) else [who]]), who)

    def _why(self) -> Iterator[str]:
        if not self._last:
            yield "There is no action to explain: none has been taken since `play` was opened, or since `undo`."
        for result, news in self._last:
            played = result._played
            trace = explain(played.scene.program, played.evaluator, played.changes(), *news)
            yield from trace_lines(trace)
            yield from labelled("Result", filter(None, [trace.results]))
            yield from labelled("Changes", trace.changes)
            yield from labelled(
                "House rule", [f"{one.text} ({one.origin})" for one in trace if one.kind == "house rule"]
            )

    def _move(self, line: Line) -> bool:
        """No lock is held while a player looks for dice. If the file is saved meanwhile, the line is played again."""
        table, random, said = self._table(), Random(), list[str]()
        random.setstate(self._random.getstate())
        earlier, self._answers = self._answers, []

        def ask(question: str) -> str:
            is_known = bool(earlier) and earlier[0][0] == question
            self._answers.append(earlier.pop(0) if is_known else (question, self._ask(said, question)))
            return self._answers[-1][1]

        moves = Moves(referee := Referee(table, ask, random, said.append))
        moves.play(line)
        table.log(moves.entry)
        with locked(self.path), _uninterrupted():
            if not table.state.file.is_current():
                return False
            table.state.file.save()
            self.table, self._random = table, random
            is_typed = "with" in moves.entry
            self._last = [one for one in referee.played if is_typed or one[0].dice] or self._last
            self._show(said)
        return True

    def _undo(self, line: Line) -> None:
        nothing_more(line, 2)
        times = line.words[1].text if line.words[1:] else "1"
        if not re.fullmatch(r"[1-9][0-9]{0,5}", times):
            raise line.words[1].place.error("bad-value", "this is not a count of lines", "write `undo` or `undo 3`")
        said: list[str] = []
        with _uninterrupted():
            with changing(self.path, adding=False) as file:
                state = State(file)
                for done in range(int(times)):
                    if done and file.is_log_empty():
                        raise line.place.error("state", f"the log holds only {done}", f"give `undo {done}`")
                    said += undo_lines(state.undo())
            self._last = []
            self._show(said)
        self.table = self._table()
