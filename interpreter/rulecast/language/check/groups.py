"""The `groups` section: lists of characters, written as sides are."""

from graphlib import CycleError, TopologicalSorter

from rulecast.base import limits
from rulecast.base.names import Names, fold
from rulecast.language.check.context import Context
from rulecast.language.check.notes import declared_name
from rulecast.language.model.program import CharacterGroup
from rulecast.source.commas import counted, items_in
from rulecast.source.nodes import Broken, Scalar


def read_groups(c: Context) -> Names[CharacterGroup]:
    program, written = c.program, c.program.tree.mapping("groups")
    known = Names((name, name) for name in (*program.characters, *(key.text for key, _ in written)))
    groups: dict[str, CharacterGroup] = {}
    inside: dict[str, list[str]] = {}
    for key, node in written:
        name, members = declared_name(key, c.problems, member=True), []
        if program.characters.find(name):
            c.error(key, "duplicate", f"`{name}` is already a character", "give the group another name")
        parts = [item for item in items_in(node) if isinstance(item, Scalar)]
        for part in parts:
            count, one = _count_and_name(part, known)
            # A house rule that removes a character takes it out of its groups too.
            is_no_news = program.incomplete or fold(one.text) in c.removed("characters")
            if not count:
                c.error(part, "bad-value", f"`{part.text}` is nobody", "give 1 or more, or remove it")
            elif c.find(known, one, "there is no character or group `{}`", is_no_news):
                members.append(part)
                inside.setdefault(fold(name), []).append(fold(one.text))
        if not members and not isinstance(node, Broken) and not (parts and c.problems.errors):
            c.error(key, "missing", f"the group `{name}` has nobody in it", "list characters, or remove it")
        groups[fold(name)] = CharacterGroup(name, tuple(members), key.place)
    _check_nesting(c, groups, inside)
    return Names((one.name, one) for one in groups.values())


def _count_and_name(part: Scalar, known: Names[str]) -> tuple[int, Scalar]:
    """`2xboss:wolf` is two of `wolf`."""
    if known.find(part.text):
        return 1, part
    count, one = counted(part)
    name, colon, base = one.text.partition(":")
    is_copy = colon and not known.find(one.text)
    return count, Scalar.at(one.place_of(len(name) + 1, len(one.text)), base) if is_copy else one


def _check_nesting(c: Context, groups: dict[str, CharacterGroup], inside: dict[str, list[str]]) -> None:
    depths: dict[str, int] = {}
    try:
        for name in (one for one in TopologicalSorter(inside).static_order() if one in inside):
            depths[name] = 1 + max(depths.get(one, 0) for one in inside[name])
            if depths[name] == limits.GROUP_DEPTH + 1:
                message = f"this is past the limit of {limits.GROUP_DEPTH} groups inside one another"
                c.error(groups[name].place, "limit", message, "list the characters themselves")
    except CycleError as error:
        circle = [groups[name] for name in reversed(error.args[1])]
        message = f"the group `{circle[0].name}` holds itself: {' -> '.join(one.name for one in circle)}"
        c.error(circle[0].place, "cycle", message, "take it out, or list the characters themselves")
