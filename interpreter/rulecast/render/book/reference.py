"""What a player looks up: the sheet, an action's choices, catalogs, dice and tables."""

from collections.abc import Iterable, Iterator

from rulecast.base.figures import percent
from rulecast.base.names import fold, spoken, titled
from rulecast.engine.rolls import row_chances
from rulecast.language.model import typed, types as t
from rulecast.language.model.printers import face_in_words, in_words
from rulecast.language.model.program import ActionRule, Field, FormulaRule, Program, Row, SymbolDie, Table
from rulecast.language.model.typed import Code
from rulecast.language.model.uses import codes_in
from rulecast.language.model.values import MISSING, Entry, Map, Marks, Record
from rulecast.phrasing.formulas import rounds
from rulecast.phrasing.phrase import Anchor, Phrase, Reference, listing, phrase, say
from rulecast.phrasing.vocabulary import ROUNDED, title_of, value_in_words
from rulecast.render.book.parts import Block, BookTable, Passages, Section, grids, heading, marked, references_to
from rulecast.render.book.procedures import RuleWriter, is_plain, looked_up_by
from rulecast.words.fields import kind_of, label
from rulecast.words.notes import filled_in, from_house_rule, held_value, house_rules_in
from rulecast.words.terms import term_outline

_LONGEST_CELL = 45
_NOTHING = phrase("–")
_WHOSE = "In a formula here, a value from the sheet is that of the character who uses it."


def _start(writer: RuleWriter, field: Field) -> Phrase:
    if field.derived and (term := term_outline(writer.program, field)).words and not (is_plain(term) or writer.exact):
        return marked("worked out", term.marks)
    if formula := field.start if field.can_be_given else field.derived:
        form = "yes while {}" if field.type is t.BOOL else "always {}"
        words = say("{}" if field.start else form, writer.formula(formula))
        written = writer.program.tree.mapping("sheet").mapping(field.key)
        return marked(words, house_rules_in(written.get("start" if field.start else "is")))
    return marked("" if field.default is MISSING else value_in_words(field.default), field.default_marks)


def fields(writer: RuleWriter, head: tuple[str, str], some: Iterable[Field]) -> list[BookTable]:
    rows = []
    for one in filter(writer.outliner.shows, some):
        anchor = phrase(Anchor(one)) if one.derived else phrase()
        name = marked(anchor + label(one), one.notes.marks, from_house_rule(one.place))
        holds = Reference(kind_of(one), kind) if isinstance(kind := t.innermost(one.type), t.Catalog) else kind_of(one)
        meaning = term_outline(writer.program, one).words if one.derived else filled_in(writer.program, one.notes.about)
        rows.append([name, marked(holds, one.bound_marks), _start(writer, one), meaning])
    return grids([head[0], "Is", head[1], "Meaning"], rows)


def procedure(writer: RuleWriter, action: ActionRule) -> Section:
    title = heading(title_of(action), action, action.notes.marks, from_house_rule(action.place))
    choices = (
        one for one in action.inputs.values() if not (one.type is t.CHARACTER or one.is_party or writer.is_for_a_card)
    )
    blocks: list[Block] = [*writer.about(action.notes), *fields(writer, ("Choose", "Usually"), choices)]
    steps, results = writer.steps(action), filter(writer.outliner.shows, action.results.values())
    is_worded = all(step.notes.about for step in action.steps)
    starts = [
        say("{} {}", one.label, _start(writer, one))
        for one in results
        if one.default is not MISSING and ((one.default and not is_worded) or _is_changed(one, action))
    ]
    blocks += [say("Unless a step says otherwise: {}.", listing(starts))] if starts else []
    return Section(title + references_to(looked_up_by(action)), [*blocks, Passages("steps", steps)])


def _is_changed(result: Field, action: ActionRule) -> bool:
    return any(mark.kind == "assumed" or mark.file != action.place.source.name for mark in result.default_marks)


def figures_of(program: Program, holder: Map, above: str = "", skip: Marks = ()) -> Iterator[tuple[str, Phrase]]:
    """Of an entry, each value with its heading."""
    for key, value in holder.values.items():
        field = holder.type.fields[key] if isinstance(holder, Record) else None
        name = f"{above} {field.label if field else spoken(in_words(key))}".strip()
        if isinstance(value, Map) and not isinstance(value, Entry):
            yield from figures_of(program, value, name if isinstance(value, Record) else above, skip)
        elif value is not None and value != ():
            marks = (one for one in holder.marks.get(key, ()) if one not in skip)
            yield name, marked(held_value(program, value, field), marks)


def with_only(entry: Entry, some: Iterable[Field]) -> Record:
    return Record({field.name: entry.values[field.name] for field in some}, dict(entry.marks), type=entry.type)


def _formulas_in(records: Iterable[Map]) -> Iterator[FormulaRule]:
    for value in (value for record in records for value in record.values.values()):
        if isinstance(value, Map) and not isinstance(value, Entry):
            yield from _formulas_in([value])
        elif isinstance(value, FormulaRule):
            yield value


