"""What can be typed at an offset. A marker is put there, and the buffer is checked with it."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Literal, NamedTuple

from rulecast.base.names import fold
from rulecast.editor.checked_text import CheckedText
from rulecast.editor.examples import is_path, values_in_example
from rulecast.editor.formulas import kind_of_thing, mention_in, names_in, notes_on, of_any_type, parts_of
from rulecast.editor.game_schema import description_in, node_at, schemas_at
from rulecast.editor.snippets import new_entry, without_stops
from rulecast.language.check.operations import FUNCTIONS
from rulecast.language.check.scope import FormulaSetting
from rulecast.language.model.program import Program
from rulecast.source.extents import Extent, Route, scalar_at
from rulecast.source.loaders import Texts
from rulecast.source.nodes import Mapping

_MARKER = "qqqq"
_MOST_OFFERED = 2_000


class Completion(NamedTuple):
    label: str
    kind: Literal["key", "value", "name", "function", "snippet"]
    text: str
    detail: str = ""
    about: str = ""
    snippet: str = ""  # the text with places to fill in, as the language server protocol writes them


def _closers(text: str) -> str:
    """What would close the quotes and brackets that are open at the end of this text."""
    waiting: list[str] = []
    for found in re.finditer(r"""[][(){}"]|(?<!\w)'|'(?!\w)""", text):
        if waiting and waiting[-1] == found[0]:
            waiting.pop()
        elif found[0] in "([{\"'":
            waiting.append({"(": ")", "[": "]", "{": "}"}.get(found[0], found[0]))
    return "".join(reversed(waiting))


def _marked(text: str, start: int, offset: int) -> Iterator[tuple[str, int]]:
    """Ways to put the marker in place of the half-typed word so that YAML can read it, with the marker's offset."""
    line_start = text.rfind("\n", 0, start) + 1
    line_end = (text + "\n").find("\n", offset)
    before, after = text[line_start:start], re.sub(r"^\w*", "", text[offset:line_end])
    endings = [after + _closers(before + after), after, f": 0{after}", _closers(before)]
    if re.search(r"(?:: \{|\{.*,)[^:{},]*$", before) and set(_closers(before)) == {"}"} and after[:1] in ("", "}", ","):
        endings.insert(0, f": 0{after}{_closers(before + after)}")  # a key in braces needs a value
    for above, below in ((text[:line_start], text[line_end:]), (_ancestors(text[:line_start], before), "")):
        for ending in dict.fromkeys(endings):
            yield above + before + _MARKER + ending + below, len(above + before)


def _ancestors(above: str, line: str) -> str:
    """Of the lines above, only those that this one is inside, and those that say what game it is."""
    kept, depth = [], len(line) - len(line.lstrip())
    for one in reversed(above.splitlines(True)):
        indent = len(one) - len(one.lstrip())
        if (one.strip()[:1] not in ("", "#") and indent < depth) or re.match(r"(format|extends):", one):
            kept.append(one)
            depth = min(depth, indent)
    return "".join(reversed(kept))


def completions(
    path: str, text: str, others: Texts, offset: int, last: CheckedText | None
) -> tuple[int, list[Completion]]:
    """Where the word starts, and what it could be. `last` is the latest version that made out a program."""
    start = offset - len(re.split(r"\W", text[max(0, offset - 100) : offset])[-1])
    for marked, at in _marked(text, start, offset):
        spot = scalar_at(marked, at)
        if spot is None or _MARKER not in spot.text or _runs_on(marked, spot, at):
            continue
        checked = CheckedText(path, marked, others, lint=False)
        found: dict[str, Completion] = {}
        for offer in islice(_offers(checked, last or checked, spot, at), _MOST_OFFERED):
            found.setdefault(offer.label, offer)
        found.pop(_MARKER, None)
        if found:
            return start, [*found.values()]
        if checked.program and ":" in _line_at(marked, at):  # or else it may be a key that lacks its colon
            break
    return start, []


def _runs_on(text: str, spot: Extent, at: int) -> bool:
    """Whether YAML takes a key that has no colon yet for part of the plain value above or below it."""
    return spot.text != _MARKER and text[spot.start] not in "|>'\"" and _line_at(text, at).strip(" -") == _MARKER


