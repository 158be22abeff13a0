"""The `groups` section: lists of characters, written as sides are."""

from graphlib import CycleError, TopologicalSorter

from rulecast.base import limits
from rulecast.base.names import Names, fold, shortened, suggest
from rulecast.base.problems import Problems
from rulecast.language.check.notes import declared_name
from rulecast.language.model.program import CharacterGroup, Program
from rulecast.source.commas import counted, items_in
from rulecast.source.nodes import Broken, Node, Scalar


def _parts(node: Node) -> list[Scalar]:
    return [item for item in items_in(node) if isinstance(item, Scalar)]


def _count_and_name(part: Scalar, known: set[str]) -> tuple[int, Scalar]:
    """`2xboss:wolf` is two of `wolf`."""
    if fold(part.text) in known:
        return 1, part
    count, one = counted(part)
    name, colon, base = one.text.partition(":")
    is_copy = colon and fold(one.text) not in known
    return count, Scalar.at(one.place_of(len(name) + 1, len(one.text)), base) if is_copy else one


def read_groups(program: Program, problems: Problems) -> Names[CharacterGroup]:
    written = program.tree.mapping("groups")
    spelled = [*program.characters, *(key.text for key, _ in written)]
    known, groups, inside = set(map(fold, spelled)), {}, dict[str, list[str]]()
    # A house rule that removes a character takes it out of its groups too.
    removed = {fold(path) for source in (program.source, *program.source.extends) for path in source.removes}
    for key, node in written:
        name, members = declared_name(key, problems, member=True), []
        if program.characters.find(name):
            message = f"`{name}` is already a character"
            problems.error(key.place, "duplicate", message, "give the group another name")
        for part in _parts(node):
            count, one = _count_and_name(part, known)
            if fold(one.text) in known and count:
                members.append(part)
                inside.setdefault(fold(name), []).append(fold(one.text))
            elif not count:
                problems.error(part.place, "bad-value", f"`{part.text}` is nobody", "give 1 or more, or remove it")
            elif fold(f"characters.{one.text}") not in removed and not program.incomplete:
                message = f"there is no character or group `{shortened(one.text)}`"
                problems.error(one.place, "unknown-name", message, suggest(one.text, spelled))
        if not members and not isinstance(node, Broken) and not (_parts(node) and problems.errors):
            problems.error(
                key.place, "missing", f"the group `{name}` has nobody in it", "list characters, or remove it"
            )
        groups[name] = CharacterGroup(name, tuple(members), key.place)
    _check_nesting(Names(groups), inside, problems)
    return Names(groups)


def _check_nesting(groups: Names[CharacterGroup], inside: dict[str, list[str]], problems: Problems) -> None:
    by_fold, depths = {fold(name): group for name, group in groups.items()}, dict[str, int]()
    try:
        for name in (one for one in TopologicalSorter(inside).static_order() if one in inside):
            depths[name] = 1 + max(depths.get(one, 0) for one in inside[name])
            if depths[name] == limits.GROUP_DEPTH + 1:
                message = f"this is past the limit of {limits.GROUP_DEPTH} groups inside one another"
                problems.error(by_fold[name].place, "limit", message, "list the characters themselves")
    except CycleError as error:
        circle = [by_fold[name] for name in reversed(error.args[1])]
        message = f"the group `{circle[0].name}` holds itself: {' -> '.join(one.name for one in circle)}"
        problems.error(circle[0].place, "cycle", message, "take it out, or list the characters themselves")
