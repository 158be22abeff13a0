"""Steps the fight's driver from one turn to the next, and announces what happens."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import assert_never

from rulecast.base import limits
from rulecast.base.names import spoken, titled
from rulecast.base.problems import RulesError
from rulecast.engine.remedies import with_remedies
from rulecast.engine.runtime.deciders import Decider
from rulecast.engine.scene.given import from_values
from rulecast.engine.task import Played, Task
from rulecast.fight.bout import Acted, Bout, Event, Ordered, RoundBegins, StatusChecked, StatusNews, TurnBegins
from rulecast.fight.order import DueOrder, DueTarget, DueTurn
from rulecast.fight.stages import Turns
from rulecast.language.model.printers import possessive
from rulecast.language.model.program import ActionRule
from rulecast.language.model.uses import actions_run
from rulecast.language.model.values import Change, CharacterId
from rulecast.play.dice import TableDice
from rulecast.play.encounter import Encounter
from rulecast.play.events import Announcement, Kind
from rulecast.play.fight_state import Count, Counts, People, as_count
from rulecast.play.initiative import Initiative
from rulecast.play.spending import fields_set_by
from rulecast.play.views import outcome
from rulecast.words.lines import Trace, count_in_words
from rulecast.words.story import is_moot
from rulecast.words.summary import change_lines, explain

_NO_NEWS = StatusNews([], [], [])


class Referee:
    """The encounter is kept up to date after every step, so that it can be changed between any two."""

    def __init__(self, encounter: Encounter, dice: TableDice) -> None:
        self.encounter, self.fight, self.rules, self.dice = encounter, encounter.fight, encounter.rules, dice
        self.initiative = Initiative(self.rules, self.fight, self._count_of)
        self.said: list[Announcement] = []
        self.to_explain: list[Trace] = []
        self._bout: Bout | None = None

    def say(self, kind: Kind, text: str, who: str | None = None, trace: Trace | None = None) -> None:
        self.said.append(Announcement(kind, " ".join(text.splitlines()), who, trace))

    def tell_changes(self, changes: Iterable[Change], news: StatusNews = _NO_NEWS) -> None:
        for line in change_lines(self.encounter.program, changes, *news, verbose=True):
            self.say("change", f"{line}.")

    @property
    def bout(self) -> Bout:
        if self._bout is None:
            dice, line_up = self.dice, self.encounter.line_up()
            most = 2 * limits.NARRATED_STEPS  # `auto_all` stops well before
            self._bout = Bout(line_up, dice.of, dice.lot, choices=dice.choose, deciders=dice.players, most=most)
        return self._bout

    def _take(self, news: StatusNews) -> None:
        self.encounter.keep(self.bout.sheets())
        self.fight.take(news)

    def retest(self, changed: Collection[CharacterId], *, from_outside: bool = True) -> StatusChecked:
        """Who is down or out, now that something other than the driver has changed the sheets."""
        fight, self._bout, changes = self.fight, None, list[Change]()
        out, down = [*fight.out], [*fight.down]
        afresh = self.encounter.to_retest(changed, from_outside=from_outside)
        if afresh and self._can_line_up():
            self.bout.move_to(self.bout.line_up.begins_at._replace(afresh=afresh))
            tested = next(
                (one for one in self.bout.step() if isinstance(one, StatusChecked)), StatusChecked([], _NO_NEWS)
            )
            changes = self.bout.line_up.scene.adjustments() + tested.changes
            self._take(tested.news)
        self._bout = None
        risen = [who for who in (*out, *down) if who not in (*fight.out, *fight.down)]
        news = StatusNews(
            [who for who in fight.out if who not in out], [who for who in fight.down if who not in down], risen
        )
        return StatusChecked(changes, news)

    def _can_line_up(self) -> bool:
        """The rules may have gained a field with no default, which is then given to one fighter at a time."""
        with suppress(RulesError):
            return bool(self.bout)
        return False

    def notice_edits(self) -> None:
        """Those made since the last line: by an editor, to the file or to the rules."""
        if (edited := self.encounter.edited()) is not None:
            was_over = self.encounter.is_over
            with self.dice.unasked():
                self.tell_changes(*self.retest(edited))
            if not was_over and (result := outcome(self.encounter)):
                self.say("result", result)

    def _step(self) -> None:
        bout, fight, due = self.bout, self.fight, self.bout.moment.due
        stage = self.encounter.stages[bout.position.stage] if due else None
        if isinstance(due, DueTarget | DueTurn) and isinstance(stage, Turns):
            if not stage.is_turn and self._is_needless(stage.action, fight.fighters[due.attacker]):
                return self._skip()
        elif isinstance(due, DueOrder):
            bout.given = self.initiative.stand_ins()
        elif due is None and self.rules.rolled_once and self.initiative.typed:  # they stand from this round on
            fight.slot_in(self.initiative.settled(self.initiative.typed))
            bout.move_to(fight.position)
        events = bout.step()
        self._take(events[0].news if events and isinstance(events[0], Acted | StatusChecked) else _NO_NEWS)
        fight.round = bout.round
        fight.move_to(bout.position)
        for event in events:
            self._announce(event)
        return None

    def _skip(self) -> None:
        self.bout.skip()
        self.fight.move_to(self.bout.position)

    def _announce(self, event: Event) -> None:
        match event:
            case RoundBegins():
                self.fight.given, self.fight.had_turn = {}, []
                self.say("round", f"Round {event.number}")
                if self.rules.rolled_once and (self.initiative.typed or event.number == 1):
                    self.initiative.typed = {}
                    self._tell_order()
            case Ordered():
                self.fight.initiative = {who: as_count(roll) for who, roll in event.rolls.items()}
                if not self.rules.rolled_once:
                    self._tell_order()
            case TurnBegins():
                if self.encounter.program.had_turn and event.fighter not in self.fight.had_turn:
                    self.fight.had_turn.append(event.fighter)
                self.say("turn", f"{possessive(event.fighter)} turn", event.fighter)
            case StatusChecked():
                self.tell_changes(*event)
            case Acted():
                self._tell_action(event)
            case _:
                assert_never(event)

    def _tell_order(self) -> None:
        fight, counts = self.fight, self.fight.initiative
        told = (count_in_words(who, counts[who]) for who in fight.in_order if who in counts and who not in fight.out)
        self.say("initiative", f"initiative: {', '.join(told)}")

    def _tell_action(self, acted: Acted) -> None:
        """One that the rules ran by themselves goes unsaid if nothing came of it."""
        who = acted.fighter
        if acted.refusal:
            return self.say("refusal", f"{titled(who)} loses {spoken(acted.action.name)}: {acted.refusal.message}", who)
        changes, stages = acted.changes, self.encounter.stages
        if kept := [one for one in changes if one[1] in self.fight.given.get(one[0], ())]:
            changes = [one for one in changes if one not in kept]
            for owner, name, old, _ in kept:
                self.encounter.sheets[owner].values[name] = old
            self.retest([owner for owner, *_ in kept])
        trace = explain(self.encounter.program, acted.evaluator, changes, *acted.news)
        is_turn = any(isinstance(one, Turns) and one.is_turn and one.action is acted.action for one in stages)
        is_news = trace.changes or any(not line.detail and line.kind not in ("action", "house rule") for line in trace)
        if is_turn or (is_news and not is_moot(acted, {*self.fight.out} - {*acted.news.out})):
            self.say("action", trace.brief, who, trace)
        if acted.evaluator.rolled:
            self.to_explain = [trace] if is_turn else [*self.to_explain, trace]
        return None

    def _is_needless(self, action: ActionRule, who: CharacterId) -> bool:
        """Whether all that it would roll has been typed."""
        sets, given = fields_set_by(action), self.fight.given.get(who, ())
        is_given = bool(sets) and all(one.name in given for one in sets)
        return is_given or self.initiative.is_all_that_is_rolled(action, who)

    def _count_of(self, who: CharacterId) -> Count:
        with self.dice.unasked():
            return as_count(self.bout.initiative(who))

    def _write_counts(self, typed: Counts) -> None:
        """On the sheets, if that is where the game keeps them."""
        if (field := self.initiative.field) and not self.initiative.is_list:
            for who in () if self.fight.round else typed:
                self.fight.keep_given(who, field.name)
            given = from_values({f"{who}.{field.name}": count[0] for who, count in typed.items()})
            self.encounter.keep(self.encounter.scene_of([[*typed]], given).cast)
            self._bout = None

    def reorder(self, typed: Counts) -> None:
        """Within the running round. A turn in which nothing was done yet is put off, if another now comes first."""
        self._write_counts(typed)
        self.fight.slot_in(self.initiative.settled(typed))
        fight, self._bout = self.fight, None
        self._tell_order()
        first = next((who for who in fight.in_order if who not in (*fight.done, *fight.out)), None)
        if fight.turn and first != fight.turn and not fight.taken and self.bout.turn == fight.turn:
            fight.move_to(self.bout.position.delayed())
            self._bout = None
            self.advance()

    def start_round(self, typed: Counts) -> None:
        """Given before anyone has acted, the counts put this round in a new order."""
        fight, stages = self.fight, self.encounter.stages
        if self.rules.by_side:
            typed = {one: count for who, count in typed.items() for one in fight.side_of(who)}
        is_first = not any(isinstance(one, Turns) and one.is_turn for one in stages[: fight.stage])
        if fight.turn and is_first and not fight.done and not fight.taken:
            return self.reorder(typed)
        self._write_counts(typed)
        self.initiative.typed, last_round = typed, fight.round
        self.end_turn()
        while self.advance() and fight.round == last_round:
            self.say("table", f"{titled(str(fight.turn))} passes.")
            self.end_turn()
        return None

    def advance(self) -> bool:
        """Runs what runs by itself, and says if a turn is then due. It begins one round at most, as some have none."""
        last_round = self.fight.round
        while not self.bout.is_over and not self.bout.turn:
            if self.bout.moment.due is None and self.fight.round > last_round:
                break
            self._step()
        self.fight.move_to(self.bout.position)
        return bool(self.bout.turn)

    def auto(self) -> None:
        """The rules take the action that is due."""
        if self.fight.upkeep:
            self.encounter.forget_early_upkeep()
            self._bout = None
        if self.bout.turn == self.fight.turn:
            self.dice.asks_for_choices = False
            self._step()
            self.dice.asks_for_choices = True

    def auto_all(self) -> None:
        """To a player's turn or to the end, unless there is none in sight."""
        asked_in = 0
        while (self.advance() or not self.bout.is_over) and self.bout.turn not in self.fight.players:
            bout = self.bout
            if bout.rounds > asked_in and bout.stalemates.is_time_to_ask(asked_in := bout.rounds):
                if bout.stalemates.holds(bout.position, bout.values, bout.rounds):
                    return self.say("aside", "Nobody can win from here, if all keep to their tactics.")
            elif bout.told > limits.NARRATED_STEPS:
                return self.say("aside", "The fight is still undecided. `auto all` plays on, and `odds` looks ahead.")
            if bout.turn:
                self.auto()
        return None

    def _run(self, actions: Iterable[ActionRule], who: CharacterId) -> None:
        """Outside the order of play."""
        for action in actions:
            if who not in self.fight.out and not self.encounter.is_over and not self._is_needless(action, who):
                acted = self.bout.run(action, who)
                self._take(acted.news)
                self._tell_action(acted)

    def join(self, newcomers: People) -> None:
        """Those who come to a fight under way still run what starts it, and roll an initiative that is to stand."""
        fight = self.fight
        self.tell_changes(*self.retest(newcomers))
        if not fight.round:
            return
        for who in newcomers:
            self._run(self.rules.start, who)
        counts: Counts = {}
        for who in newcomers:
            mates = fight.side_of(who) if self.rules.by_side else []
            if known := [count for one in mates if (count := (fight.initiative | counts).get(one))]:
                counts[who] = known[0]
            elif self.rules.rolled_once or any(one.name in fight.given.get(who, ()) for one in self.initiative.rolls):
                counts[who] = as_count(self.bout.initiative(who))
        fight.given = {}
        if counts:
            fight.slot_in(counts)
            self._tell_order()

    def _begin_by_hand(self, who: CharacterId, first: Sequence[ActionRule]) -> None:
        if who not in self.fight.by_hand:
            self.fight.by_hand += [who] if self.rules.by_hand_before else []
            self._run(_not_run_by(first, self.rules.by_hand_before), who)

    def end_turn(self) -> None:
        """A person took it, or lets it go."""
        if (who := self.fight.turn) and not self.fight.part:
            self._begin_by_hand(who, self.encounter.taken)
            self._run(_not_run_by(self.encounter.taken, self.rules.by_hand_after), who)
            if self.bout.turn == who:
                self._skip()

    def begin_action(self, action: ActionRule, actor: CharacterId | None) -> bool:
        """Before one that was typed. Says whether the start of the actor's turn has left them there to take it."""
        fight = self.fight
        if actor is None or actor != fight.turn or self.encounter.is_over:
            return True
        self._begin_by_hand(actor, [action])
        fight.taken, fight.upkeep = [*dict.fromkeys([*fight.taken, action.name])], {}
        return actor not in fight.out and not self.encounter.is_over

    def by_hand(self, task: Task, actor: CharacterId | None, choices: Decider | None) -> Played:
        with with_remedies(task):
            played = task.play(dice=self.dice.of(actor), choices=choices or self.dice.choose)
        self.encounter.keep(played.after)
        self.encounter.state.warnings += [*task.scene.notes, *task.scene.unread("this")]
        self.tell_changes(adjusted := task.scene.adjustments())
        tested = self.retest([who for who, *_ in (*adjusted, *played.changes())], from_outside=bool(adjusted))
        trace = explain(self.encounter.program, played.evaluator, played.changes() + tested.changes, *tested.news)
        self.say("action", trace.brief, actor, trace)
        self.to_explain.append(trace)
        return played

    def settle(self, *, was_over: bool) -> None:
        """Says so if the fight has ended. One that is open again goes on from where it stopped."""
        if was_over and not self.encounter.is_over and self.fight.round and (self.fight.part or not self.fight.turn):
            self.advance()
            was_over = False
        if not was_over and (result := outcome(self.encounter)):
            self.say("result", result)


def _not_run_by(actions: Sequence[ActionRule], upkeep: Iterable[ActionRule]) -> list[ActionRule]:
    already = actions_run(*actions)
    return [one for one in upkeep if one not in already]
