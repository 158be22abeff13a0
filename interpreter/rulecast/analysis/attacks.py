"""The lines of a character's card. The engine plays each attack a few times, and the usual run gives the line."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from rulecast.base.figures import decimal, percent
from rulecast.base.problems import Refused, RulesError
from rulecast.engine.action_odds import exact_odds
from rulecast.engine.lower.builder import Watch
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.engine.runtime.sources import seeded
from rulecast.engine.scene.builder import SceneBuilder
from rulecast.engine.scene.given import from_values, scalar
from rulecast.engine.task import Task
from rulecast.language.model import typed, types as t
from rulecast.language.model.printers import in_words
from rulecast.language.model.program import ActionRule, Field, Program
from rulecast.language.model.typed import Code
from rulecast.language.model.values import NO_NOTES, Value
from rulecast.phrasing.inlining import may_roll
from rulecast.phrasing.phrase import Marked, Phrase, joined, phrase
from rulecast.phrasing.vocabulary import title_of
from rulecast.words.card_sums import NoSum, Sums, dice_in_words
from rulecast.words.fields import label
from rulecast.words.history import ActionRun, Term, history, works_in
from rulecast.words.notes import from_house_rule

_RUNS, _MOST_TRIES, _MOST_EVENTS = 7, 150, 5_000
_MOST_WAYS = 16
_EFFORT = 0.05
_CELL, _VARIES = "#card", "varies"


class AttackLine(NamedTuple):
    action: ActionRule
    title: str
    cells: dict[str, Phrase]  # by heading; none if it cannot be worked out
    hinges: Sequence[str] = ()  # what it leaves out of account on another's sheet
    read: Collection[tuple[Value, Field]] = ()  # the values of entries that it came to
    obstacle: str = ""  # why the character cannot make it as things stand


def is_an_attack(action: ActionRule) -> bool:
    people = [one for one in action.inputs.values() if t.innermost(one.type) is t.CHARACTER and one.key != "allies"]
    is_anyones = len(people) > 1 and people[0].type is t.CHARACTER
    return bool(action.card and people) or (is_anyones and (bool(action.main_result) or rolls_dice(action)))


def rolls_dice(action: ActionRule) -> bool:
    return any(map(may_roll, action.steps + action.end))


def _options(field: Field, sheet: dict[Field, Value]) -> Sequence[Value]:
    """What the sheet lists of that kind. Without such a list, all that there is; or none, and what the sheet holds."""
    kind = t.required(field.type)
    assert isinstance(kind, t.Choice | t.Catalog)
    lists = [held for own, held in sheet.items() if isinstance(own.type, t.ListType) and own.type.item is kind]
    if lists and isinstance(kind, t.Catalog):
        return list(dict.fromkeys(one for held in lists for one in held)) or [None] * (kind is not field.type)
    if kind is field.type:
        return list(kind.members.values())
    return list(dict.fromkeys([None, *(held for own, held in sheet.items() if t.required(own.type) is kind)]))


def _choices(action: ActionRule) -> list[Field]:
    return [one for one in action.inputs.values() if isinstance(t.required(one.type), t.Choice | t.Catalog)]


def has_options(action: ActionRule, sheet: dict[Field, Value]) -> bool:
    """Someone with no spells has no way to cast one."""
    return all(_options(one, sheet) for one in _choices(action))


def attack_lines(program: Program, name: str, sheet: dict[Field, Value], action: ActionRule) -> Iterator[AttackLine]:
    """One for each way in which the character can make it."""
    people = [one.name for one in action.inputs.values() if one.type is t.CHARACTER]
    choices = _choices(action)
    ways = product(*(_options(one, sheet) for one in reversed(choices)))
    for way in (way[::-1] for way in islice(ways, _MOST_WAYS)):
        chosen = {field: value for field, value in zip(choices, way, strict=True) if value is not None}
        is_extra = [one for one in chosen if one.type is not t.required(one.type) and None in _options(one, sheet)]
        said = [f"{one.label} " * (one in is_extra) + in_words(value) for one, value in chosen.items()]
        title = title_of(action) + (f": {', '.join(said)}" if said else "")
        values = {people[0]: name} | {one.name: getattr(value, "name", value) for one, value in chosen.items()}
        try:
            task = Task(SceneBuilder(program, None).for_action(action, from_values(values), action.place), action)
            yield _worked_out(task, title, {one.key for one in chosen if one not in is_extra})
        except RulesError as error:
            yield AttackLine(action, title, {}, obstacle=error.problems[0].message)
    if next(ways, None):
        yield AttackLine(action, title_of(action), {}, obstacle=f"only the first {_MOST_WAYS} ways are here")


def _worked_out(task: Task, title: str, chosen: set[str]) -> AttackLine:
    """An attack that waits only for a blade in hand, say, still has its line."""
    try:
        return _line(task, title)
    except Refused as refusal:
        steps = (
            step
            for step in task.action.steps
            if not isinstance(step, typed.Require)
            or any(isinstance(one, typed.Local) and one.key in chosen for one in typed.walk(step.test.root))
        )
        with suppress(RulesError):
            unchecked = Task(task.scene, replace(task.action, steps=tuple(steps)))
            return _line(unchecked, title)._replace(obstacle=refusal.problems[0].message)
        raise


def _line(task: Task, title: str) -> AttackLine:
    action, scene = task.action, task.scene
    main = action.results[action.main_result] if action.main_result else None
    columns = dict(action.card)
    if not columns and main and main.type is not t.BOOL:
        columns = {label(main): Code(scalar(main.name), typed.Local(0, 0, main.type, main.key))}
    lets = (
        typed.Let(None, NO_NOTES, action.place, typed.Wording(), _CELL + key, key, one) for key, one in columns.items()
    )
    first, *others = _usual_runs(Task(scene, replace(action, steps=(*action.steps, *action.end, *lets), end=())), main)
    runs = [history(first.events)]
    runs += [history(one.events) for one in others] if not action.card or _may_vary(runs[0]) else []
    who = next(scene.inputs[one.key] for one in action.inputs.values() if one.type is t.CHARACTER)
    sums = {run: Sums(scene, who, list(works_in(run, inner_actions=True))) for run in runs}
    terms = {
        key: [(sums[run], run.sources[_CELL + key].term) for run in runs if _CELL + key in run.sources]
        for key in columns
    }
    cells = {key: _commonest(some) for key, some in terms.items()}
    hinges = [str(name) for some in terms.values() for one, term in some[:1] for name in one.hinges(term)]
    if action.card:
        cells = {key: words + Marked(from_house_rule(columns[key].scalar.place)) for key, words in cells.items()}
    else:
        cells = {**_dice_and_test(list(sums.values())), **cells, "Odds": phrase(_odds(task))}
        cells = {key: words for key, words in cells.items() if str(words) not in (_VARIES, key.lower())}
    parts = (term for work in sums[runs[0]].works for term in work.term.walk())
    read = [(one.parts[0].value, one.expr.field) for one in parts if isinstance(one.expr, typed.Member)]
    return AttackLine(action, title, cells, hinges, read)


def _dice_and_test(runs: list[Sums]) -> dict[str, Phrase]:
    parts = ([term for work in one.works for term in work.term.walk()] for one in runs)
    dice = [
        joined((dice_in_words(one) for one in some if isinstance(one.expr, typed.DiceRoll)), "; ") for some in parts
    ]
    test = _commonest([(one, one.test) for one in runs if one.test])
    stops = (work.term is one.test and isinstance(work.step, typed.StopIf) for one in runs for work in one.works)
    if any(stops) and str(test) != _VARIES:
        test = phrase("stop if ", test)
    return {"Dice": _most_often(dice)[0] or phrase("usually none"), "Test": test}


def _usual_runs(task: Task, main: Field | None) -> list[Evaluator]:
    """Some in which it came to something, if there are any."""
    runs: dict[tuple[bool, bool], list[Evaluator]] = {(True, True): [], (True, False): [], (False, False): []}
    routine, work = task.lower(Watch.TRACE, (), results=True), 0
    for seed in range(_MOST_TRIES):
        try:
            results = dict(zip(task.action.results, (run := Evaluator(seeded(seed))).play(routine), strict=True))
        except Refused:
            if run.rolled and (seed < _RUNS or any(runs.values())):
                continue
            raise
        is_finished = any(about is task.action.steps[-1] for _, _, about, _ in reversed(run.events))
        runs[is_finished, is_finished and not (main and results[main.name] == main.default)].append(run)
        work += len(run.events)
        if len(runs[True, True]) == _RUNS or not run.rolled or (is_finished and work > _MOST_EVENTS):
            break
    return next(filter(None, runs.values()))[:_RUNS]


def _may_vary(run: ActionRun) -> bool:
    """Whether another run could give another line: it reads what the dice decide, or a result."""
    terms = (term for key, work in run.sources.items() if key.startswith(_CELL) for term in work.term.walk())
    results = {field.key for field in run.action.results.values()}
    names = (term for term in terms if isinstance(term.expr, typed.Local | typed.FieldRead))
    return any(one.chancy or (isinstance(one.expr, typed.Local) and one.expr.key in results) for one in names)


def _most_often(phrases: list[Phrase]) -> list[Phrase]:
    found: dict[str, list[Phrase]] = {}
    for words in phrases:
        found.setdefault(str(words), []).append(words)
    return max(found.values(), key=len, default=[phrase("–")])


def _commonest(terms: list[tuple[Sums, Term]]) -> Phrase:
    phrases = []
    for sums, term in terms:
        with suppress(NoSum):
            phrases.append(sums.words(term) + Marked(sums.house_rules(term)))
    usual = _most_often(phrases)
    return usual[0] if phrases and 2 * len(usual) > len(terms) else phrase(_VARIES)


def _odds(task: Task) -> str:
    figures = []
    with suppress(RulesError):  # they may be out of reach
        for name, chances in exact_odds(task, effort=_EFFORT).items():
            field = task.action.results[name]
            if field.type is t.BOOL and len(chances) > 1 and not field.notes.hidden:
                figures.append(f"{field.label} {percent(chances[True], 0)}")
            elif name == task.action.main_result and chances.mean is not None:
                figures.append(f"{field.label} {decimal(round(chances.mean, 2))} on average")
    return ", ".join(figures)
