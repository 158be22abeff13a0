"""YAML text to nodes. No tag is obeyed and no scalar is guessed at."""

import re
import sys
from dataclasses import dataclass, field
from typing import Any

import yaml

from rulecast.base import limits
from rulecast.base.memory import OnDemand
from rulecast.base.names import fold, shortened
from rulecast.base.problems import Place, Problems, RulesError, Source
from rulecast.source import yaml_repair
from rulecast.source.nodes import Broken, Mapping, Node, Scalar, Sequence

_MOST_MENDED = 20
_MOST_REREAD = 3_000_000
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_HARMLESS_TAGS = ("str", "int", "float", "bool", "map", "seq")
_NESTING = f"{limits.NESTING} levels of nesting"


def read_tree(source: Source, problems: Problems, *, allow_empty: bool = False, exact_keys: bool = False) -> Node:
    """The file's tree. Raises if it cannot be read at all; smaller slips go to `problems`.

    With `allow_empty`, a key with no value is empty text instead of a slip. With `exact_keys`, keys that differ
    only in spelling, as those of a map of text may, are both kept.
    """
    if match := _UNPRINTABLE.search(source.text):
        before = source.text[: match.start()]
        place = Place(source, before.count("\n") + 1, match.start() - before.rfind("\n"))
        raise place.error("yaml-syntax", f"the invisible character U+{ord(match[0]):04X} is here", "delete it")
    text, lines = source.text, list(source.lines)
    # A line that can be mended is, in memory, so that the rest of the file is checked in the same run.
    for _ in range(min(_MOST_MENDED, 1 + _MOST_REREAD // (len(text) + 1))):
        builder = _Builder(source, lines, yaml_repair.Parser(text), allow_empty, exact_keys)
        try:
            root = builder.document()
        except yaml.MarkedYAMLError as error:
            if "nesting depth" in str(error.problem):  # libyaml looks ahead, and may get there first
                raise _past(Place(source, getattr(error.problem_mark, "line", 0) + 1), _NESTING) from None
            unmended = list(lines)
            problems.add(yaml_repair.explain(error, source, lines))
            if lines == unmended:
                break
            text = "\n".join(lines)
        else:
            problems.add(*builder.problems.sorted(), *yaml_repair.cut_by_hash(source))
            return root
    raise RulesError(problems.sorted())


def _past(place: Place, limit: str) -> RulesError:
    return place.error("limit", f"the file is past the limit of {limit}", "make it simpler, or split it")


def _height(node: Node) -> int:
    if isinstance(node, Mapping):
        return 1 + max((_height(value) for _, value in node), default=0)
    return 1 + max(map(_height, node.items), default=0) if isinstance(node, Sequence) else 0


@dataclass
class _Builder:
    source: Source
    lines: list[str]
    parser: Any
    allow_empty: bool
    exact_keys: bool
    problems: Problems = field(default_factory=Problems)
    anchors: dict[str, tuple[Node, int]] = field(default_factory=dict)  # each with the count of values in it
    folds: OnDemand[str, str] = field(default_factory=lambda: OnDemand(fold))
    count: int = 0
    aliased: int = 0

    def document(self) -> Node:
        starts = (event for event in iter(self.parser.get_event, None) if isinstance(event, yaml.NodeEvent))
        documents = [node for event in starts if not yaml_repair.is_empty(node := self._node(event, 0))]
        if len(documents) > 1:
            raise documents[1].place.error("yaml-syntax", "a second document starts here", "remove the `---` above")
        return documents[0] if documents else Mapping(self.source, 1, 1)

    def _node(self, event: Any, depth: int) -> Node:
        """The one that this event starts, inside so many lists and mappings."""
        kind, count_before = type(event), self.count
        line, column = event.start_mark.line + 1, event.start_mark.column + 1
        if kind is yaml.ScalarEvent:
            if (event.anchor or event.tag) and event.end_mark.line + 1 == line and not event.style:
                column = event.end_mark.column + 1 - len(event.value)
            text = sys.intern(event.value)  # in a long catalog, most keys and values come again and again
            node: Node = Scalar(self.source, line, column, text, event.style or "")
            self._count(node, 1)
            count_before -= len(text) // 50  # each use of a long text costs more
        elif kind is yaml.AliasEvent:
            return self._alias(Broken(self.source, line, column), event.anchor, depth)
        else:
            shape = Mapping if kind is yaml.MappingStartEvent else Sequence
            node = self._filled(shape(self.source, line, column), event.flow_style, depth + 1)
        if event.tag and event.tag.removeprefix("tag:yaml.org,2002:") not in _HARMLESS_TAGS:
            hint = yaml_repair.quoting_hint(self.lines[line - 1], "remove it")
            place = node.place._replace(column=event.start_mark.column + 1)
            self.problems.error(place, "yaml-punctuation", "YAML reads a leading `!` as a tag", hint)
        if event.anchor:
            self.anchors[event.anchor] = node, self.count - count_before
        return node

    def _count(self, node: Node, values: int) -> None:
        self.count += values
        if self.count > limits.YAML_VALUES:
            raise _past(node.place, f"{limits.YAML_VALUES:,} values in one file")

    def _alias(self, here: Broken, anchor: str, depth: int) -> Node:
        if anchor not in self.anchors:
            hint = f"write `&{anchor}` on a value that ends above, or put this text in quotes"
            self.problems.error(here.place, "yaml-syntax", f"no anchor is named `{anchor}`", hint)
            return here
        node, count = self.anchors[anchor]
        self.count += count
        self.aliased += count
        if self.aliased > limits.ALIAS_VALUES:
            raise _past(here.place, f"{limits.ALIAS_VALUES:,} values brought in by aliases")
        if depth + _height(node) > limits.NESTING:
            raise _past(here.place, _NESTING)
        return node

    def _filled(self, node: Mapping | Sequence, is_flow: bool, depth: int) -> Node:
        if depth > limits.NESTING:
            raise _past(node.place, _NESTING)
        self._count(node, 3)  # a collection takes about that much more memory than a scalar
        children = []
        while type(event := self.parser.get_event()) not in (yaml.MappingEndEvent, yaml.SequenceEndEvent):
            children.append(self._node(event, depth))
        if isinstance(node, Mapping):
            if is_flow and not self.allow_empty and any(map(yaml_repair.is_empty, children)):
                children = yaml_repair.rejoin_pairs(children, self.lines, self.problems)
            self._pair_up(node, children)
        else:
            node.items = [self._value(item, item, "a list item") for item in children]
            if is_flow and event.end_mark.line + 1 == node.line:
                node.written = self.lines[node.line - 1][node.column - 1 : event.end_mark.column]
        return node

    def _value(self, value: Node, owner: Node, what: str) -> Node:
        if self.allow_empty or not yaml_repair.is_empty(value):
            return value
        line = self.lines[owner.line - 1] if owner.line <= len(self.lines) else ""
        hint = (
            "put it in quotes: after a space, `#` starts a comment" if "#" in line else "give one, or remove the line"
        )
        self.problems.error(owner.place, "empty-value", f"{what} has no value", hint)
        return Broken(owner.source, owner.line, owner.column)

    def _pair_up(self, mapping: Mapping, children: list[Node]) -> None:
        pairs = mapping.pairs
        merged: list[Node] = []
        for key, value in zip(children[::2], children[1::2], strict=True):
            if not isinstance(key, Scalar):
                mapping.incomplete = True
                if not isinstance(key, Broken):
                    hint = yaml_repair.quoting_hint(self.lines[key.line - 1], "put it in quotes")
                    self.problems.error(key.place, "yaml-punctuation", "YAML reads this key as a collection", hint)
                continue
            if key.text == "<<" and not key.style:
                merged += value.items if isinstance(value, Sequence) else [value]
                continue
            folded = self.folds[key.text]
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
