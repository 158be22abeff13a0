"""A ruleset's own examples, and its ready-made characters, put to the test."""

from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from rulecast.base.problems import Problems, Refused, RulesError, named
from rulecast.engine.action_odds import exact_odds
from rulecast.engine.runtime.deciders import GivenChoices
from rulecast.engine.runtime.sources import RealDice, read_dice
from rulecast.engine.scene.builder import SceneBuilder
from rulecast.engine.scene.given import Given
from rulecast.engine.task import Task
from rulecast.language.check.literals import Literals
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_data, in_words
from rulecast.language.model.program import Program
from rulecast.language.model.sheets import Sheet, lasting
from rulecast.language.model.values import BROKEN, CharacterId
from rulecast.source.bounds import read_bound
from rulecast.source.nodes import Mapping, Scalar
from rulecast.words.results import Result, result_of


class PlayedExample(NamedTuple):
    """One action of an example, as it went."""

    node: Mapping
    result: Result | None
    refusal: str | None
    chances: dict[str, Fraction]


def examples_of(program: Program) -> list[Mapping]:
    return [node for node in program.tree.items("examples") if isinstance(node, Mapping)]


def check_examples(program: Program, problems: Problems) -> None:
    for character in program.characters.values():
        builder = SceneBuilder(program, None)
        builder.roster.character(Scalar.at(character.place, character.name), character.name)
        try:
            builder.finish()
        except RulesError as error:
            problems.add(*error.problems)
    for example in examples_of(program):
        try:
            list(play_example(program, example))
        except RulesError as error:
            problems.add(*error.problems)


def play_example(program: Program, example: Mapping) -> Iterator[PlayedExample]:
    """Raises at the first action that does not go as expected, since the later ones build on it."""
    stored: dict[CharacterId, Sheet] = {}
    for node in example.items("play"):
        if isinstance(node, Mapping) and isinstance(name := node.get("do"), Scalar):
            yield _ExampleAction(program, node, name, stored).play()


class _ExampleAction:
    def __init__(self, program: Program, node: Mapping, name: Scalar, stored: dict[CharacterId, Sheet]) -> None:
        action = named(program.actions, name.text, "action", name.place)
        self.node, self.name, self.stored = node, name, stored
        self.problems = problems = Problems()
        self.literals = Literals(program, problems, loading=False, name_character=lambda one: CharacterId(one.text))
        folder = Path(program.source.path).parent if program.source.path else None
        given = [Given(*pair) for pair in node.mapping("with")]
        self.task = Task(SceneBuilder(program, folder, stored).for_action(action, given, name.place), action)

    def play(self) -> PlayedExample:
        node, flag = self.node, self.node.get("refused")
        must_refuse = flag is not None and self.literals.read(flag, t.BOOL, "`refused`") is True
        try:
            chances = self._chances()
            is_rolled = not chances or any(key in node for key in ("dice", "choices", "expect"))
            result = self._resolve() if is_rolled else None
        except Refused as refusal:
            problem = refusal.problems[0]
            if not must_refuse:
                hint = f"the `require` is at {problem.file}:{problem.line}; if that is right, add `refused: true`"
                raise self.name.place.error("example-failed", f"this was refused: {problem.message}", hint) from None
            return PlayedExample(node, None, problem.message, {})
        if must_refuse:
            place = node.key("refused").place
            self.problems.error(place, "example-failed", "this was not refused", "mend the rule or the example")
        self.problems.raise_errors()
        return PlayedExample(node, result, None, chances)

    def _chances(self) -> dict[str, Fraction]:
        pairs = list(self.node.mapping("chance"))
        questions = [self.task.question(key, self.problems, t.BOOL) for key, _ in pairs]
        self.problems.raise_errors()
        found = {}
        for question, (key, written) in zip(questions, pairs, strict=True):
            odds = exact_odds(self.task, [question])
            chance = found[key.text] = odds[key.text].get(True, Fraction(0))
            bound = read_bound(written, is_chance=True)
            if bound.excess(chance, 2 * odds.cut_off) is not None:
                rounded = f"about {float(chance):.2%}"
                exact = f"about {float(chance):.12f}" if odds.cut_off else f"{chance}"
                message = f"the chance of `{key.text}` is {exact}, not {bound.text}"
                hint = f"mend the rule or the example; a figure that is rounded is written `{rounded}`"
                self.problems.error(written.place, "example-failed", message, hint)
        return found

    def _resolve(self) -> Result:
        pairs = list(self.node.mapping("expect"))
        questions = [self.task.question(key, self.problems) for key, _ in pairs]
        expected = [
            self.literals.marked(node, code.root.type, f"`{code.text}`")[0]
            for code, (_, node) in zip(questions, pairs, strict=True)
        ]
        self.problems.raise_errors()
        place = (self.node.get("dice") or self.name).place
        items = (item for item in self.node.items("dice") if isinstance(item, Scalar))
        dice = [die for item in items for die in read_dice(item.text, item.place)]
        choices = None
        if written := self.node.get("choices"):
            words = (one.text for one in self.node.items("choices") if isinstance(one, Scalar))
            choices = GivenChoices([word for one in words for word in one.split(",")], written.place)
        played = self.task.play(dice=RealDice(dice, place), questions=questions, choices=choices)
        for (key, node), wanted, got in zip(pairs, expected, played.answers, strict=True):
            if wanted is not BROKEN and as_data(got) != as_data(wanted):
                said = [str(one).lower() if isinstance(one, bool) else in_words(one) for one in (got, wanted)]
                hint = "mend the rule or the example; `resolve` with these dice shows each step"
                self.problems.error(node.place, "example-failed", f"`{key.text}` is {said[0]}, not {said[1]}", hint)
        self.stored |= lasting(played.after)
        return result_of(played)
