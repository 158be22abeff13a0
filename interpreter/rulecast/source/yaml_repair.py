"""Where YAML's punctuation broke a line: say why, and work out the mended line."""

import re
from collections.abc import Iterator
from math import inf
from typing import Any

import yaml

from rulecast.base.names import NOTE_KEYS
from rulecast.base.problems import Place, Problem, Problems, Source
from rulecast.source.nodes import Broken, Node, Scalar
from rulecast.source.quoting import quoted, write_this

Parser: Any = getattr(yaml, "CBaseLoader", yaml.BaseLoader)

_LONGEST_MENDED = 4_000
_LINE = re.compile(r"""(?P<lead>\s*(?:- +)*)(?:(?P<key>"[^"]*"|'[^']*'|[^{\["'].*?)(?P<colon>: +|:$))?(?P<value>.*)""")
_COMMENT = re.compile(r"\s+#[^\"']*$")
_PAIR = re.compile(r"""\s*("[^"]*"|'[^']*'|[^:(){}\[\]]+?): +(.*)""")
_NO_COLON = re.compile(r"(\s*(?:- +)*\w[^:{\[]*?) ?([{\[].*[}\]](?:\s+#.*)?)")
_NO_COMMA = re.compile(r"([^:(){}\[\]\"']+?) +(\w+): +(.*)")
_ODD_SPACE = re.compile("(?<=[:-])\xa0|^ *\xa0[ \xa0]*")
_OPEN_QUOTE = re.compile(r"""[^"'#]{0,200}?(?::|-) +(["'])(?:(?!\1).)*""")
_QUOTE_REACH = 500  # lines
_COLON_MISSING = "a colon is missing after this key"
_WHOLLY_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^']|'')*'""")
_INDICATORS = tuple("{[>|*&!%@`\"'")


def is_empty(node: Node) -> bool:
    return isinstance(node, Scalar) and not node.text and not node.style


def explain(error: yaml.MarkedYAMLError, source: Source, lines: list[str]) -> Problem:
    """The problem behind a YAML error. If it can be mended, it is, in `lines`."""
    last = max(number for number, line in enumerate(["x", *lines]) if line.strip()) or 1
    marks = filter(None, [error.problem_mark, error.context_mark])
    places = [Place(source, min(mark.line + 1, last), mark.column + 1) for mark in marks]
    failed_at = places[0].line
    for suspect in dict.fromkeys(place.line for place in places):
        if problem := _mend_spacing(source, lines, suspect) or _mend_punctuation(source, lines, suspect, failed_at):
            return problem
    # A quote that is left open runs on to the next one, so the fault shows far below it.
    for opened in range(failed_at, max(0, failed_at - _QUOTE_REACH), -1):
        found = _OPEN_QUOTE.fullmatch(lines[opened - 1])
        if found and _mend_line(lines, opened, mended := lines[opened - 1].rstrip() + found[1], failed_at):
            place = Place(source, opened, found.start(1) + 1)
            return place.problem("yaml-syntax", "this quote is never closed", f"write:\n  {mended.strip()}")
    said = f"{error.context} {error.problem}"
    if "mapping values" in said and (above := _line_without_colon(lines, failed_at)):
        said, places = "expected ':'", [Place(source, above, len(lines[above - 1].rstrip()) + 1)]
    return _in_plain_words(said, places[0], places[-1])


def _line_without_colon(lines: list[str], number: int) -> int | None:
    above = next((at for at in range(number - 1, 0, -1) if lines[at - 1].strip()[:1] not in ("", "#")), None)
    return above if above and not re.search(r":( |$)", lines[above - 1]) else None


def _in_plain_words(said: str, failed_at: Place, opened_at: Place) -> Problem:
    if "quoted scalar" in said and "escape" in said:
        hint = "use single quotes, or double the backslash"
        return failed_at.problem("yaml-syntax", "a backslash inside double quotes starts an escape", hint)
    if "quoted scalar" in said:
        return opened_at.problem("yaml-syntax", "this quote is never closed", "add the closing quote")
    if "expected ':'" in said:
        return opened_at.problem("yaml-syntax", "a colon and a space are missing after this key", "write `key: value`")
    if "flow mapping" in said or "flow sequence" in said:
        hint = f"add the `{'}' if 'mapping' in said else ']'}` or the comma"
        return opened_at.problem("yaml-syntax", "this bracket is not closed, or a comma is missing inside it", hint)
    if "block" in said or "mapping values" in said or "document start" in said:
        hint = "line it up with the keys or `-` items that it belongs with, using spaces"
        return failed_at.problem("yaml-syntax", "this line is indented differently from its neighbours", hint)
    message = f"YAML cannot read this: {said.removeprefix('None ')}"
    return failed_at.problem("yaml-syntax", message, "put the text in quotes")


def _mend_spacing(source: Source, lines: list[str], number: int) -> Problem | None:
    """Tabs, and what comes along when YAML is copied from a page or a chat."""
    if re.match(r"\s*\t", lines[number - 1]):
        return _mend_tabs(source, lines, number)
    if fences := [at for at, line in enumerate(lines) if line.startswith("```")]:
        for at in fences:
            lines[at] = ""
        place = Place(source, fences[0] + 1, 1, 3)
        return place.problem("yaml-syntax", "this is Markdown's fence around the YAML", "delete the lines of backticks")
    for at in (number, max(1, number - 1)):
        if found := _ODD_SPACE.search(lines[at - 1]):
            lines[:] = [_ODD_SPACE.sub(lambda odd: " " * len(odd[0]), line) for line in lines]
            message, hint = "this looks like a space, but is a no-break space", "type an ordinary space in its place"
            return Place(source, at, found.start() + 1).problem("yaml-syntax", message, hint)
    return None


def _mend_tabs(source: Source, lines: list[str], number: int) -> Problem:
    place, message = (
        Place(source, number, lines[number - 1].index("\t") + 1),
        "YAML does not allow a tab in indentation",
    )
    tabbed = [at for at, line in enumerate(lines) if re.match(r" *\t", line)]
    if len(tabbed) > 1:
        message += f" ({len(tabbed)} lines have one)"
        for at in tabbed:
            lines[at] = re.sub(r"^\s+", lambda lead: lead[0].replace("\t", "  "), lines[at])
    else:
        # A lone tab most likely stands for the indentation of the line above.
        above = next((line for line in reversed(lines[: number - 1]) if line.strip()), "")
        indent = len(above) - len(above.lstrip(" -")) + 2 * above.rstrip().endswith(":")
        lines[number - 1] = " " * indent + lines[number - 1].lstrip()
    return place.problem("yaml-syntax", message, f"use spaces in place of the tab:\n{lines[number - 1]}")


def _mend_punctuation(source: Source, lines: list[str], suspect: int, failed_at: int) -> Problem | None:
    line = lines[suspect - 1]
    for mended, cause in _candidates(line):
        if _mend_line(lines, suspect, mended, failed_at):
            adds_quotes = sum(map(mended.count, "'\"")) > sum(map(line.count, "'\""))
            hint = write_this(mended) if adds_quotes else f"write:\n  {mended.strip()}"
            at = next((i for i, (a, b) in enumerate(zip(line, mended, strict=False)) if a != b), len(line))
            return Place(source, suspect, at + 1).problem("yaml-punctuation", cause, hint)
    return None


def _mend_line(lines: list[str], suspect: int, mended: str, failed_at: int) -> bool:
    """It is replaced only if that makes it sound, and gets YAML past the line at which it failed."""
    trial = [*lines[: suspect - 1], mended, *lines[suspect:]]
    is_mended = _first_fault([mended], 1) == inf and _first_fault(trial, failed_at) > max(suspect, failed_at)
    if is_mended:
        lines[:] = trial
    return is_mended


def _first_fault(lines: list[str], up_to: int) -> float:
    try:
        for event in yaml.parse("\n".join(lines), Parser):
            if event.start_mark and event.start_mark.line > up_to:
                break
    except yaml.MarkedYAMLError as error:
        return getattr(error.problem_mark, "line", 0) + 1
    return inf


def quoting_hint(line: str, otherwise: str) -> str:
    return next((write_this(mended) for mended, _ in _candidates(line)), otherwise)


def _candidates(line: str) -> Iterator[tuple[str, str]]:
    """Ways to mend a line, each with the cause that it assumes."""
    match = _LINE.fullmatch(line) if len(line) < _LONGEST_MENDED else None
    if not match:
        return
    lead, key, colon = match["lead"], match["key"] or "", match["colon"] or ""
    comment = found[0] if (found := _COMMENT.search(match["value"])) else ""
    value = match["value"].removesuffix(comment).rstrip()
    if found := _NO_COLON.fullmatch(line):
        yield f"{found[1]}: {found[2]}", _COLON_MISSING
    if key and _PAIR.fullmatch(value) and value.count("}") == value.count("{") + 1 and value.endswith("}"):
        yield f"{lead}{key}{colon}{{{value}{comment}", "the opening `{` is missing"
    if key.startswith(_INDICATORS) and not _WHOLLY_QUOTED.fullmatch(key):
        yield f"{lead}{quoted(key)}{colon}{value}{comment}", _cause(key)
    if not value or not (key or "-" in lead) or _WHOLLY_QUOTED.fullmatch(value):
        return
    causes: list[str] = []
    if (inner := _mend_flow(value, causes)) is not None:
        if causes:
            yield f"{lead}{key}{colon}{inner}{comment}", causes[0]
    elif value.startswith((*_INDICATORS, "- ")) or ": " in value or value.endswith(":"):
        opened = sum(map(value.count, "{[")) > sum(map(value.count, "}]"))
        unclosed = (value[0] in "{[" and opened) or (value[0] in "\"'" and value.count(value[0]) == 1)
        if not unclosed:
            yield f"{lead}{key}{colon}{quoted(value)}{comment}", _cause(value)


def _cause(text: str) -> str:
    if text.startswith(("'", '"')):
        return "these quotes are read by YAML, which expects nothing after them"
    if text.startswith((*_INDICATORS, "- ")):
        return f"YAML gives a leading `{text[0]}` a meaning of its own"
    if ": " in text or text.endswith(":"):
        return "YAML reads a colon before a space as the start of a new key"
    special = next((letter for letter in text if letter in ",[]{}"), "?")
    return f"inside `{{}}` or `[]`, YAML reads `{special}` as its own punctuation"


def _mend_flow(text: str, causes: list[str]) -> str | None:
    """`{a: b}` or `[a, b]` with the values quoted that need it; None if the text is neither."""
    parts = _split(text[1:-1]) if text[:1] + text[-1:] in ("{}", "[]") else None
    if parts is None:
        return None
    if text[0] == "[":
        return "[" + ", ".join(_mend_item(part, causes) for part in parts) + "]"
    pairs: list[list[str]] = []
    for part in parts:
        if pair := _PAIR.fullmatch(part):
            pairs.append([pair[1], pair[2]])
            if pair[1] not in NOTE_KEYS and (run_on := _NO_COMMA.fullmatch(pair[2])):
                pairs[-1:] = [[pair[1], run_on[1]], [run_on[2], run_on[3]]]
                causes.append(f"a comma is missing before `{run_on[2]}`")
        elif pairs:
            pairs[-1][1] += f", {part}"
        else:
            return None
    return "{" + ", ".join(f"{_mend_item(key, causes)}: {_mend_item(value, causes)}" for key, value in pairs) + "}"


def _mend_item(text: str, causes: list[str]) -> str:
    if (inner := _mend_flow(text, causes)) is not None:
        return inner
    if _WHOLLY_QUOTED.fullmatch(text) or not (text.startswith(_INDICATORS) or re.search(r"[,\[\]{}]|: ", text)):
        return text
    causes.append(_cause(text))
    return quoted(text)


def _split(text: str) -> list[str] | None:
    """The parts between the commas that no bracket or quote encloses."""
    parts, depth, start = [], 0, 0
    for token in re.finditer(r""""[^"]*"|(?<!\w)'[^']*'|[,(){}\[\]]""", text):
        depth += (token[0] in "({[") - (token[0] in ")}]")
        if depth < 0 or depth > 20:
            return None
        if token[0] == "," and not depth:
            parts.append(text[start : token.start()].strip())
            start = token.end()
    return [part for part in [*parts, text[start:].strip()] if part]


