"""A formula as it was worked out, in words: each name with its value, each roll with its dice."""

from typing import assert_never

from rulecast.base.names import spoken
from rulecast.language.model import typed, types as t
from rulecast.language.model.operations import Op
from rulecast.language.model.printers import in_words
from rulecast.language.model.values import CharacterId, Entry, Rolled
from rulecast.words import facts, prose
from rulecast.words.history import Term, Work
from rulecast.words.lines import Draft, Line, briefly, describe_cell, is_number, origin_of, outcome
from rulecast.words.operator_phrases import OperatorPhrasing, ordinal
from rulecast.words.page import ATOM, LOOSE, OWNER, SUM, Page, Phrase, Setting, owned_by, said_of
from rulecast.words.pool_phrases import amount
from rulecast.words.prose import OPPOSITES, series

_LONGEST_ASIDE, _LINES_BACK = 48, 40
_SIGNS = {"==": "is", "!=": "is not", "in": "is among", "not in": "is not among"}


def _owner(call: Term) -> CharacterId | None:
    """The character whom a call is about."""
    first = call.parts[:1] if isinstance(call.expr, typed.FieldRead) else call.parts[1:2]
    return next((one.value for one in first if isinstance(one.value, CharacterId)), None)


def _holder_name(term: Term) -> str:
    """The entry or the table that a value is read from."""
    holder = term.holder
    if holder is None:
        return ""
    if isinstance(holder.value, Entry):
        return in_words(holder.value)
    table = holder.parts[0].value
    return str(table.notes.called(table.name))


