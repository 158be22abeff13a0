"""YAML text to nodes. No tag is obeyed and no scalar is guessed at."""

import re
import sys
from typing import Any

import yaml

from rulecast.base import limits
from rulecast.base.names import fold, shortened
from rulecast.base.problems import Place, Problems, RulesError, Source
from rulecast.source import mend
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence

_MOST_MENDED = 20
_MOST_REREAD = 3_000_000
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ufffe\uffff]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def read_tree(source: Source, problems: Problems, *, allow_empty: bool = False, exact_keys: bool = False) -> Node:
    """The file's tree. Raises if it cannot be read at all; smaller slips go to `problems`.

    With `allow_empty`, a key with no value is empty text instead of a slip. With `exact_keys`, keys that differ
    only in spelling, as those of a map of text may, are both kept.
    """
    if match := _UNPRINTABLE.search(source.text) or _SURROGATE.search(source.text):
        before = source.text[: match.start()]
        place = Place(source, before.count("\n") + 1, match.start() - before.rfind("\n"))
        raise place.error("yaml-syntax", f"the invisible character U+{ord(match[0]):04X} is here", "delete it")
    lines = list(source.lines)
    text = source.text
    # A line that can be mended is, in memory, so that the rest of the file is checked in the same run.
    for _ in range(min(_MOST_MENDED, 1 + _MOST_REREAD // (len(text) + 1))):
        builder = _Builder(source, lines, allow_empty, exact_keys)
        try:
            root = builder.build(text)
        except yaml.MarkedYAMLError as error:
            if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may get there first
                line = error.problem_mark.line + 1 if error.problem_mark else 1
                raise builder.past(Broken(source, line, 1), f"{limits.NESTING} levels of nesting") from None
            problem, mended = mend.explain(error, source, lines)
            problems.add(problem)
            if not mended:
                break
            text = "\n".join(lines)
        else:
            problems.add(*builder.problems.sorted(), *mend.cut_by_hash(source))
            return root
    raise RulesError(problems.sorted())


class _Open:
    """A list or mapping whose end has not come yet."""

    __slots__ = ("anchor", "children", "count_before", "depth", "flow", "node")

    def __init__(self, node: Sequence | Mapping, event: Any, count_before: int) -> None:
        self.node = node
        self.anchor: str | None = event.anchor
        self.flow: bool = event.flow_style
        self.count_before = count_before
        self.children: list[Node] = []
        self.depth = 1


class _Builder:
    def __init__(self, source: Source, lines: list[str], allow_empty: bool, exact_keys: bool) -> None:
        self.exact_keys = exact_keys
        self.source = source
        self.lines = lines
        self.allow_empty = allow_empty
        self.problems = Problems()
        self.anchors: dict[str, tuple[Node, int, int]] = {}
        self.folds: dict[str, str] = {}
        self.count = 0
        self.aliased = 0

    def build(self, text: str) -> Node:
        parser = mend.Parser(text)
        source, next_event = self.source, parser.get_event
        documents: list[Node] = []
        children = documents
        stack: list[_Open] = []
        while (event := next_event()) is not None:
            kind, mark = type(event), event.start_mark
            if kind is yaml.ScalarEvent:
                self.count += 1
                text = sys.intern(event.value)  # in a long catalog, most keys and values come again and again
                scalar = Scalar(source, mark.line + 1, mark.column + 1, text, event.style or "")
                children.append(scalar)
                if event.anchor or event.tag:
                    self._decorated(scalar, event)
                if self.count > limits.YAML_VALUES:
                    raise self.past(scalar, f"{limits.YAML_VALUES:,} values in one file")
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                shape = Mapping if kind is yaml.MappingStartEvent else Sequence
                stack.append(_Open(shape(source, mark.line + 1, mark.column + 1), event, self.count))
                children = stack[-1].children
                self.count += 3  # a collection takes about that much more memory than a scalar
                if len(stack) > limits.NESTING:
                    raise self.past(stack[-1].node, f"{limits.NESTING} levels of nesting")
                if self.count > limits.YAML_VALUES:
                    raise self.past(stack[-1].node, f"{limits.YAML_VALUES:,} values in one file")
                if event.tag:
                    self._refuse_tag(stack[-1].node, event.tag)
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                done = stack.pop()
                self._close(done, event.end_mark)
                children = stack[-1].children if stack else documents
                children.append(done.node)
                if stack and done.depth >= stack[-1].depth:
                    stack[-1].depth = done.depth + 1
            elif kind is yaml.AliasEvent:
                children.append(self._alias(event, stack))
        documents = [node for node in documents if not mend.is_empty(node)]
        if len(documents) > 1:
            raise documents[1].place.error("yaml-syntax", "a second document starts here", "remove the `---` above")
        return documents[0] if documents else Mapping(source, 1, 1)

    def past(self, node: Node, limit: str) -> RulesError:
        return node.place.error("limit", f"the file is past the limit of {limit}", "make it simpler, or split it")

    def _decorated(self, scalar: Scalar, event: Any) -> None:
        if event.anchor:
            self.anchors[event.anchor] = (scalar, 1 + len(scalar.text) // 50, 0)
        if event.tag:
            self._refuse_tag(scalar, event.tag)
        if event.end_mark.line + 1 == scalar.line and not scalar.style:
            scalar.column = event.end_mark.column + 1 - len(scalar.text)

    def _refuse_tag(self, node: Node, tag: str) -> None:
        if tag.removeprefix("tag:yaml.org,2002:") not in ("str", "int", "float", "bool", "map", "seq"):
            hint = mend.quoting_hint(self.lines[node.line - 1], "remove it")
            self.problems.error(node.place, "yaml-punctuation", "YAML reads a leading `!` as a tag", hint)

    def _alias(self, event: Any, stack: list[_Open]) -> Node:
        broken = Broken(self.source, event.start_mark.line + 1, event.start_mark.column + 1)
        if event.anchor not in self.anchors:
            hint = f"write `&{event.anchor}` on a value that ends above, or put this text in quotes"
            self.problems.error(broken.place, "yaml-syntax", f"no anchor is named `{event.anchor}`", hint)
            return broken
        node, count, depth = self.anchors[event.anchor]
        self.count += count
        self.aliased += count
        if self.aliased > limits.ALIAS_VALUES:
            raise self.past(broken, f"{limits.ALIAS_VALUES:,} values brought in by aliases")
        if len(stack) + depth > limits.NESTING:
            raise self.past(broken, f"{limits.NESTING} levels of nesting")
        if stack:
            stack[-1].depth = max(stack[-1].depth, depth + 1)
        return node

    def _close(self, done: _Open, end: Any) -> None:
        node, children = done.node, done.children
        if isinstance(node, Mapping):
            if done.flow and not self.allow_empty and any(map(mend.is_empty, children)):
                children = mend.rejoin_pairs(children, self.lines, self.problems)
            self._fill(node, children)
        else:
            node.items = [self._value(item, item, "a list item") for item in children]
            if done.flow and end.line + 1 == node.line:
                node.written = self.lines[end.line][node.column - 1 : end.column]
        if done.anchor:
            self.anchors[done.anchor] = (node, self.count - done.count_before, done.depth)

    def _value(self, value: Node, owner: Node, what: str) -> Node:
        if self.allow_empty or not mend.is_empty(value):
            return value
        line = self.lines[owner.line - 1] if owner.line <= len(self.lines) else ""
        hint = (
            "put it in quotes: after a space, `#` starts a comment" if "#" in line else "give one, or remove the line"
        )
        self.problems.error(owner.place, "empty-value", f"{what} has no value", hint)
        return Broken(owner.source, owner.line, owner.column)

    def _fill(self, mapping: Mapping, children: list[Node]) -> None:
        pairs, folds = mapping.pairs, self.folds
        merged: list[Node] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                mapping.incomplete = True
                if not isinstance(key, Broken):
                    hint = mend.quoting_hint(self.lines[key.line - 1], "put it in quotes")
                    self.problems.error(key.place, "yaml-punctuation", "YAML reads this key as a collection", hint)
                continue
            if key.text == "<<" and not key.style:
                merged += value.items if isinstance(value, Sequence) else [value]
                continue
            folded = folds.get(key.text) or folds.setdefault(key.text, fold(key.text))
            if self.exact_keys and folded in pairs and pairs[folded][0].text != key.text:
                folded = f" {key.text}"  # no folded name starts with a space
            if folded in pairs:
                first = pairs[folded][0]
                spelled = "" if first.text == key.text else f", as `{shortened(first.text)}`"
                message = f"`{shortened(key.text)}` is already on line {first.line}{spelled}"
                self.problems.error(key.place, "duplicate", message, "remove one, or give it another name")
            elif isinstance(value, Scalar) and not value.text:
                pairs[folded] = (key, self._value(value, key, f"`{shortened(key.text)}`"))
            else:
                pairs[folded] = (key, value)
        for other in merged:
            if isinstance(other, Mapping):
                mapping.pairs = {**other.pairs, **mapping.pairs}
                continue
            mapping.incomplete = True
            if not isinstance(other, Broken):
                self.problems.error(other.place, "yaml-syntax", "`<<` merges mappings only", "write `<<: *anchor`")
