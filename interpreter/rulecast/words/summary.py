"""How an action came out: its results, what it changed, and the whole of it in brief."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from rulecast.base.english import is_adjectival
from rulecast.engine.runtime.evaluator import Evaluator
from rulecast.language.model import types as t
from rulecast.language.model.printers import as_data, in_words, nested
from rulecast.language.model.program import Field, Program
from rulecast.language.model.typed import Do
from rulecast.language.model.values import Change, CharacterId, Entry, Map, Value, Word, equal
from rulecast.language.semantics.operators import without
from rulecast.words.history import ActionRun, StepRun, history, works_in
from rulecast.words.lines import Trace, is_number, named
from rulecast.words.trace import Narrator

_LONGEST_LISTS = 8  # items; past it, only what differs is told
_LONGEST_ROW_NAME = 30


def _deck_change(name: str, old: tuple[Value, ...], new: tuple[Value, ...]) -> str:
    moved = ((without(old, *new), "out of"), (without(new, *old), "into"))
    parts = [f"card{'s' if cards[1:] else ''} {nested(cards)} {way} {name}" for cards, way in moved if cards]
    return f"{' and '.join(parts)} ({len(new) or 'none'} left)"


def _effects_change(program: Program, old: tuple[Value, ...], new: tuple[Value, ...]) -> str:
    def label(name: str) -> str:
        return program.effects[name].label if name in program.effects else in_words(name)

    ended = (f"no longer {one}" if is_adjectival(one) else f"{one} ends" for one in map(label, without(old, *new)))
    return ", ".join([*map(label, without(new, *old)), *ended])


def _change(name: str, old: Value, new: Value) -> str:
    if isinstance(new, bool):
        return name if new else f"no longer {name}"
    if old is None:
        return named(name, new)
    if type(old) is tuple and type(new) is tuple and len(old) + len(new) > _LONGEST_LISTS:
        gone, come = without(old, *new), without(new, *old)
        parts = [f"{word} {nested(items)}" for word, items in (("loses", gone), ("gains", come)) if items]
        return f"{name} {' and '.join(parts) or 'in a new order'}"
    if isinstance(old, Map) and isinstance(new, Map) and not isinstance(new, Entry):
        keys = [key for key in {**old.values, **new.values} if not equal(old.values.get(key), new.values.get(key))]
        parts = [_change(in_words(key), old.values.get(key), new.values.get(key)) for key in keys]
        return f"{name} ({', '.join(parts)})"
    return f"{name}{'' if is_number(old) and not name.isdigit() else ':'} {nested(old)} -> {nested(new)}"


def change_lines(
    program: Program, changes: Iterable[Change], *news: Iterable[CharacterId], verbose: bool = False
) -> tuple[str, ...]:
    """`news` is who is now out, down, and up again."""
    parts: dict[CharacterId, list[str]] = {}
    for who, name, old, new in changes:
        field = program.fields_of(who)[name]
        if field.lists_effects:
            parts.setdefault(who, []).append(_effects_change(program, old, new))
        elif verbose or not field.notes.hidden:
            told = _deck_change if isinstance(field.type, t.DeckType) else _change
            parts.setdefault(who, []).append(told(field.label, old, new))
    for people, word in zip(news, ("out", "down", "up again"), strict=False):
        for who in (one for one in people if word not in parts.get(one, ())):
            parts.setdefault(who, []).append(word)
    return tuple(f"{in_words(who)}: {', '.join(said)}" for who, said in parts.items())


def changes_as_data(changes: Iterable[Change], roles: Mapping[CharacterId, str]) -> dict[str, tuple[Any, Any]]:
    return {f"{roles.get(who, who)}.{name}": (as_data(old), as_data(new)) for who, name, old, new in changes}


def _results(run: ActionRun, narrator: Narrator, skipped: Collection[str] = ()) -> list[str]:
    """Flags come first. What stayed at its default goes unsaid, but for the first flag and a 0 that was worked out."""
    fields = [field for field in run.action.results.values() if field.name not in skipped]
    if narrator.page.verbose:
        return [named(field.label, run.results[field.name]) for field in fields]
    flags = [field for field in fields if isinstance(run.results[field.name], bool)]

    def is_news(field: Field) -> bool:
        value = run.results[field.name]
        if field.notes.hidden or value is None:
            return False
        if value is False:
            return field.default is True or (field is flags[0] and field.default is False)
        is_news = isinstance(value, Word) or bool(value != field.default)
        return is_news or (is_number(value) and narrator.is_shown(run.sources.get(field.key)))

    news = list(filter(is_news, dict.fromkeys([*flags, *fields])))
    news = news or [field for field in fields if is_number(run.results[field.name]) and not field.notes.hidden][:1]
    return [named(field.label, run.results[field.name]) for field in news]


def _inner_actions(items: Sequence[object]) -> Iterator[ActionRun]:
    """Those that a player would take for actions of their own."""
    for item in items:
        if isinstance(item, StepRun) and (item.rolled or not item.step.notes.hidden):
            yield from _inner_actions(item.items)
        elif isinstance(item, ActionRun):
            yield from [item] if item.stands_alone and not item.action.notes.hidden else _inner_actions(item.items)


def _answers(run: ActionRun, actor: Sequence[CharacterId]) -> Iterator[ActionRun]:
    """What others do back to the actor in the course of it."""
    for one in _inner_actions(run.items):
        is_answer = one.characters[:1] != actor and any(who in actor for who in one.characters[1:])
        yield from [one] if is_answer else _answers(one, actor)


def _row_name(run: ActionRun) -> str:
    """What a table calls the one row that the dice gave, if it has a short name that is not a result too."""
    terms = (term for work in works_in(run, inner_actions=False) for term in work.term.walk())
    names = [next(iter(one.value.values.values())) for one in terms if one.row and one.chancy]
    is_named = len(names) == 1 and type(names[0]) is str and len(names[0]) <= _LONGEST_ROW_NAME
    return names[0] if is_named and names[0] not in run.results.values() else ""


def _in_brief(run: ActionRun, narrator: Narrator, changes: Sequence[Change]) -> list[tuple[str, str]]:
    """The title and the outcome of an action; or, if it only runs others, of each of those."""
    others = list(_inner_actions(run.items))
    inner = [part for one in others for part in _in_brief(one, narrator, changes)]
    rolls_itself = any(work.term.rolled for work in works_in(run, inner_actions=False) if type(work.step) is not Do)
    has_own_outcome = run.action.names_main_result or (run.action.results and rolls_itself)
    if run.action.is_upkeep or (inner and not has_own_outcome):
        # One that only leads to more deeds of the same character adds nothing to them. Any other is their cause.
        only_leads = run.action.notes.hidden or (not rolls_itself and others[0].characters[:1] == run.characters[:1])
        return inner if only_leads else [(run.heading, ""), *inner]
    # What the changes tell is not said twice.
    new_words, fields = [new for *_, new in changes if isinstance(new, Word)], {name for _, name, _, _ in changes}
    results, changing = run.results.items(), narrator.page.changing
    told = [name for name, value in results if name in fields or value in new_words or (value and name in changing)]
    said = _results(run, narrator, told) or [in_words(one) for one in run.chosen if one not in new_words]
    if words := run.last_words.rstrip(".") or _row_name(run):
        # They say more than a 0 would, and last words more than a flag.
        told += [name for name, value in results if not value or (value is True and run.last_words)]
        starts_with_a_name = any(words.startswith(in_words(who)) for who in run.characters)
        said = [words if starts_with_a_name else words[:1].lower() + words[1:], *_results(run, narrator, told)]
    answers = (part for one in _answers(run, run.characters[:1]) for part in _in_brief(one, narrator, changes))
    return [(run.heading, ", ".join(said)), *answers]


def explain(
    program: Program,
    evaluator: Evaluator,
    changes: Sequence[Change],
    *news: Sequence[CharacterId],
    verbose: bool = False,
) -> Trace:
    run, narrator = history(evaluator.events), Narrator(program, verbose=verbose)
    trace = Trace(narrator.tell(run, evaluator.marks))
    trace.results = ", ".join(_results(run, narrator))
    told = [line for line in trace if not line.detail and line.kind != "house rule"]
    only_effects = not any(news) and all(program.fields_of(who)[name].lists_effects for who, name, *_ in changes)
    if run.action.is_upkeep and only_effects and {line.kind for line in told} == {"say"}:
        trace.brief = " ".join(line.text for line in told)  # in the effects' own words, and just once
        return trace
    trace.changes = change_lines(program, changes, *news, verbose=verbose)
    sentences: list[str] = []
    previous = None
    for title, said in _in_brief(run, narrator, changes):
        if title == previous and said:
            sentences[-1] += f"; {said}"
        else:
            sentences.append(f"{title}: {said}" if said else title)
        previous = title
    trace.brief = " ".join(f"{one}." if one[-1:] not in "!?" else one for one in (*sentences, *trace.changes))
    return trace
