"""A part of the book that can stand alone."""

from collections.abc import Callable, Iterable, Sequence

from rulecast.base.names import closest, fold, listed, shortened, suggest
from rulecast.base.problems import argument_place
from rulecast.language.model.program import Constant, Formula, Program
from rulecast.render.book.parts import Chapter, Part, Step, Topic, anchor, links_in, texts_in

Sections = dict[str, tuple[tuple[str, str], Iterable[Topic]]]  # by name: the kind and name of its chapter, and itself
_OTHER_NAMES = {"actions": "procedures", "sheet": "characters", "formulas": "terms"}


def chosen_sections(sections: Sections, only: Sequence[str]) -> dict[tuple[str, str], list[Topic]]:
    spellings = {fold(name): part for name, part in sections.items()}
    spellings |= {other: sections[name] for other, name in _OTHER_NAMES.items()}
    chosen: dict[tuple[str, str], list[Topic]] = {}
    for name in only:
        if fold(name) not in spellings:
            hint = suggest(name, sections) if closest(name, sections) else f"choose from {listed(sections, 60)}"
            message = f"this book has no section or character `{shortened(name)}`"
            raise argument_place(name).error("unknown-name", message, hint)
        key, topics = spellings[fold(name)]
        chosen.setdefault(key, []).extend(topics)
    return chosen


def terms_used(chapters: list[Chapter], program: Program, told: Callable[[Formula | Constant], Step]) -> Chapter:
    terms: list[Formula | Constant] = [*program.formulas.values(), *program.constants.values()]
    lacking, used = {anchor("term", one.name): one for one in terms}, list[Step]()
    for text in texts_in(chapters):
        lacking.pop(text.id, None)
    waiting = [target for text in texts_in(chapters) for target in links_in(text.words)]
    for target in waiting:
        if term := lacking.pop(target, None):
            used.append(told(term))
            waiting += [one for line in used[-1].rule for one in links_in(line)]
    return Chapter("Terms used here", "terms-used", [Topic(None, [Part("terms", used)])] if used else [])
