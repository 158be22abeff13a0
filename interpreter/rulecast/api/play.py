"""`play`'s commands, a line at a time. Nothing waits for a person: a line that needs dice says so, and is resumed."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random

from rulecast.api.loading import Follower
from rulecast.api.rules import Ruleset
from rulecast.api.state import StateFile
from rulecast.base.files import bundled
from rulecast.base.names import listed
from rulecast.base.problems import Problem, named
from rulecast.engine.exact.budget import Progress
from rulecast.engine.method import Method
from rulecast.engine.runtime.sources import new_seed
from rulecast.fight.line_up import fight_rules
from rulecast.fight.odds import fight_odds
from rulecast.play import completion, views
from rulecast.play.commands import play_line
from rulecast.play.dice import Question, TableDice, Unanswered
from rulecast.play.encounter import Encounter
from rulecast.play.events import (
    Announcement,
    Explanation,
    FighterView,
    Forecast,
    HelpSection,
    Menu,
    SheetView,
    TableEvent,
    TableView,
    Undone,
)
from rulecast.play.lines import TypedLine, read_line
from rulecast.play.referee import Referee
from rulecast.play.state import State, changing
from rulecast.words.lines import Trace

__all__ = [
    "Announcement",
    "Explanation",
    "FighterView",
    "Forecast",
    "HelpSection",
    "Menu",
    "Question",
    "Reply",
    "Session",
    "SheetView",
    "TableEvent",
    "TableView",
    "Undone",
]
_TRIALS = 2_000  # the table is waiting
_NOTHING_TO_EXPLAIN = "There is no action to explain: none has been taken since `play` was opened, or since `undo`."


@dataclass(frozen=True)
class Reply:
    """What came of a line. With a `question`, nothing is saved yet, and `Session.answer` goes on with it."""

    events: tuple[TableEvent, ...] = ()
    warnings: tuple[Problem, ...] = ()
    question: Question | None = None
    is_goodbye: bool = False


class Session:
    """One sitting at the table. Each line starts from the state and ends in it, so others may use that in between.

    `rules` is a Ruleset, or the name of one to follow as it is edited; by default, the one that the state names.
    `before_saving` is called when a line can no longer be dropped.
    """

    def __init__(
        self,
        state: StateFile,
        rules: Ruleset | str | os.PathLike[str] | None = None,
        seed: int | None = None,
        *,
        cached: bool = False,
        before_saving: Callable[[], object] = lambda: None,
    ) -> None:
        self.state, self.seed = state, new_seed() if seed is None else seed
        self._random, self._before_saving = Random(self.seed), before_saving
        self._to_explain: list[Trace] = []
        self._news: list[Announcement] = []  # of the rules, for the next reply
        self._warned: set[str] = set()
        self._noticed: list[Announcement] = []  # edits from outside, told but not yet saved
        self._waiting: tuple[TypedLine, Question, list[tuple[Question, str]], list[Announcement]] | None = None
        found = State(state.storage, may_be_new=True)
        if not (rules := rules or found.find_ruleset()):
            hint = f"name the game: `--rules RULESET`, a file or one of {listed(bundled())}"
            raise found.place.error("missing", f"{state.path} is new, and has no rules yet", hint)
        self._follower = None
        if not isinstance(rules, Ruleset):
            self._follower = Follower(rules, cached=cached, require=_has_fights)
            self._version = self._follower.current()
            rules = self._version.rules
        self.rules = _has_fights(rules)
        self._warnings = found.warnings
        if found.name_for(self.rules.program) != found.stored_ruleset:
            with changing(state.storage, may_be_new=True) as found:
                found.use_rules(self.rules.program)
            self._warnings += found.warnings
        self._latest = self._encounter()

    def _encounter(self) -> Encounter:
        return Encounter(State(self.state.storage), self.rules.program)

    def view(self) -> TableView:
        """As the state and the rules stand now."""
        self._follow_the_rules()
        self._latest = self._referee([])[0].encounter
        return views.table_view(self._latest)

    def forecast(self, progress: Progress | None = None) -> Forecast:
        """Who wins from here: exact if that is cheap, and else sampled."""
        encounter, method = self._encounter(), Method(seed=self.seed, fallback_trials=_TRIALS, progress=progress)
        return Forecast(views.moment_in_words(encounter), fight_odds(encounter.from_here(), method))

    def menu(self) -> Menu:
        return completion.menu(self._latest)

    @property
    def heading(self) -> str:
        return views.heading(self._latest)

    def complete(self, text: str) -> tuple[int, dict[str, str]]:
        """How many of the last letters are the word being typed, and what it could become, each with a note."""
        return completion.words_for(self._latest, text)

    def run(self, text: str, progress: Progress | None = None) -> Reply:
        """One line, as it is typed in `play`. If it raises RulesError, it has changed nothing."""
        self._waiting = None
        if not (text := text.strip()) or text.startswith("#"):
            return self._reply([])
        line = read_line(text)
        if line.command in ("quit", "exit"):
            return Reply(is_goodbye=True)
        self._follow_the_rules()
        if line.command == "undo":
            return self._reply(self._undo(line))
        if line.command in ("show", "why", "odds", "help"):
            return self._reply(self._look(line, progress))
        return self._play(line, [], [])

    def answer(self, text: str) -> Reply:
        """To the last reply's question. An empty answer leaves it to the dice, or to the usual choice."""
        if self._waiting is None:
            raise ValueError("no line is waiting for an answer")
        (line, question, answers, told), self._waiting = self._waiting, None
        return self._play(line, [*answers, (question, text)], told)

    def _reply(self, events: Sequence[TableEvent], question: Question | None = None) -> Reply:
        """Each warning is given once. A note is about the line at hand."""
        found = {one.message: one for one in (*self._warnings, *self._latest.state.warnings)}
        warnings = [one for message, one in found.items() if message not in self._warned]
        self._warned |= {one.message for one in warnings if one.severity == "warning"}
        reply = Reply((*self._news, *events), tuple(warnings), question)
        self._news, self._warnings, self._latest.state.warnings[:] = [], [], []
        return reply

    def _follow_the_rules(self) -> None:
        if self._follower is None or (version := self._follower.current()) is self._version:
            return
        self._version, self.rules = version, version.rules
        self._warnings += version.problems
        news = "but cannot be used. The last good ones stay" if version.problems else "and the new ones are in use"
        self._news.append(Announcement("table", f"The rules have changed, {news}."))

    def _referee(self, answers: Sequence[tuple[Question, str]]) -> tuple[Referee, Random]:
        encounter, random = self._encounter(), Random()
        random.setstate(self._random.getstate())
        referee = Referee(encounter, TableDice(encounter.fight.players, answers, random))
        referee.notice_edits()
        referee.said = [] if referee.said == self._noticed else referee.said
        return referee, random

    def _play(self, line: TypedLine, answers: list[tuple[Question, str]], told: list[Announcement]) -> Reply:
        """No lock is held while a player looks for dice. If the file is saved meanwhile, the line is played again."""
        while True:
            (referee, random), question = self._referee(answers), None
            try:
                entry = play_line(referee, line)
            except Unanswered as unanswered:
                question = unanswered.question
                self._waiting = line, question, answers[: referee.dice.answered], referee.said
                break
            referee.encounter.log(entry)
            with self.state.storage.locked():
                self._before_saving()
                if referee.encounter.state.save():
                    self._latest, self._random, self._noticed = referee.encounter, random, []
                    self._to_explain = referee.to_explain or self._to_explain
                    break
        is_as_told = referee.said[: len(told)] == told
        return self._reply(referee.said[len(told) if is_as_told else 0 :], question)

    def _look(self, line: TypedLine, progress: Progress | None) -> list[TableEvent]:
        line.refuse_more(2 if line.command in ("show", "help") else 1)
        referee, name = self._referee([])[0], line.words[1] if line.words[1:] else None
        encounter = self._latest = referee.encounter
        self._noticed = referee.said or self._noticed
        events: list[TableEvent] = [*referee.said]
        if line.command == "why":
            return [
                *events,
                *(map(Explanation, self._to_explain) if self._to_explain else [_aside(_NOTHING_TO_EXPLAIN)]),
            ]
        if line.command == "odds":
            outcome = views.outcome(encounter)
            return [*events, _aside(f"The fight is over: {outcome}.") if outcome else self.forecast(progress)]
        if name is None:
            return [
                *events,
                *(completion.general_help(encounter) if line.command == "help" else [views.table_view(encounter)]),
            ]
        if line.command == "help":
            action = named(encounter.program.actions, name.text, "action", name.place)
            return [*events, completion.help_on(encounter, action)]
        who = encounter.who(name)
        scene = encounter.scene_of([[] if encounter.program.is_shared(who) else [who]])
        return [*events, views.sheet_view(encounter.state, scene, who)]

    def _undo(self, line: TypedLine) -> list[Undone]:
        line.refuse_more(2)
        times = line.words[1].text if line.words[1:] else "1"
        if not re.fullmatch(r"[1-9][0-9]{0,5}", times):
            raise line.words[1].place.error("bad-value", "this is not a count of lines", "write `undo` or `undo 3`")
        with changing(self.state.storage) as state:
            if 0 < (length := state.document.log_length) < int(times):
                raise line.place.error("state", f"the log holds only {length}", f"give `undo {length}`")
            undone = [Undone(state.undo()) for _ in range(int(times))]
            self._before_saving()
        self._to_explain, self._latest = [], self._encounter()
        return undone


def _aside(text: str) -> Announcement:
    return Announcement("aside", text)


def _has_fights(rules: Ruleset) -> Ruleset:
    fight_rules(rules.program, rules.program.tree.place)
    return rules
