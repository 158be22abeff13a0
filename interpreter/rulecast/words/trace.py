"""The trace: a line for everything that an action worked out, and which of them a player needs."""

import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from rulecast.base.names import shortened, spoken, titled
from rulecast.language.model import typed
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words, possessive
from rulecast.language.model.program import Program
from rulecast.language.model.values import Mark, Record
from rulecast.words.history import ActionRun, Bounded, StepRun, Term, Work
from rulecast.words.lines import Draft, Line, briefly, is_number, origin_of, outcome
from rulecast.words.working import facts
from rulecast.words.working.facts import Interest
from rulecast.words.working.telling import Page, Standpoint, Telling, Working, owned_by
from rulecast.words.working.terms import condition, word

_UNNAMED: dict[type, str] = {typed.Repeat: "repeat", typed.StopIf: "stop here?"}
_COPIES = (typed.Literal, typed.Local, typed.FieldRead, typed.Member, typed.ConstantRead)


class _Context(NamedTuple):
    setting: Standpoint
    hidden: bool = False  # inside a hidden step that rolled nothing
    quiet: bool = False  # among a hidden action's own steps


def title_of(run: ActionRun) -> str:
    if run.title is not None:
        return run.title
    if not run.characters:
        return titled(run.action.name)
    others = " and ".join(map(in_words, run.characters[1:]))
    return f"{in_words(run.characters[0])}: {spoken(run.action.name)}" + (f" against {others}" if others else "")


def _only_moves(term: Term, step: typed.Set) -> bool:
    """Whether a `set` only copies a value, or adds one to what it changes. The changes tell that much."""
    term = term.bare
    if term.operator is Op.DISCARD:
        return True
    if isinstance(term.expr, typed.Conditional):
        return _only_moves(term.parts[1], step)
    if term.operator in (Op.ADD, Op.SUBTRACT, Op.JOIN, Op.DIFFERENCE):
        first, target = term.parts[0].bare, step.target
        written = first.code.text[first.expr.start : first.expr.end]
        return written.casefold() == target.text.casefold() and _only_moves(term.parts[1], step)
    return isinstance(term.expr, _COPIES) or term.operator in (Op.ITEM, Op.LIST, Op.NOT, Op.NEGATE)