class Phrasing(OperatorPhrasing):
    """Words one formula. A part that needs a line of its own is added to the page."""

    def __init__(self, page: Page, setting: Setting, whole: Term) -> None:
        super().__init__(page, setting)
        self.whole = whole
        self.origin = ""
        self._is_step_name_free = bool(setting.step) and setting.step != setting.label

    def finished(self, text: str) -> str:
        """Beside another's dice, even the actor's fields say whose they are."""
        actor = self.setting.actor
        return said_of(actor if self._rollers <= {actor, None} else None, text)

    def leftovers(self, *terms: Term) -> str:
        """The dice that no phrase has shown. Look-ups that none has shown get their lines."""
        rolls = []
        for term in (one for whole in terms if whole.chancy for one in whole.walk()):
            if term.row and term.chancy:
                self.phrase(term)
            elif typed.rolls(term.expr) and term.thrown:
                rolls.append(term)
        said = [self.phrase(term).text for term in rolls if term not in self.page.told]
        return f", rolling {self._some(said, ', ')}" if said else ""

    def _own_line(self, term: Term, line: Line, *, shown: bool) -> None:
        line = line._replace(text=self.finished(line.text), depth=self.setting.depth)
        draft = None if term.chancy else self.page.repeated.get(line)
        if draft is None:
            draft = self.page.repeated[line] = Draft(line, self.needs, shown=shown)
            self.page.drafts.append(draft)
        self.page.lines_of[term] = draft

    def inside(self, term: Term, level: int = ATOM) -> str:
        return self._fitted(term, self.phrase(term), level)

    def _fitted(self, term: Term, phrase: Phrase, level: int) -> str:
        if phrase.call:
            return self._by_name(phrase.call, phrase)
        if phrase.level == LOOSE:
            return phrase.aside or f"{briefly(amount(term))} ({phrase.text})"
        return phrase.text if phrase.level >= level else f"({phrase.text})"

    def _explained(self, term: Term) -> str:
        """A number first, and then where it comes from."""
        phrase = self.phrase(term)
        known = phrase.copy_of
        if known and (isinstance(known.expr, typed.ConstantRead | typed.Literal) or isinstance(known.source, Work)):
            return in_words(term.value)
        return phrase.text if phrase.level == ATOM else f"{in_words(amount(term))} ({phrase.text})"

    def phrase(self, term: Term) -> Phrase:
        expr = term.expr
        match expr:
            case typed.Literal():
                is_catalog = isinstance(expr.type, t.ListType) and isinstance(expr.type.item, t.Catalog)
                return Phrase(prose.literal(expr) if is_catalog else briefly(term.value), copy_of=term)
            case typed.Local():
                return self._local(term, expr)
            case typed.FieldRead() if term.call and self.page.verbose:
                return self._call(term)
            case typed.ConstantRead() | typed.FieldRead() | typed.Member():
                return self._named(term, self._name(term))
            case typed.Conditional() if expr.type is not t.BOOL:
                return self._choice(term)
            case typed.Roll():
                return self._roll(term, expr)
            case typed.Invoke() if expr.type is not t.BOOL:
                return self._call(term)
            case typed.Lookup():
                return self._lookup(term)
            case typed.Fold() if expr.type is not t.BOOL:
                return self._fold(term, expr)
            case typed.Operation():
                return self._operation(term, expr.operator)
            case typed.Conditional() | typed.Invoke() | typed.Fold():
                return Phrase(self.condition(term), LOOSE)
        assert_never(expr)

    def _name(self, term: Term) -> str:
        term = term.bare
        expr = term.expr
        if isinstance(expr, typed.ConstantRead):
            return expr.constant.notes.called(expr.constant.name)
        if isinstance(expr, typed.FieldRead):
            return owned_by(term.parts[0].value) + expr.field.label
        if isinstance(expr, typed.Member):
            if term.holder and term.holder.row:
                self.phrase(term.holder)
                if len(self.page.tables) == 1:
                    return expr.field.label
            holder = _holder_name(term.parts[0]) or self._name(term.parts[0])
            return expr.field.label if expr.field.label.startswith(holder) else f"{holder} {expr.field.label}"
        if term.operator is Op.ITEM:
            return f"{self._name(term.parts[0])} {in_words(term.parts[1].value)}"
        if term.operator is Op.POSITION and (name := self._name(term.parts[0])):
            self.phrase(term.parts[0])  # so that its line is shown
            return f"{ordinal(term.parts[1].value)} {name}"
        if not isinstance(expr, typed.Local):
            return ""
        if isinstance(term.source, Term) and (name := self._name(term.source)):
            return name
        return self.setting.inputs.get(expr.key) or spoken(
            term.code.text[expr.start : expr.end].replace(".", " ") or expr.key.partition("#")[0]
        )

    def _named(self, term: Term, name: str) -> Phrase:
        value = amount(term)
        if isinstance(value, CharacterId):
            return Phrase(in_words(value), copy_of=term)
        if isinstance(value, bool) and name:
            return Phrase(name if value else f"not {name}", copy_of=term)
        words = briefly(value)
        return Phrase(f"{name} {words}" if is_number(value) else f"{name} ({words})" if name else words, copy_of=term)

    def _local(self, term: Term, expr: typed.Local) -> Phrase:
        source = term.source
        if isinstance(source, Term):
            if source in self.page.told:
                return self._named(term, self._name(term))
            phrase = self.phrase(source)
            self.page.told.update([] if phrase.copy_of else [source])
            return phrase
        draft = self.page.lines_of.get(source) if source else None
        if draft is None:
            return self._named(term, self._name(term) if expr.key != "#item" else "")
        if draft.copy_of and amount(draft.copy_of) == amount(term):
            return self.phrase(draft.copy_of)
        self.needs.append(draft)
        if isinstance(term.value, list | Rolled) and len(term.value) > 1 and is_number(amount(term)):
            draft.line = draft.line._replace(value=outcome(sum(term.value)))
        if draft.line.label == self.setting.label and is_number(amount(term)):
            return Phrase(in_words(amount(term)), copy_of=term)
        return self._named(term, draft.line.label)

    def _choice(self, term: Term) -> Phrase:
        tests = []
        while isinstance(term.expr, typed.Conditional):
            tests.append(term.parts[0])
            term = term.parts[1]
        found = facts.reasons(tests, for_a_literal=isinstance(term.bare.expr, typed.Literal))
        if self.page.verbose:
            found = [fact for test in tests for fact in facts.deciding(test)]
        said = series([self.fact(fact, holds=True) for fact in found])
        chosen = self.phrase(term)
        if not said:
            return chosen
        only_flags = all(facts.interest(fact) is facts.Interest.FLAG and fact.value for fact in found)
        said = f"with {said}" if only_flags else f"as {said}"
        return Phrase(f"{chosen.text}, {said}", LOOSE, aside=f"{chosen.text} ({said})" if chosen.level == ATOM else "")

    def fact(self, term: Term, *, holds: bool) -> str:
        """One plain test, turned round if need be so that it `holds`, or does not."""
        as_written, expr = term.value == holds, term.expr
        if isinstance(expr, typed.Operation) and expr.operator in OPPOSITES:
            operator = expr.operator if as_written else OPPOSITES[expr.operator]
            left, right = term.parts
            is_plain_word = (
                left.value == right.value and isinstance(right.expr, typed.Literal) and not is_number(left.value)
            )
            left_words = self._side(left)
            if is_plain_word and expr.operator in (
                Op.EQUAL,
                Op.UNEQUAL,
            ):  # `wound is light`, not `wound (light) is light`
                left_words = left_words.removesuffix(f" ({briefly(left.value)})")
            compares_numbers = is_number(left.value) and not isinstance(right.expr, typed.Literal)
            sign = "equals" if operator == "==" and compares_numbers else _SIGNS.get(operator, operator)
            return f"{left_words} {sign} {self._side(right)}"
        if isinstance(expr, typed.Fold) or (term.call and term.call.reads):
            words = self._wording(term.call.reads) if term.call and term.call.reads else self._fold(term, expr).text
            return words if as_written else f"not ({words})"
        if isinstance(expr, typed.Literal):
            return "always" if holds else "never"
        if isinstance(term.source, Work) and (draft := self.page.lines_of.get(term.source)):
            if draft.copy_of:
                return self.fact(draft.copy_of, holds=holds)
            self.needs.append(draft)
        whose = term.parts[0].value if isinstance(expr, typed.FieldRead) else None
        name = expr.field.label if isinstance(expr, typed.FieldRead) else self._name(term)
        words = name if as_written else f"not {name}"
        return f"{in_words(whose)} {words}" if whose and whose != self.setting.actor else words

    def _side(self, term: Term) -> str:
        phrase = self.phrase(term)
        if phrase.call or phrase.level in (ATOM, LOOSE) or not is_number(term.value):
            return self._fitted(term, phrase, SUM)
        return f"{phrase.text} = {in_words(term.value)}" if term.rolled else f"{in_words(term.value)} ({phrase.text})"

    def condition(self, term: Term) -> str:
        """Words that are true just if the term is; or else the facts that it follows from."""
        found = facts.deciding(term)
        if not self.page.verbose:
            best = min(max(map(facts.interest, found)), facts.Interest.WORD)
            found = [fact for fact in found if facts.interest(fact) >= best]
        if len(found) > 1 and any(fact.value != term.value for fact in found):
            return "as " + series([self.fact(fact, holds=True) for fact in found])
        said = series([self.fact(fact, holds=term.value) for fact in found], "and" if term.value else "or")
        follows = len(found) == 1 and found[0] is not term and facts.interest(found[0]) is facts.Interest.FLAG
        return f"as {self.fact(found[0], holds=True)}" if follows else said

    def _call(self, term: Term) -> Phrase:
        assert term.call
        formula, body, reads = term.call
        if term in self.page.lines_of:
            return Phrase(self._by_name(term, Phrase("")), copy_of=term)
        phrase = Phrase(self._wording(reads), LOOSE) if reads else self.phrase(body)
        if reads:
            phrase = phrase._replace(text=phrase.text + self.leftovers(term))
        callee = term.parts[0].bare
        is_member = isinstance(callee.expr, typed.Member)
        if phrase.copy_of:
            if is_member or isinstance(phrase.copy_of.expr, typed.Literal) or callee.expr.type is t.CHARACTER:
                return self._named(term, self._call_name(term))
            is_named = formula.notes.label or body.bare.operator in (Op.ADD, Op.SUBTRACT)
            return phrase._replace(call=term) if is_named else phrase
        if phrase.level == ATOM and not phrase.call:
            holder = _holder_name(callee) if is_member and callee.holder and not callee.holder.row else ""
            return phrase._replace(text=f"{holder} {phrase.text}".strip())
        if phrase.aside and not formula.notes.label and not phrase.call:
            return phrase
        self.origin = self.origin or origin_of(formula.scalar.place)
        return Phrase(phrase.text, phrase.level, call=term)

    def _call_name(self, term: Term) -> str:
        assert term.call
        formula, callee = term.call.formula, term.parts[0].bare
        if isinstance(term.expr, typed.FieldRead):
            return self._name(term)
        if isinstance(callee.expr, typed.Literal):
            return owned_by(_owner(term)) + formula.notes.called(formula.name)
        return self._name(callee) or "formula"

    def _by_name(self, call: Term, working: Phrase) -> str:
        assert call.call
        name, value = self._call_name(call), briefly(amount(call))
        if call not in self.page.lines_of:
            text = said_of(_owner(call), working.text) if name.startswith("\ue000") else working.text
            if working.text.startswith(f"{value}, "):
                text = text.removeprefix(f"{value}, ")
            if working.copy_of and name.rpartition("\ue001")[2] in text:
                return f"{name} {value}"
            if not call.rolled and len(said_of(self.setting.actor, text)) <= _LONGEST_ASIDE and "(" not in text:
                return f"{name} {value} ({text})"
            formula, label = call.call.formula, OWNER.sub("", name)
            is_anonymous = isinstance(call.parts[0].expr, typed.Literal) and not formula.notes.label
            if call.rolled and is_anonymous and self._is_step_name_free:
                label, self._is_step_name_free = self.setting.step, False
            line = Line("formula", label, working.text, outcome(amount(call)), origin=origin_of(formula.scalar.place))
            self._own_line(call, line, shown=call.rolled)
            self._rollers = set()
        self.needs.append(draft := self.page.lines_of[call])
        return f"{name if name.endswith(draft.line.label) and not call.rolled else draft.line.label} {value}"

    def whole_line(self, term: Term) -> Phrase:
        """A call that is all of a formula is worked out in place, after the name of its entry."""
        phrase = self.phrase(term)
        if phrase.call and isinstance(callee := phrase.call.parts[0].bare, Term):
            is_entry = isinstance(callee.expr, typed.Member) and callee.holder and not callee.holder.row
            return phrase._replace(text=f"{_holder_name(callee)}: {phrase.text}") if is_entry else phrase
        return phrase

    def _wording(self, template: Term) -> str:
        return "".join(
            self.inside(part, SUM) if is_number(part.value) else briefly(part.value) for part in template.parts
        )

    def worded(self, template: Term) -> Phrase:
        return Phrase(self._wording(template), LOOSE)

    def _lookup(self, term: Term) -> Phrase:
        assert term.row
        table, roll, *heading = term.parts
        if term not in self.page.lines_of:
            asked, where = self.phrase(roll), spoken(term.row.name) if term.row.member else term.row.name
            above = [
                next((one for one in reversed(self.page.drafts[-_LINES_BACK:]) if one.shown), None),
                *self.page.drafts[-1:],
            ]
            source = roll.bare.source
            if (term.row.member and not roll.rolled) or (
                asked.copy_of and isinstance(source, Work) and self.page.lines_of.get(source) in above
            ):
                number = ""
            elif asked.level == ATOM and len(roll.bare.thrown) < 2:
                number = asked.text
            else:
                number = self._fitted(roll, asked, SUM) if asked.call or asked.aside else f"{asked.text} = {roll.value}"
            where = number if number and where == str(roll.value) else f"{number}, in {where}".removeprefix(", in ")
            where += "".join(f", under {self._explained(one)}" for one in heading)
            self.page.tables.add(table.value.name)
            cell = describe_cell(term.value, None if self.page.verbose else term.columns)
            line = Line("table", table.value.title, f"{where}: {cell}", origin=origin_of(term.row.key.place))
            self._own_line(term, line, shown=term.chancy or term is self.whole or bool(line.origin))
        self.needs.append(self.page.lines_of[term])
        return Phrase(table.value.title, copy_of=term)
