"""House rules' `before`, `after` and `instead`, woven into an action's steps."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from rulecast.base.names import Suggestion, closest, fold, listed
from rulecast.base.problems import Problems, Source
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence, under_key

PATCH_KINDS = ("before", "after", "instead")
_BLOCKS = ("then", "else", "steps", "cases")


class Patch(NamedTuple):
    kind: str  # or `unless`, for one step that takes what it replaces as its `else`
    step: Scalar
    steps: list[Node]


class PatchedAction(Mapping):
    """It keeps what it was made from, so that the patches of effects can be woven in with the others."""

    __slots__ = ("patches", "unpatched")
    unpatched: Mapping
    patches: list[Patch]


def take_patches(tree: Mapping, patches: dict[str, list[Patch]]) -> Mapping:
    """Move one file's patches into `patches`, by action, and give the file without them."""
    actions = tree.mapping("actions").copy()
    for name, (key, action) in list(actions.pairs.items()):
        if not isinstance(action, Mapping):
            continue
        if "steps" in action:
            # New steps supersede the patches that this file inherited, but not those of a file beside it.
            patches[name] = [old for old in patches.get(name, []) if old.step.source not in tree.source.extends]
        action = action.copy()
        for kind in [kind for kind in action.pairs if kind in PATCH_KINDS]:
            places = action.mapping(kind)
            for step, (step_key, _) in places.pairs.items():
                patches.setdefault(name, []).append(Patch(kind, step_key, places.items(step)))
            del action.pairs[kind]
        actions.pairs[name] = (key, action)
    return tree.replacing("actions", actions) if actions.pairs else tree


class _Site:
    """A step, and the steps that patches put around it or in its place."""

    def __init__(self, step: Node) -> None:
        self.step = step
        self.name = step.text("name") if isinstance(step, Mapping) else None
        self.before: list[_Site] = []
        self.after: list[_Site] = []
        self.instead: dict[Source, list[_Site]] = {}
        self.unless: list[_Site] = []
        self.blocks: dict[str, list[_Site]] = {}
        if isinstance(step, Mapping):
            self.blocks = {key: list(map(_Site, step.items(key))) for key in _BLOCKS if key in step}

    def walk(self) -> Iterator[_Site]:
        yield self
        for block in (self.before, *(self.instead or self.blocks).values(), self.unless, self.after):
            for site in block:
                yield from site.walk()

    def flattened(self) -> list[Node]:
        step = self.step
        if self.instead:
            middle = [node for block in self.instead.values() for node in _flatten(block)]
            if self.name and middle and isinstance(first := middle[0], Mapping) and isinstance(step, Mapping):
                middle[0] = first if "name" in first else first.replacing("name", step.pairs["name"][1])
        else:
            for key, block in self.blocks.items():
                if isinstance(step, Mapping):
                    step = step.replacing(key, _sequence(step, _flatten(block)))
            middle = [step]
        for guard in _flatten(self.unless):
            assert isinstance(guard, Mapping)
            middle = [guard.replacing("else", _sequence(guard, middle))]
        return [*_flatten(self.before), *middle, *_flatten(self.after)]


def _flatten(sites: list[_Site]) -> list[Node]:
    return [node for site in sites for node in site.flattened()]


def _sequence(at: Node, items: list[Node]) -> Sequence:
    return Sequence(at.source, at.line, at.column, items)


def apply_patches(name: str, action: Mapping, patches: list[Patch], problems: Problems) -> Mapping:
    """The action with its patches in place. Those at `end` stay under `after`, as they run after a `stop_if` too."""
    if isinstance(action, PatchedAction):
        patches, action = action.patches + patches, action.unpatched
    patched = PatchedAction(action.source, action.line, action.column)
    patched.unpatched, patched.patches = action, patches
    body = list(map(_Site, action.items("steps")))
    start, end = _Site(action.mapping("")), _Site(action.mapping(""))
    for kind, step, steps in patches:
        named = {fold(site.name): site for top in (start, *body, end) for site in top.walk() if site.name}
        if kind in ("before", "after"):
            named |= {"start": start, "end": end}
        site = named.get(fold(step.text))
        if site is None:
            # Without steps, the action itself is the slip; with a broken one, the name may be in there.
            if "steps" in action and not any(isinstance(top.step, Broken) for top in body):
                _report_unknown(name, step, [found.name or key for key, found in named.items()], problems)
        elif kind == "instead":
            site.instead = {file: block for file, block in site.instead.items() if file not in step.source.extends}
            site.instead[step.source] = list(map(_Site, steps))
        else:
            {"before": site.before, "after": site.after, "unless": site.unless}[kind].extend(map(_Site, steps))
    if "steps" in action:
        action = action.replacing("steps", _sequence(action, _flatten([*start.before, *start.after, *body])))
    if last := _flatten([*end.before, *end.after]):
        action = action.replacing("after", under_key("end", _sequence(last[0], last)))
    patched.pairs, patched.incomplete = action.pairs, action.incomplete
    return patched


def _report_unknown(action: str, step: Scalar, names: list[str], problems: Problems) -> None:
    meant = closest(step.text, names)
    hint = f"its steps are {listed(names, 100)}" if names else "none of its steps has a `name`"
    hint = Suggestion(meant, f" {hint}") if meant else hint
    problems.error(step.place, "unknown-step", f"`{action}` has no step named `{step.text}`", hint)
