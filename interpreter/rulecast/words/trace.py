"""The trace: a line for everything that an action worked out, and which of them a player needs."""

import re
from collections.abc import Iterable
from fractions import Fraction

from rulecast.base.names import shortened, spoken
from rulecast.language.model import typed
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words, possessive
from rulecast.language.model.program import Program
from rulecast.language.model.values import Mark, Record
from rulecast.phrasing.vocabulary import labels_of
from rulecast.words.history import ActionRun, Clamped, StepFormula, StepRun, Term
from rulecast.words.lines import Line, briefly, is_number, origin_of, outcome
from rulecast.words.working.arithmetic import word
from rulecast.words.working.conditions import NAMES, Relevance, condition, deciding, relevance
from rulecast.words.working.writer import Draft, LineContext, LineWriter, TracePage, Working, owned_by

_UNNAMED: dict[type, str] = {typed.Repeat: "repeat", typed.StopIf: "stop here?"}


class Narrator:
    def __init__(self, program: Program, *, verbose: bool) -> None:
        self.page = TracePage(verbose=verbose, changing=program.changing)

    def tell(self, run: ActionRun, marks: Iterable[Mark]) -> list[Line]:
        self._action(run, LineContext(None, None, False, 0, {}), None)
        self._judge_heading(run)
        if run.title is None and not run.characters and not any(draft.shown for draft in self.page.drafts[1:]):
            for field in run.action.results.values():  # the bookkeeping is all that there is
                if work := run.sources.get(field.key):
                    self.page.lines_of[work].shown = True
        lines = _settled(self.page.drafts)
        told = {line.origin for line in lines if not line.detail}
        for mark in marks:
            if mark.kind == "house rule" and mark.text != "[]" and (origin := f"{mark.file}:{mark.line}") not in told:
                name, value = spoken(mark.subject).replace(".", " "), spoken(mark.text.strip("[]"))
                text = f"{name} = {shortened(value)}" if value and not re.search(r"\w[(\[]", value) else name
                lines.append(Line("house rule", "", text, origin=origin))
        return lines

    def is_shown(self, work: StepFormula | None) -> bool:
        return work is not None and self.page.lines_of[work].shown

    def _judge_heading(self, run: ActionRun) -> None:
        """The outermost action has none if it only leads to others, or looks after effects."""
        (heading, *rest), is_hidden = self.page.drafts, run.action.notes.hidden
        own = [one for one in rest if one.line.depth == 1 and one.line.kind != "action"]
        only_chooses = (run.title is None or is_hidden) and not any(one.shown for one in own)
        leads_on = only_chooses and any(one.shown and one.line.kind == "action" for one in rest)
        heading.shown = not (leads_on or (is_hidden and all(one.step.wording.is_silent for one in run.items)))
        for draft in own if leads_on else ():  # without the heading, it would read as part of what went before
            draft.leads_to, draft.needs = None, [*draft.needs, heading]

    def _action(self, run: ActionRun, outer: LineContext, caller: StepRun | None) -> None:
        action, first = run.action, next(iter(run.characters), None)
        origin, roller = (origin_of(caller.step.place), caller.roller) if caller else ("", None)
        has_a_heading = not action.notes.hidden and (run.stands_alone or bool(origin))
        self.page.add(Line("action", "", run.heading, depth=outer.depth, origin=origin), [], shown=has_a_heading)
        self.page.repeated = {}
        actor = first if has_a_heading or not caller else outer.actor
        is_quiet = action.notes.hidden and caller is not None
        at = LineContext(actor, roller or first, bool(roller), outer.depth + 1, labels_of(action), is_quiet)
        for step in run.items:
            self._step(step, at)

    def _step(self, run: StepRun, at: LineContext) -> None:
        step, drafts = run.step, self.page.drafts
        at = at._replace(step=step.notes.label or spoken(step.name or "") or at.step)
        if run.roller:
            at = at._replace(roller=run.roller, is_roller_stated=True)
        start, test, is_a_test = len(drafts), None, isinstance(step, typed.Branch | typed.StopIf | typed.Require)
        if run.reads and not (is_a_test or isinstance(step, typed.Let | typed.Set)):
            self._announce(step, run.reads, at)
        for item in run.items:
            if isinstance(item, StepFormula):
                test = self._work(item, run.reads if isinstance(step, typed.Let | typed.Set) else None, at)
                if run.reads and is_a_test and item.term.value:
                    test.shown, test.leads_to = item.term.rolled, None
                    self._announce(step, run.reads, at)
            elif isinstance(item, StepRun):
                self._step(item, at)
            elif isinstance(item, ActionRun):
                self._action(item, at, run)
            else:
                line = Line("say", "", item, origin=origin_of(step.place)) if isinstance(item, str) else _note(item)
                self.page.add(line._replace(depth=at.depth), [], shown=not at.is_quiet)
        if test and test.leads_to is not None:
            test.leads_to = len(drafts)
        if step.notes.hidden and not run.rolled:
            for draft in drafts[start:]:
                draft.hidden = True

    def _announce(self, step: typed.Step, reads: Term, at: LineContext) -> None:
        writer = LineWriter(self.page, at, reads, word)
        line = Line("say", "", writer.finished(writer.wording(reads)), "", at.depth, origin_of(step.place))
        self.page.add(line, writer.needs, shown=not at.is_quiet)

    def _work(self, work: StepFormula, reads: Term | None, at: LineContext) -> Draft:
        term, label = work.term, _label(work, at)
        writer = LineWriter(self.page, at._replace(label=label), term, word)
        if reads:
            working = Working(writer.wording(reads))
        elif isinstance(term.value, bool) and not work.name:
            working = Working(condition(writer, term))
        else:
            working = writer.whole_line(term)
        leftovers = writer.leftovers(*work.target, term)
        text, value = writer.finished(working.words + leftovers), outcome(term.value)
        is_a_record = isinstance(term.value, Record) and term.bare.operator not in (Op.DRAW, Op.PICK)
        if text == briefly(term.value):
            text = ""
        elif is_a_record or (not isinstance(term.value, int | Fraction) and text.startswith(briefly(term.value))):
            value = ""
        line = Line("formula", label, text, value, at.depth, origin_of(work.step.place) or writer.origin)
        draft = self.page.lines_of[work] = self.page.add(line, writer.needs)
        copied = None if leftovers else working.copy_of
        if copied and not copied.is_literal:
            draft.copy_of = copied
        if (term.rolled and not copied) or leftovers:
            draft.shown = True
        elif not at.is_quiet:
            _judge(work, draft, is_copy=copied is not None)
            draft.shown |= reads is not None
        return draft


