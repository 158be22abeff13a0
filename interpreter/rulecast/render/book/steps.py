"""An action's steps for the rulebook."""

from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from typing import assert_never

from rulecast.base.names import fold, spoken, titled
from rulecast.base.problems import Place
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.program import Action, Formula
from rulecast.language.model.typed import Code
from rulecast.language.model.values import Mark
from rulecast.render.book.arithmetic import Arithmetic, called
from rulecast.render.book.parts import Step, Text
from rulecast.words import prose

Noted = Callable[[str, Iterable[Mark], Place | None], Text]


def sentence(words: str) -> str:
    return words[:1].upper() + words[1:] + ("." if words[-1:].isalnum() else "")


class Procedure:
    def __init__(self, action: Action, rounding: str, noted: Noted, *, with_hidden: bool) -> None:
        self.action = action
        self.rounding = rounding
        self.noted = noted
        self.with_hidden = with_hidden
        self._is_worded = False  # a step around this one has the author's words, so narration would only repeat them

    def arithmetic(self, code: Code) -> Arithmetic:
        return Arithmetic(code, self.rounding)

    def steps(self) -> list[Step]:
        last = self.block(self.action.end)
        return self.block(self.action.steps) + (
            [Step("At the end", Text("Even after a stop."), [], last)] if last else []
        )

    def _is_told(self, step: typed.Step) -> bool:
        """What only narrates is for the trace."""
        if step.notes.hidden and not self.with_hidden:
            return False
        if isinstance(step, typed.Set) and step.field.notes.hidden and not self.with_hidden:
            return False
        if isinstance(step, typed.Say) and self._is_worded and not step.notes.marks:
            return False
        inside = typed.steps_inside(step)
        return (
            not inside
            or bool(step.notes.about)
            or not all(isinstance(one, typed.Say) and not one.notes.marks for one in inside)
        )

    def block(self, block: typed.Block) -> list[Step]:
        found = []
        for _, parts in groupby(filter(self._is_told, block), lambda step: step.place):  # of one `let` or `set`
            first, *rest = parts
            was_worded, self._is_worded = self._is_worded, self._is_worded or bool(first.notes.about)
            rule, inside = self.exactly(first)
            self._is_worded = was_worded
            rule += [line for step in rest for line in self.exactly(step)[0]]
            marks = [*first.notes.marks, *(mark for code in typed.codes_of(first) for mark in code.marks)]
            words = self.words(first)
            if rule or inside or (words and isinstance(first, typed.Say)):
                title, text = titled(first.notes.label or first.name or ""), self.noted(words, marks, first.place)
                if not (title or rule or any(text)) and (len(inside) == 1 or first not in self.action.steps):
                    found += inside
                else:
                    has_lead = title or rule or text.words or not isinstance(first, typed.Branch)
                    text = text if has_lead else text._replace(words="Do the first of these that applies.")
                    found.append(Step(title, text, rule, inside))
        return found

    def words(self, step: typed.Step) -> str:
        if step.notes.about:
            return sentence(step.notes.about)
        if isinstance(step, typed.Branch) and self._is_worded:
            return ""
        said = step.wording.reads or (step.text if isinstance(step, typed.Say) else None)
        return sentence(prose.worded(said)) if said else ""

    def exactly(self, step: typed.Step) -> tuple[list[str], list[Step]]:
        """Its lines, and the steps under it."""

        def whole(code: Code) -> str:
            return self.arithmetic(code).whole()

        match step:
            case typed.Let():
                return [f"{spoken(step.label)} = {self.arithmetic(step.value).value()}"], []
            case typed.Set() if typed.operator_of(step.value.root) is Op.DISCARD:
                return [f"what was drawn stays out of {whole(step.target)}"], []
            case typed.Set():
                target, value = self.arithmetic(step.target).at(step.target.root), self.arithmetic(step.value).value()
                return [f"{target} = {value}{_bounds(step)}"] if target != value or _bounds(step) else [], []
            case typed.Branch():
                return [], list(self.cases(step, "if"))
            case typed.Require():
                return [f"only if {whole(step.test)}"], []
            case typed.StopIf():
                return ["stop" if isinstance(step.test.root, typed.Literal) else f"if {whole(step.test)}: stop"], []
            case typed.Do():
                return [self._doing(step)], []
            case typed.Repeat():
                times = (
                    f"up to {whole(step.times)} times, while {whole(step.test)}"
                    if step.test
                    else f"{whole(step.times)} times"
                )
                return [f"{times}:"], self.block(step.steps)
            case typed.ForEach():
                return [f"for each of {whole(step.over)}, called {called(step.key)}:"], self.block(step.steps)
            case typed.Choose():
                verb = f"{whole(step.by)} chooses" if step.by else "choose"
                usual = [f"left to the dice: {self.arithmetic(step.usually).value()}"] if step.usually else []
                return [f"{verb} {spoken(step.label)} from {whole(step.over)}", *usual], []
            case typed.Group():
                return [], self.block(step.steps)
            case typed.Say():
                return [], []
        assert_never(step)

    def cases(self, step: typed.Branch, opening: str) -> Iterator[Step]:
        then = self.block(step.then)
        if then or any(map(self._is_told, step.otherwise)) or any(map(typed.rolls, typed.walk(step.test.root))):
            yield Step(
                "", Text(""), [f"{opening} {self.arithmetic(step.test).whole()}:{'' if then else ' nothing'}"], then
            )
        following = step.otherwise[0] if len(step.otherwise) == 1 else None
        if isinstance(following, typed.Branch) and not (
            following.name or following.notes.about or following.notes.marks
        ):
            yield from self.cases(following, "otherwise, if")
        elif rest := self.block(step.otherwise):
            yield Step("", Text(""), ["otherwise:"], rest)

    def _doing(self, step: typed.Do) -> str:
        """A procedure also gets each input of this one that it has a name for."""
        root = step.action.root
        assert isinstance(root.type, t.RuleType)
        is_chosen_in_play = not isinstance(root, typed.Literal | typed.Conditional)
        taken = {one.key for callee in root.type.candidates() for one in callee.inputs.values()}
        same = [key for key, code in step.given.items() if fold(code.text) == key]
        same += [
            one.key
            for one in self.action.inputs.values()
            if one.key not in step.given and (is_chosen_in_play or one.key in taken)
        ]
        given = [
            f"{spoken(key)} = {self.arithmetic(code).at(code.root, prose.OR)}"
            for key, code in step.given.items()
            if key not in same
        ]
        given += [f"the same {prose.series(list(map(spoken, same)))}"] if same else []
        line = f"follow {self.arithmetic(step.action).whole()}" + (f", with {'; '.join(given)}" if given else "")
        outcome = next((called(key) for key, _ in step.outcome.values()), None)
        return (
            line
            + (" (those that it uses)" if is_chosen_in_play and given else "")
            + (f"; its results are called {outcome}" if outcome else "")
        )


def _bounds(step: typed.Set) -> str:
    def end(bound: object) -> str:
        return prose.formula_in_words(bound.body) if isinstance(bound, Formula) else str(bound)

    root, field = typed.unconverted(step.value.root), step.field
    may_fall = any(typed.operator_of(part) in ("-", "negate") for part in typed.walk(root))
    ends = [f"below {end(field.low)}"] if field.low is not None and may_fall else []
    ends += [f"above {end(field.high)}"] if field.high is not None else []
    return f" (never {' or '.join(ends)})" if ends else ""