def cut_by_hash(source: Source) -> Iterator[Problem]:
    """Text such as `Room #4`, of which YAML keeps only `Room`."""
    for number, line in enumerate(source.lines, 1) if re.search(r"\w #\d", source.text) else ():
        if found := re.fullmatch(r"([^#\"']*?: +)([^#\"'{\[>|]*\w) (#\d.*)", line):
            hint = write_this(found[1] + quoted(f"{found[2]} {found[3]}"))
            place = Place(source, number, found.start(3) + 1)
            yield place.problem("yaml-punctuation", "YAML drops this as a comment", hint, "warning")


def rejoin_pairs(children: list[Node], lines: list[str], problems: Problems) -> list[Node]:
    """Put back together what a comma inside `{}` cut in two, and report it."""
    joined: list[Node] = []
    start: Scalar | None = None  # the first part of a key such as `2-5, 14`
    for key, value in zip(children[::2], children[1::2], strict=True):
        line = lines[key.line - 1]
        if not isinstance(key, Scalar) or key.style:
            joined += [key, value]
            continue
        end = key.column - 1 + len(key.text)
        stray = is_empty(value) and not line[end:].lstrip().startswith(":")
        before = joined[-1] if joined else None
        if stray and (pair := _without_colon(key, joined[-2:], alone=len(children) == 2)):
            mended = line[: pair[0].column - 1] + f"{pair[0].text}: " + line[pair[1].column - 1 :]
            problems.error(key.place, "yaml-punctuation", _COLON_MISSING, f"write:\n  {mended.strip()}")
            joined += pair
        elif stray and isinstance(before, Scalar) and not before.style and before.line == key.line:
            joined[-1] = _report_cut(before, end, line, problems)
        elif stray and re.fullmatch(r"[-\d\s]+", key.text) and len(children) > 2:
            start = start or key
        elif stray and len(children) == 2:
            opened, closed = line.rfind("{", 0, key.column), line.find("}", end) + 1
            mended = line[:opened] + quoted(line[opened:closed]) + line[closed:]
            problems.error(key.place, "yaml-punctuation", _cause("{"), write_this(mended))
            joined += [Broken(key.source, key.line, key.column), value]
        else:
            joined += [_report_cut(start, end, line, problems) if start and start.line == key.line else key, value]
            start = None
    return [*joined, start, start.reworded("")] if start else joined


def _without_colon(stray: Scalar, before: list[Node], *, alone: bool) -> list[Scalar] | None:
    """The key and the value in `{cost 3}` or `{cost:3}`, unless this is more likely the rest of the text before it."""
    found = re.fullmatch(r"([^\W\d][\w.]*)(:| +)([^\s:].*)", stray.text)
    if not found or (alone and found[2] != ":" and not re.fullmatch(r"\w+", found[3])):
        return None
    name, previous = [one.text if isinstance(one, Scalar) else "" for one in before] or ("type", "")
    plain_number = re.compile(r"[-+]?\d+|true|false").fullmatch
    if previous.count("(") > previous.count(")") or not (
        found[2] == ":" or name == "type" or plain_number(previous) or plain_number(found[3])
    ):
        return None
    return [stray.reworded(found[1]), Scalar(stray.source, stray.line, stray.column + found.start(3), found[3])]


def _report_cut(first: Scalar, end: int, line: str, problems: Problems) -> Scalar:
    whole = first.reworded(line[first.column - 1 : end])
    by_hand = write_this(line[: first.column - 1] + quoted(whole.text) + line[end:])
    problems.error(first.place, "yaml-punctuation", _cause(","), quoting_hint(line, by_hand))
    return whole