def _label(work: StepFormula, at: LineContext) -> str:
    match step := work.step:
        case typed.Choose():
            return f"{step.notes.label or spoken(step.label)}, {'as usual' if work.name else 'options'}"
        case typed.Do() if work.name:
            return spoken(work.name)
        case typed.Let():
            return step.notes.called(step.label)
        case typed.Set(target=typed.Code(root=target)) if not step.notes.label:
            name = step.field.label
            if isinstance(target, typed.Operation):  # an item of a list or a map
                name, target = f"{name} {in_words(work.target[-1].value)}", target.operands[0]
            whose = work.target[0].value if isinstance(target, typed.FieldRead) else None
            return str(owned_by(whose, name).of(at.actor))
    return at.step or _UNNAMED.get(type(step), "test")


def _judge(work: StepFormula, draft: Draft, *, is_copy: bool) -> None:
    """Whether a line that rolled nothing is worth reading out."""
    term, step = work.term, work.step
    if isinstance(step, typed.Choose) or (isinstance(step, typed.Set) and step.field.notes.hidden):
        return
    if isinstance(term.value, bool):
        _judge_test(term, step, draft)
    elif isinstance(step, typed.Set):
        is_result = isinstance(step.target.root, typed.Local)
        is_sum = is_result and (is_number(term.value) or isinstance(term.bare.expr, typed.Conditional))
        worked_out = not is_copy and (is_sum or not _only_moves(term.bare, step))
        is_news = ((work.overrides and is_copy) or step.place.source.is_house_rule) and draft.copy_of is None
        draft.shown = is_news or (worked_out and (bool(term.value) or term.chancy))
        draft.passes_on = True
    elif isinstance(step, typed.Repeat) and step.test is None:
        draft.shown, draft.passes_on = not is_copy, True


def _judge_test(term: Term, step: typed.Step, draft: Draft) -> None:
    if isinstance(step, typed.Require) or (isinstance(step, typed.Repeat) and term.value):
        return
    found = deciding(term)
    most = max(map(relevance, found))
    draft.passes_on = term.chancy
    if any(fact.chancy and relevance(fact) >= Relevance.NUMBER for fact in found):
        draft.shown = True
    elif isinstance(step, typed.Set) and isinstance(step.target.root, typed.Local):
        settled_early = isinstance(term.expr, typed.Conditional) and term.parts[1].is_literal
        draft.shown = most >= Relevance.WORD or (term.value and term.chancy and settled_early)
    elif isinstance(step, typed.Branch | typed.StopIf) and most is Relevance.NUMBER:
        draft.shown, draft.leads_to = term.value, 0
    elif isinstance(step, typed.Branch | typed.StopIf) and most is Relevance.WORD and term.value:
        about_a_sheet = any(isinstance(part.expr, typed.FieldRead) for part in term.walk())
        draft.leads_to = 0 if about_a_sheet and not term.chancy else None


def _only_moves(term: Term, step: typed.Set) -> bool:
    """Whether a `set` only copies a value, or adds one to what it changes. The changes tell that much."""
    if isinstance(term.expr, typed.Conditional):
        return _only_moves(term.parts[1].bare, step)
    if term.operator in (Op.ADD, Op.SUBTRACT, Op.JOIN, Op.DIFFERENCE):
        old, amount = (one.bare for one in term.parts)
        return old.written.casefold() == step.target.text.casefold() and _only_moves(amount, step)
    is_a_copy = term.is_literal or isinstance(term.expr, NAMES)
    return is_a_copy or term.operator in (Op.DISCARD, Op.ITEM, Op.LIST, Op.NOT, Op.NEGATE)


def _settled(drafts: list[Draft]) -> list[Line]:
    """Going upwards, each line that is shown brings in those that it needs."""
    next_shown = len(drafts)
    for at, draft in reversed(list(enumerate(drafts))):
        draft.shown = not draft.hidden and (draft.shown or next_shown < (draft.leads_to or 0))
        for needed in draft.needs if draft.shown or (draft.passes_on and not draft.hidden) else ():
            if draft.shown or (needed.line.value.startswith("= ") and needed.line.text):
                needed.shown = True
            needed.passes_on = True
        if draft.shown:
            next_shown = at
    return [draft.line._replace(detail=not draft.shown) for draft in drafts]


def _note(bounded: Clamped) -> Line:
    field, wanted, value, whose = bounded
    name = f"{possessive(whose)} {field.label}" if whose else field.label
    bound = "min" if value > wanted else "max"
    origin = next((f"{one.file}:{one.line}" for one in field.bound_marks if one.subject.startswith(bound)), "")
    text = f"{name[:1].upper()}{name[1:]} would be {in_words(wanted)}, but stops at {in_words(value)}."
    return Line("note", "", text, origin=origin)
