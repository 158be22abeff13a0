"""`play`'s commands, a line at a time. Nothing waits for a person: a line that needs dice says so, and is resumed."""

import os
import re
from collections.abc import Callable, Sequence
from copy import copy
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
from rulecast.play.dice import Answered, Question, TableDice, Unanswered
from rulecast.play.encounter import Encounter
from rulecast.play.events import Announcement, FighterView, Forecast, InfoTable, Menu, TableEvent, TableView, Undone
from rulecast.play.lines import TypedLine, read_line
from rulecast.play.referee import Referee
from rulecast.play.state import State

__all__ = [
    "Announcement",
    "FighterView",
    "Forecast",
    "InfoTable",
    "Menu",
    "Question",
    "Reply",
    "Session",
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
        self._to_explain: list[Announcement] = []
        self._news: list[Announcement] = []  # of the rules, for the next reply
        self._warned: set[str] = set()
        self._noticed: list[Announcement] = []  # edits from outside, told but not yet saved
        self._waiting: tuple[TypedLine, Unanswered, list[Announcement]] | None = None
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
        if found.use_rules(self.rules.program):
            found.save()  # if another has saved it meanwhile, the first line names the rules
        self._latest = self._encounter()

    def _encounter(self) -> Encounter:
        return Encounter(State(self.state.storage), self.rules.program)

    def _referee(self, answers: Answered = ()) -> Referee:
        """Its dice go on from the last line that was saved."""
        encounter = self._encounter()
        referee = Referee(encounter, TableDice(copy(self._random), encounter.fight.players, answers))
        referee.notice_edits()
        referee.said = [] if referee.said == self._noticed else referee.said
        return referee

    def view(self) -> TableView:
        """As the state and the rules stand now."""
        self._follow_the_rules()
        self._latest = self._referee().encounter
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
        if line.command not in ("show", "why", "odds", "help"):
            return self._play(line, [], [])
        line.refuse_more(2 if line.command in ("show", "help") else 1)
        referee = self._referee()
        self._latest, self._noticed = referee.encounter, referee.said or self._noticed
        return self._reply([*referee.said, *self._look(line, progress)])

    def answer(self, text: str) -> Reply:
        """To the last reply's question. An empty answer leaves it to the dice, or to the usual choice."""
        if self._waiting is None:
            raise ValueError("no line is waiting for an answer")
        (line, asked, told), self._waiting = self._waiting, None
        return self._play(line, asked.answered(text), told)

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

    def _play(self, line: TypedLine, answers: Answered, told: list[Announcement]) -> Reply:
        """`told` was said before the last question. If the file is saved meanwhile, the line is played again."""
        referee, question = self._referee(answers), None
        try:
            referee.encounter.log(play_line(referee, line))
        except Unanswered as asked:
            self._waiting, question = (line, asked, referee.said), asked.question
        else:
            if not referee.encounter.state.save(self._before_saving):
                return self._play(line, answers, told)
            self._latest, self._random, self._noticed = referee.encounter, referee.dice.random, []
            explained = [Announcement("why", one.brief, trace=one) for one in referee.to_explain]
            self._to_explain = explained or self._to_explain
        is_as_told = referee.said[: len(told)] == told
        return self._reply(referee.said[len(told) if is_as_told else 0 :], question)

    def _look(self, line: TypedLine, progress: Progress | None) -> Sequence[TableEvent]:
        encounter = self._latest
        match line.command, line.words[1:]:
            case "why", _:
                return self._to_explain or [Announcement("aside", _NOTHING_TO_EXPLAIN)]
            case "odds", _ if encounter.is_over:
                return [Announcement("aside", f"The fight is over: {views.outcome(encounter)}.")]
            case "odds", _:
                return [self.forecast(progress)]
            case "help", [name]:
                return [
                    completion.help_on(encounter, named(encounter.program.actions, name.text, "action", name.place))
                ]
            case "help", _:
                return completion.general_help(encounter)
            case "show", [name]:
                return [views.sheet_view(encounter.state, encounter.sheets, encounter.who(name))]
        return [views.table_view(encounter)]

    def _undo(self, line: TypedLine) -> list[Undone]:
        line.refuse_more(2)
        times = line.words[1].text if line.words[1:] else "1"
        if not re.fullmatch(r"[1-9][0-9]{0,5}", times):
            raise line.words[1].place.error("bad-value", "this is not a count of lines", "write `undo` or `undo 3`")
        state = State(self.state.storage)
        if 0 < (length := state.document.log_length) < int(times):
            raise line.place.error("state", f"the log holds only {length}", f"give `undo {length}`")
        undone = [Undone(state.undo()) for _ in range(int(times))]
        if not state.save(self._before_saving):
            return self._undo(line)
        self._to_explain, self._latest = [], self._encounter()
        return undone


def _has_fights(rules: Ruleset) -> Ruleset:
    fight_rules(rules.program, rules.program.tree.place)
    return rules