def _legend(program: Program, records: Iterable[Map], columns: Iterable[Field]) -> list[Phrase]:
    formulas = list(_formulas_in(records))
    reads_a_sheet = any(isinstance(part, typed.FieldRead) for one in formulas for part in typed.walk(one.body.root))
    lines = [phrase(_WHOSE)] if reads_a_sheet else []
    if any(map(rounds, formulas)):
        lines.append(phrase(f"Each formula here is worked out on its own, and {ROUNDED[program.rounding]}."))
    told = (one for one in columns if one.notes.about or one.notes.assumed)
    return lines + [
        marked(say("{}: {}", label(one), filled_in(program, one.notes.about)), one.notes.marks) for one in told
    ]


def catalog(writer: RuleWriter, one: t.Catalog) -> Section:
    program, entries = writer.program, one.members.values()
    shown = list(filter(writer.outliner.shows, one.fields.values()))
    figures = {entry: dict(figures_of(program, with_only(entry, shown), skip=entry.notes.marks)) for entry in entries}
    # What runs to a sentence goes under the table.
    long = {name for some in figures.values() for name, words in some.items() if len(str(words)) > _LONGEST_CELL}
    names = list(dict.fromkeys(name for some in figures.values() for name in some if name not in long))
    rows, legend = [], []
    for entry, some in figures.items():
        title, place = titled(entry.name), entry.key.place
        rows.append(
            [marked(title, entry.notes.marks, from_house_rule(place)), *(some.get(name, _NOTHING) for name in names)]
        )
        legend += [say("{}: {}", title, filled_in(program, entry.notes.about))] if entry.notes.about else []
        legend += [say("{}, {}: {}", title, name, words) for name, words in some.items() if name in long]
    in_use = (field for field in shown if any(entry.values[field.name] not in (None, ()) for entry in entries))
    table = grids(["Name", *map(titled, names)], rows, legend + _legend(program, entries, in_use))
    return Section(heading(titled(one.name), one, one.notes.marks), [*writer.about(one.notes), *table])


def die(writer: RuleWriter, one: SymbolDie) -> Section:
    rows = [
        [phrase(str(at)), phrase(face_in_words(face).replace("+", ", "))] for at, face in enumerate(one.die.symbols, 1)
    ]
    is_first = one is next(iter(writer.program.dice.values()))
    title = phrase(Anchor(writer.program.die_type) if is_first else "", f"The {spoken(one.die.name)} die")
    title = marked(title, one.notes.marks, from_house_rule(one.place))
    return Section(title, [*writer.about(one.notes), *grids([f"d{len(rows)}", "Shows"], rows)])


def _axes(program: Program, one: Table) -> tuple[str, str]:
    """What the numbers down the side and along the top are, going by a rule that looks one up."""

    def name(code: Code, expr: typed.Expr | None) -> str:
        expr = expr and typed.unconverted(expr)
        is_a_name = expr and isinstance(expr, typed.Local | typed.FieldRead | typed.Member)
        return spoken(code.text[expr.start : expr.end].rpartition(".")[2]) if expr and is_a_name else ""

    rules: list[ActionRule | FormulaRule] = [*program.actions.values(), *program.formulas.values()]
    for code in (code for rule in rules for code in codes_in(rule)) if one.across else ():
        for part in typed.walk(code.root):
            if isinstance(part, typed.Lookup) and isinstance(part.table, typed.Literal) and part.table.value is one:
                return name(code, part.roll) or "number", name(code, part.heading) or "across"
    return "number", "across"


def _row(program: Program, one: Table, row: Row) -> list[Phrase]:
    """A house rule that changes only some of its cells marks those, and not the row."""
    rows, key = program.tree.mapping("tables").mapping(fold(one.name)).mapping("rows"), fold(row.key.text)
    written = (
        enumerate(rows.items(key)) if one.across else ((fold(name.text), node) for name, node in rows.mapping(key))
    )
    changed = {at: from_house_rule(node.place) for at, node in written}
    is_in_part = not all(changed.values())
    cells = [
        marked(
            _NOTHING if value is False or value is None else held_value(program, value),
            (mark for mark in cell.marks.get(name, ()) if mark not in row.marks),
            changed.get(at if one.across else fold(name), ()) if is_in_part else (),
        )
        for at, cell in enumerate(row.cells)
        for name, value in cell.values.items()
    ]
    spans = titled(row.member) or row.name.replace("-", "–" if row.spans[0].low >= 0 else "−")
    marks = (mark for mark in row.marks if mark not in one.notes.marks and not (is_in_part and mark.kind != "assumed"))
    return [marked(spans, marks), *cells]


def table(writer: RuleWriter, one: Table) -> Section:
    program, columns = writer.program, one.columns.fields.values()
    chances, (down, across) = {} if writer.is_for_a_card else row_chances(program, one), _axes(program, one)
    head = list(map(label, columns))
    if one.across:
        tops = [titled(f"{across} {top}" if isinstance(one.across, tuple) else top) for top in one.headings]
        head = [f"{top}: {column.label}" for top in tops for column in columns] if len(columns) > 1 else tops
    rows = [[*_row(program, one, row), phrase(percent(chances[id(row)], 1) if chances else "")] for row in one.rows]
    roll = str(writer.formula(one.roll)) if one.roll else titled(one.by.name if one.by else down)
    legend = _legend(program, (cell for row in one.rows for cell in row.cells), columns)
    legend += [phrase(f"Chance: of that row on a plain {roll}, with no modifier.")] if chances else []
    title = heading(one.title, one, one.notes.marks, from_house_rule(one.place))
    return Section(title, [*writer.about(one.notes), *grids([roll, *head, "Chance"], rows, legend)])