def _line_at(text: str, at: int) -> str:
    return text[text.rfind("\n", 0, at) + 1 : (text + "\n").find("\n", at)]


def _offers(checked: CheckedText, last: CheckedText, spot: Extent, at: int) -> Iterator[Completion]:
    known = checked if checked.program else last
    if checked.program and (found := checked.setting_at(at)):
        offers = _in_formula(checked.program, *found)
        yield from (one for one in offers if one.kind != "function" or not is_path(spot.route))
        return
    text = checked.source.text
    is_alone = _line_at(text, at).strip(" -") == _MARKER
    if spot.is_key or (is_alone and spot.text == _MARKER):
        has_colon = spot.is_key and re.match(r"\w*:(?! 0)", text[at:])
        route = spot.route[:-1] if spot.is_key else spot.route
        for offer in _keys(known, checked.tree, route, at - text.rfind("\n", 0, at) - 1):
            yield offer._replace(text=offer.label) if has_colon and offer.kind == "key" else offer
    if not spot.is_key:
        words = values_in_example(known.program, checked.tree, spot.route) if known.program and spot.route else []
        yield from (Completion(word, "value", word) for word in words)
        for schema in schemas_at(known.schema, checked.tree, spot.route):
            words = [*schema.get("enum", ()), *schema.get("examples", ())]
            words += ["true", "false"] if schema.get("type") == "boolean" else []
            yield from (Completion(str(word), "value", str(word)) for word in words)


def _keys(known: CheckedText, tree: Mapping | None, route: Route, indent: int) -> Iterator[Completion]:
    program, present = known.program, node_at(tree, route)
    taken = present.pairs.keys() if isinstance(present, Mapping) else set[str]()
    for catalog in program.catalogs.values() if program else ():
        home = ("catalogs", catalog.name, "entries")
        if len(route) <= 3 and [fold(str(step)) for step in route] == [fold(step) for step in home[: len(route)]]:
            if len(route) == 3 or fold(home[len(route)]) not in taken:
                snippet = new_entry(catalog, home[len(route) :])
                plain = without_stops(snippet).replace("\n", "\n" + " " * indent)
                yield Completion(f"new entry in {catalog.name}", "snippet", plain, snippet=snippet)
            if len(route) == 3:
                others = (name for name in catalog.members if fold(name) not in taken)
                yield from (Completion(name, "key", f"{name}: ", "change this one") for name in others)
    if program and route[-1:] == ("with",) and isinstance(step := node_at(tree, route[:-1]), Mapping):
        action = program.actions.find(step.text("do") or "")
        for name, field in action.inputs.items() if action else ():
            yield Completion(name, "key", f"{name}: ", str(field.type), field.notes.about or "")
    for schema in schemas_at(known.schema, tree, route):
        for name, own in schema.get("properties", {}).items():
            if fold(name) not in taken:
                about = description_in([*schemas_at(known.schema, None, (*route, name)), own])
                yield Completion(name, "key", f"{name}: ", about=about)


def _in_formula(program: Program, setting: FormulaSetting, at: int) -> Iterator[Completion]:
    text = setting.scalar.text
    head = text[: at + len(_MARKER)]
    if setting.check is None and head.count("{") <= head.count("}"):
        return  # plain words
    shut = _closers(head if setting.check else head[head.rfind("{") :])
    mended = [text, head + shut, f"{head} else 0{shut}", f"{head}{shut[:1]} else 0{shut[1:]}"]
    # At worst, only the dotted name is kept.
    chain = re.split(r"[^\w.\[\]]", head)[-1]
    tries = [(setting, one) for one in mended] + [(setting._replace(check=of_any_type), chain.rjust(len(head)))]
    mentions = (mention_in(program, parts_of(program, how, one), at) for how, one in tries)
    mention = next(filter(None, mentions), None)
    for name, thing in (mention.choices if mention else names_in(program, setting.scope)).items():
        typed_as = name if re.fullmatch(r"[^\W\d]\w*", name) else f'"{name}"'
        yield Completion(name, "name", typed_as, kind_of_thing(thing), notes_on(thing).about or "")
    if not (mention and mention.is_field):
        yield from (Completion(name, "function", name, usage.replace("`", "")) for name, usage in FUNCTIONS.items())