class Narrator:
    def __init__(self, program: Program, *, verbose: bool) -> None:
        self.page = Page(verbose=verbose, changing=program.changing)

    def _add(self, draft: Draft, context: _Context) -> Draft:
        draft.line = draft.line._replace(depth=context.setting.depth)
        self.page.drafts.append(draft)
        return draft

    def _say(self, line: Line, context: _Context, needs: Iterable[Draft] = ()) -> None:
        self._add(Draft(line, needs, shown=not context.quiet), context)

    def action(self, run: ActionRun, context: _Context, caller: StepRun | None = None) -> None:
        drafts, outer = self.page.drafts, context.setting
        hidden = run.action.notes.hidden
        origin = origin_of(caller.step.place) if caller else ""
        heading = self._add(Draft(Line("action", "", title_of(run), origin=origin)), context)
        # A helper with no title and no dice reads as a part of the action that calls it.
        stands_alone = run.title is not None or any(step.rolled for step in run.items)
        heading.shown = not hidden and (stands_alone or bool(origin))
        first = next(iter(run.characters), None)
        fields = (*run.action.inputs.values(), *run.action.results.values())
        actor = first if heading.shown or caller is None else outer.actor
        stated = caller.roller if caller else None
        labels = {field.key: field.label for field in fields}
        setting = Standpoint(actor, stated or first, bool(stated), outer.depth + 1, inputs=labels)
        self.page.repeated = {}
        start = len(drafts)
        for step in run.items:
            self._step(step, _Context(setting, quiet=hidden and caller is not None))
        if caller is None:
            only_chooses = (run.title is None or hidden) and not any(
                draft.shown for draft in drafts[start:] if draft.line.depth == 1 and draft.line.kind != "action"
            )
            is_upkeep = hidden and all(step.step.wording.is_silent for step in run.items)  # of effects
            leads_on = only_chooses and any(one.shown and one.line.kind == "action" for one in drafts[start:])
            heading.shown = not is_upkeep and not leads_on
            own = [one for one in drafts[start:] if one.line.depth == 1 and one.line.kind != "action"]
            for draft in own if leads_on else ():  # without the heading, it would read as part of what went before
                draft.leads_to, draft.needs = None, [*draft.needs, heading]

    def _step(self, run: StepRun, context: _Context) -> None:
        step, drafts = run.step, self.page.drafts
        setting = context.setting._replace(step=step.notes.label or spoken(step.name or "") or context.setting.step)
        if run.roller:
            setting = setting._replace(roller=run.roller, is_roller_stated=True)
        context, start, test = context._replace(setting=setting), len(drafts), None
        announces = run.reads is not None and not isinstance(step, typed.Let | typed.Set)
        if announces and not isinstance(step, typed.Branch | typed.StopIf | typed.Require):
            self._announce(run, context)
        for item in run.items:
            if isinstance(item, Work):
                test = self._work(item, context)
                if announces and isinstance(step, typed.Branch | typed.StopIf | typed.Require) and item.term.value:
                    test.shown, test.leads_to = item.term.rolled, None
                    self._announce(run, context)
            elif isinstance(item, StepRun):
                self._step(item, context)
            elif isinstance(item, ActionRun):
                self.action(item, context, run)
            elif isinstance(item, Bounded):
                self._say(_bound_note(item), context)
            else:
                self._say(Line("say", "", item, origin=origin_of(step.place)), context)
        if test and test.leads_to is not None:
            test.leads_to = len(drafts)
        if step.notes.hidden and not run.rolled:
            for draft in drafts[start:]:
                draft.hidden = True

    def _announce(self, run: StepRun, context: _Context) -> None:
        assert run.reads
        telling = Telling(self.page, context.setting, run.reads, word)
        text = telling.finished(telling.wording(run.reads))
        self._say(Line("say", "", text, origin=origin_of(run.step.place)), context, telling.needs)

    def _label(self, work: Work, setting: Standpoint) -> str:
        step = work.step.step
        if isinstance(step, typed.Choose):
            return f"{step.notes.label or spoken(step.label)}, {'as usual' if work.name else 'options'}"
        if isinstance(step, typed.Do) and work.name:
            return spoken(work.name)
        if step.notes.label or not isinstance(step, typed.Let | typed.Set):
            return step.notes.label or setting.step or _UNNAMED.get(type(step), "test")
        if isinstance(step, typed.Let):
            return spoken(step.label)
        target = step.target.root
        is_item = isinstance(target, typed.Operation)
        on_sheet = isinstance(target.operands[0] if isinstance(target, typed.Operation) else target, typed.FieldRead)
        name = step.field.label + (f" {in_words(work.target[-1].value)}" if is_item else "")
        return str(owned_by(work.target[0].value, name).of(setting.actor)) if on_sheet else name

    def _work(self, work: Work, context: _Context) -> Draft:
        term, run = work.term, work.step
        setting = context.setting._replace(label=self._label(work, context.setting))
        telling = Telling(self.page, setting, term, word)
        is_worded = run.reads is not None and isinstance(run.step, typed.Let | typed.Set)
        if run.reads and is_worded:
            working = Working(telling.wording(run.reads))
        elif isinstance(term.value, bool) and not work.name:
            working = Working(condition(telling, term))
        else:
            working = telling.whole_line(term)
        leftovers = telling.leftovers(*work.target, term)
        text, value = telling.finished(working.words + leftovers), outcome(term.value)
        if text == briefly(term.value):
            text = ""
        elif (isinstance(term.value, Record) and term.bare.operator not in (Op.DRAW, Op.PICK)) or (
            not isinstance(term.value, int | Fraction) and text.startswith(briefly(term.value))
        ):
            value = ""
        line = Line("formula", setting.label, text, value, origin=origin_of(run.step.place) or telling.origin)
        draft = self.page.lines_of[work] = self._add(Draft(line, telling.needs), context)
        is_copy = working.copy_of is not None and not leftovers
        if working.copy_of and is_copy and not isinstance(working.copy_of.expr, typed.Literal):
            draft.copy_of = working.copy_of
        if (term.rolled and not is_copy) or leftovers:
            draft.shown = True
        elif not context.quiet:
            self._judge(work, draft, is_copy=is_copy)
            draft.shown |= is_worded
        return draft

    def _judge(self, work: Work, draft: Draft, *, is_copy: bool) -> None:
        """Whether a line that rolled nothing is worth reading out."""
        term, step = work.term, work.step.step
        if isinstance(step, typed.Choose) or (isinstance(step, typed.Set) and step.field.notes.hidden):
            return
        if isinstance(term.value, bool):
            self._judge_test(work, draft)
        elif isinstance(step, typed.Set):
            is_result = isinstance(step.target.root, typed.Local)
            is_sum = is_result and (is_number(term.value) or isinstance(term.bare.expr, typed.Conditional))
            worked_out = not is_copy and (is_sum or not _only_moves(term, step))
            is_news = ((work.overrides and is_copy) or step.place.source.is_house_rule) and draft.copy_of is None
            draft.shown = is_news or (worked_out and (bool(term.value) or term.chancy))
            draft.passes_on = True
        elif isinstance(step, typed.Repeat):
            draft.shown = step.test is None and not is_copy
            draft.passes_on = step.test is None

    def _judge_test(self, work: Work, draft: Draft) -> None:
        term, step = work.term, work.step.step
        if isinstance(step, typed.Require) or (isinstance(step, typed.Repeat) and term.value):
            return
        found = facts.deciding(term)
        most = max(map(facts.interest, found))
        by_chance = any(fact.chancy and facts.interest(fact) >= Interest.NUMBER for fact in found)
        draft.passes_on = term.chancy
        if by_chance or isinstance(step, typed.Repeat):
            draft.shown = by_chance
        elif isinstance(step, typed.Set):
            settled_early = isinstance(term.expr, typed.Conditional) and isinstance(term.parts[1].expr, typed.Literal)
            is_result = isinstance(step.target.root, typed.Local)
            draft.shown = is_result and (most >= Interest.WORD or (term.value and term.chancy and settled_early))
        elif isinstance(step, typed.Branch | typed.StopIf) and most is Interest.NUMBER:
            draft.shown, draft.leads_to = term.value, 0
        elif isinstance(step, typed.Branch | typed.StopIf) and most is Interest.WORD and term.value:
            about_a_sheet = any(isinstance(part.expr, typed.FieldRead) for part in term.walk())
            draft.leads_to = 0 if about_a_sheet and not term.chancy else None

    def lines(self) -> list[Line]:
        """Going upwards, each line that is shown brings in those that it needs."""
        drafts = self.page.drafts
        next_shown = len(drafts)
        for at in reversed(range(len(drafts))):
            draft = drafts[at]
            draft.shown = not draft.hidden and (draft.shown or next_shown < (draft.leads_to or 0))
            for needed in draft.needs if draft.shown or (draft.passes_on and not draft.hidden) else ():
                if draft.shown or (needed.line.value.startswith("= ") and needed.line.text):
                    needed.shown = True
                needed.passes_on = True
            if draft.shown:
                next_shown = at
        return [draft.line._replace(detail=not draft.shown) for draft in drafts]

    def is_shown(self, work: Work | None) -> bool:
        return work is not None and self.page.lines_of[work].shown

    def tell(self, run: ActionRun, marks: Iterable[Mark]) -> list[Line]:
        self.action(run, _Context(Standpoint(None, None, False, 0)))
        if run.title is None and not any(draft.shown for draft in self.page.drafts[1:]):
            for field in run.action.results.values():  # the bookkeeping is all that there is
                if work := run.sources.get(field.key):
                    self.page.lines_of[work].shown = not run.characters
        lines = self.lines()
        told = {line.origin for line in lines if not line.detail}
        for mark in marks:
            if mark.kind == "house rule" and mark.text != "[]" and (origin := f"{mark.file}:{mark.line}") not in told:
                name, value = spoken(mark.subject).replace(".", " "), spoken(mark.text.strip("[]"))
                text = f"{name} = {shortened(value)}" if value and not re.search(r"\w[(\[]", value) else name
                lines.append(Line("house rule", "", text, origin=origin))
        return lines


def _bound_note(bounded: Bounded) -> Line:
    field, wanted, value, whose = bounded
    name = f"{possessive(whose)} {field.label}" if whose else field.label
    bound = "minimum" if value > wanted else "maximum"
    origin = next((f"{one.file}:{one.line}" for one in field.bound_marks if one.subject.startswith(bound[:3])), "")
    text = f"{name[:1].upper()}{name[1:]} would be {in_words(wanted)}, but stops at {in_words(value)}."
    return Line("note", "", text, origin=origin)
