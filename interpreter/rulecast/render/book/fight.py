"""The order of play, told from the stages that a fight steps through."""

from rulecast.fight.stages import NEW_ROUND, Ordering, Turns, stages_of, takes
from rulecast.language.model import typed, types as t
from rulecast.language.model.program import ActionRule, FightRules
from rulecast.language.model.values import Marks
from rulecast.render.book.parts import Block, Paragraph, Passage, Passages, Section, noted
from rulecast.render.book.procedures import Voice
from rulecast.words.formulas import Cases
from rulecast.words.inlining import Part
from rulecast.words.notes import house_rules_in
from rulecast.words.outline import Item
from rulecast.words.phrase import Phrase, joined, phrase, say
from rulecast.words.vocabulary import title_of, value_in_words


class FightChapter:
    def __init__(self, voice: Voice, fight: FightRules) -> None:
        self.voice = voice
        self.fight = fight
        self.fighter = "fighter who is not out" if fight.down else "standing fighter"

    def _changed(self, *keys: str) -> Marks:
        written = self.voice.program.tree.mapping("fight")
        return tuple(mark for key in keys for mark in house_rules_in(written.get(key)))

    def section(self) -> Section:
        stages, blocks = stages_of(self.fight), list[Block](self.voice.about(self.fight.notes))
        start = stages.index(NEW_ROUND)
        for opening, keys, some in (
            ("Before the first round:", ["start"], stages[:start]),
            (
                "Each round goes like this. Whoever acts is “you”, the attacker.",
                ["before_round", "round", "together"],
                stages[start:],
            ),
        ):
            told = [one for one in some if isinstance(one, Ordering) or (isinstance(one, Turns) and not one.once)]
            steps = [
                Passage("", [phrase(f"As step {told.index(one) + 1} again.")]) if one in told[:at] else self._stage(one)
                for at, one in enumerate(told)
            ]
            blocks += [Paragraph(noted(opening, self._changed(*keys))), Passages("steps", steps)] if steps else []
        return Section(phrase(), [*blocks, Paragraph(joined(self._ending(), " "))])

    def _stage(self, stage: Ordering | Turns) -> Passage:
        return self._ordering(stage) if isinstance(stage, Ordering) else self._turns(stage)

    def _ordering(self, stage: Ordering) -> Passage:
        prose, body = self.voice.outliner.prose(), Part.whole(stage.initiative.body, {"self": "fighter"})
        who = "each side’s first fighter who is not out" if stage.by_side else f"each {self.fighter}"
        said: list[Phrase | Cases]
        if isinstance(typed.unconverted(body.expr), typed.FieldRead) and not stage.by_side:
            said = [say("fighters go by their {}", prose.value(body))]
        else:
            said = [*prose.stating(say("for {}, initiative", who), "is", body, "initiative")]
        is_a_list = isinstance(body.expr.type, t.ListType)
        order = [f"Higher goes first{', comparing the numbers in that order' * is_a_list}; draw lots for ties."]
        order += ["A side’s fighters act in the order in which they are listed."] if stage.by_side else []
        order += ["This order stands for the whole fight."] if self.fight.rolled_once else []
        rule, words = prose.rule(*said, phrase(" ".join(order))), phrase()
        match typed.unconverted(body.expr):
            case typed.Invoke(formula=typed.Literal(value=formula)) if about := self.voice.outliner.term(formula).words:
                words = say("For {}: {} {}", who, about, " ".join(order))
        marks = (*(one for one in self.fight.notes.marks if one.kind == "assumed"), *self._changed("initiative"))
        return self.voice.passage(Item(rule, title="Initiative", words=words, marks=marks))

    def _against(self, action: ActionRule) -> str:
        whom = "the target" if self.fight.target else "the first standing enemy"
        return f", with {whom} as the defender" if takes(action, "defender") else ""

    def _doing(self, action: ActionRule) -> Passage:
        """A hidden action is told here."""
        against = self._against(action)
        if self.voice.outliner.shows(action):
            return Passage("", [say("Follow {}{}.", value_in_words(action), against)])
        told = self.voice.passage(self.voice.outliner.in_place(action, {}))
        first, *rest = told.text
        assert isinstance(first, Phrase)
        opening = f"Do this{against}. " if against else ""
        return told._replace(title=title_of(action), text=[phrase(opening, first), *rest])

    def _turns(self, stage: Turns) -> Passage:
        own = [one for one in stage.parts if one in self.voice.program.actions.values()]
        at_once = " It all happens at once: nobody falls until everyone has acted." if stage.together else ""
        each, first = f"In turn, each {self.fighter}", own[0]
        if not own[1:] and self.voice.outliner.shows(first):
            return Passage("", [say("{} follows {}{}.{}", each, value_in_words(first), self._against(first), at_once)])
        marks = self._changed("before_turn", "after_turn") if own[1:] else ()
        return Passage("", [noted(f"{each} does as follows.{at_once}", marks)], list(map(self._doing, own)))

    def _ending(self) -> list[Phrase]:
        fight, said = self.fight, []
        if not fight.initiative:
            said.append(phrase("Fighters act in the order in which they are listed."))
        for key, formula, template in (
            ("target", fight.target, "Before each attack, the fighter’s target is {}."),
            ("out", fight.out, "A fighter is out as soon as {}."),
            ("down", fight.down, "A fighter is down, and still takes turns, for as long as {}."),
        ):
            said += (
                [noted(say(template, self.voice.formula(formula, "fighter")), self._changed(key))] if formula else []
            )
        said += [phrase("A side with everyone down or out has lost.")] if fight.down else []
        said.append(phrase("An action that is not allowed is lost. The last side standing wins."))
        limit = f"or after {fight.limit} rounds, " if fight.limit else ""
        return [*said, noted(f"With nobody standing, {limit}it is a draw.", self._changed("limit"))]
