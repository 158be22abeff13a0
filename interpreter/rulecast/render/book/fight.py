"""The order of play, told from the stages that a fight steps through."""

from collections.abc import Iterator, Sequence

from rulecast.fight.stages import NEW_ROUND, Ordering, Turns, stages_of, takes
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import ActionRule, FightRules
from rulecast.language.model.values import Marks
from rulecast.phrasing.formulas import Prose, Rule
from rulecast.phrasing.phrase import Words, joined, phrase, say
from rulecast.phrasing.vocabulary import title_of, value_in_words
from rulecast.render.book.parts import Block, Passage, Passages, Section, marked, untitled
from rulecast.render.book.procedures import RuleWriter
from rulecast.words.notes import house_rules_in
from rulecast.words.outline import Item
from rulecast.words.terms import term_outline


class FightChapter:
    def __init__(self, writer: RuleWriter, fight: FightRules) -> None:
        self.writer = writer
        self.fight = fight
        self.fighter = "fighter who is not out" if fight.down else "standing fighter"

    def _changed(self, *keys: str) -> Marks:
        written = self.writer.program.tree.mapping("fight")
        return tuple(mark for key in keys for mark in house_rules_in(written.get(key)))

    def section(self) -> Section:
        stages, blocks = stages_of(self.fight), list[Block](self.writer.about(self.fight.notes))
        start = stages.index(NEW_ROUND)
        if steps := self._steps(stages[:start]):
            blocks += [marked("Before the first round:", self._changed("start")), Passages("steps", steps)]
        if steps := self._steps(stages[start:]):
            opening = "Each round goes like this. Whoever acts is “you”, the attacker."
            blocks += [marked(opening, self._changed("before_round", "round", "together")), Passages("steps", steps)]
        return untitled(*blocks, joined(self._ending(), " "))

    def _steps(self, stages: Sequence[object]) -> list[Passage]:
        told = [one for one in stages if isinstance(one, Ordering) or (isinstance(one, Turns) and not one.once)]
        steps = []
        for at, one in enumerate(told):
            if one in told[:at]:
                steps.append(Passage(phrase(f"As step {told.index(one) + 1} again.")))
            else:
                steps.append(self._ordering(one) if isinstance(one, Ordering) else self._turns(one))
        return steps

    def _ordering(self, stage: Ordering) -> Passage:
        program, code = self.writer.program, stage.initiative.body
        prose = Prose(program.rounding, {"self": "fighter"})
        who = "each side’s first fighter who is not out" if stage.by_side else f"each {self.fighter}"
        said: Rule
        if isinstance(root := typed.unconverted(code.root), typed.FieldRead) and not stage.by_side:
            said = (say("fighters go by their {}", prose.value(prose.open(code))),)
        else:
            said = prose.stating(say("for {}, initiative", who), "is", prose.open(code), "initiative")
        how = ", comparing the numbers in that order" if isinstance(code.root.type, t.ListType) else ""
        order = f"Higher goes first{how}; draw lots for ties."
        order += " A side’s fighters act in the order in which they are listed." if stage.by_side else ""
        order += " This order stands for the whole fight." if self.fight.rolled_once else ""
        words = phrase()
        match root:
            case typed.Invoke(formula=typed.Literal(value=term)) if about := term_outline(program, term).words:
                words = say("For {}: {} {}", who, about, order)
        marks = (*(one for one in self.fight.notes.marks if one.kind == "assumed"), *self._changed("initiative"))
        return self.writer.passage(Item(prose.rule(*said, phrase(order)), title="Initiative", words=words, marks=marks))

    def _against(self, action: ActionRule) -> str:
        whom = "the target" if self.fight.target else "the first standing enemy"
        return f", with {whom} as the defender" if takes(action, "defender") else ""

    def _doing(self, action: ActionRule) -> Passage:
        """A hidden action is told here."""
        against = self._against(action)
        if self.writer.outliner.shows(action):
            return Passage(say("Follow {}{}.", value_in_words(action), against))
        told = self.writer.passage(self.writer.outliner.in_place(action, {}))
        opening = f"Do this{against}. " if against else ""
        return told._replace(title=title_of(action), text=phrase(opening, told.text))

    def _turns(self, stage: Turns) -> Passage:
        own = [one for one in stage.parts if one in self.writer.program.actions.values()]
        at_once = " It all happens at once: nobody falls until everyone has acted." if stage.together else ""
        each, first = f"In turn, each {self.fighter}", own[0]
        if not own[1:] and self.writer.outliner.shows(first):
            return Passage(say("{} follows {}{}.{}", each, value_in_words(first), self._against(first), at_once))
        marks = self._changed("before_turn", "after_turn") if own[1:] else ()
        return Passage(marked(f"{each} does as follows.{at_once}", marks), inside=list(map(self._doing, own)))

    def _ending(self) -> Iterator[Words]:
        fight = self.fight
        if not fight.initiative:
            yield "Fighters act in the order in which they are listed."
        for key, formula, template in (
            ("target", fight.target, "Before each attack, the fighter’s target is {}."),
            ("out", fight.out, "A fighter is out as soon as {}."),
            ("down", fight.down, "A fighter is down, and still takes turns, for as long as {}."),
        ):
            if formula:
                yield marked(say(template, self.writer.formula(formula, "fighter")), self._changed(key))
        if fight.down:
            yield "A side with everyone down or out has lost."
        yield "An action that is not allowed is lost. The last side standing wins."
        limit = f"or after {fight.limit} rounds, " if fight.limit else ""
        yield marked(f"With nobody standing, {limit}it is a draw.", self._changed("limit"))
