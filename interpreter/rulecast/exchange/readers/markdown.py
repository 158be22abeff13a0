"""Markdown's tables and numbered lists, with Obsidian's block names and dice links."""

import re
from collections.abc import Iterator
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from rulecast.base.problems import Source
from rulecast.exchange.cell_text import TableLink, with_links
from rulecast.exchange.grids import CellGrid, Rows, grid_of, numbered
from rulecast.exchange.readers.markup import with_raised_numbers, without_tag
from rulecast.exchange.readers.pasted import from_pasted, is_pasted, roll_at_start
from rulecast.exchange.rolls import die_in

_TIMES = re.compile(r"(?<=[\dA-Z)])\*(?=[\w(])|(?<=[^\W_])\*(?=[\dA-Z(])")
_MARKUP = re.compile(r"[\\`*_\[<&]")
_BLOCK_NAME = re.compile(r"\^([\w-]+)")
_WIKI_LINK = re.compile(r"\[\[([^\]|]*)(?:\|([^\]]*))?\]\]")
_DICE_LINK = re.compile(r"`dice: \^([^`]*)`")
_COMMENT = re.compile(r"^ {0,3}(<!--|%%)", re.MULTILINE)
_RULE = re.compile(r"[>\s]*\|?(\s*:?-+:?\s*\|)*(\s*:?-+:?\s*)?")
_TOO_WIDE = "add a column, or write `\\|` for a bar inside a cell"
_TEXT = ("paragraph", "bullet_list", "ordered_list")
_PARSER = MarkdownIt("commonmark")
_BLOCKS = MarkdownIt("commonmark").disable("inline")


def _token_words(token: Any, written: str) -> str:
    """A roll on another table stays in its backticks until its cell is whole."""
    if token.type == "html_inline":
        return "\n" if token.content.lower().startswith("<br") else without_tag(token.content, written)
    if token.type == "code_inline" and (rolled := re.fullmatch(r"dice[-+\w]*:\s*(.*)", token.content)):
        target = _WIKI_LINK.search(rolled[1])
        return f"`dice: ^{re.split('[#^]', target[1])[-1]}`" if target else rolled[1].partition("|")[0]
    return " " if token.type in ("softbreak", "hardbreak") else str(token.content)


def _times(state: Any, only_looking: bool) -> bool:
    """Markdown would take the stars of `2d6*10 gp and 1d4*5 sp` for emphasis."""
    if not _TIMES.match(state.src, state.pos):
        return False
    state.pending += "" if only_looking else "*"
    state.pos += 1
    return True


_PARSER.inline.ruler.before("emphasis", "times", _times)


def _words(written: str) -> str:
    if not _MARKUP.search(written):
        return " ".join(written.split("\n"))
    tokens = _PARSER.parseInline(with_raised_numbers(written))[0].children or []
    words = "".join(_token_words(token, written) for token in tokens)
    return _WIKI_LINK.sub(lambda found: found[2] or found[1], words)


def _linked(words: str) -> str:
    return with_links(words.strip(), _DICE_LINK, lambda found: TableLink(found[1], found[1].replace("-", " ")))


def _cells(line: str) -> list[str]:
    """All of them: Markdown itself drops, in silence, those that the header has no room for."""
    cells = re.split(r"(?<!\\)\|", line.strip(" \t>").removeprefix("|"))
    return [_words(cell.strip().replace("\\|", "|")) for cell in cells]


def _is_rule(line: str) -> bool:
    return "|" in line and "-" in line and _RULE.fullmatch(line.rstrip()) is not None


def has_table(text: str) -> bool:
    return any(map(_is_rule, text.split("\n")))


def _take_tables(lines: list[str]) -> Iterator[tuple[int, Rows]]:
    """Each with the line that it starts on. They are blanked, so that the parser has only the text between them."""
    at = 1
    while at < len(lines):
        if not (_is_rule(lines[at]) and "|" in lines[at - 1]):
            at += 1
            continue
        end = next((end for end in range(at + 1, len(lines)) if "|" not in lines[end]), len(lines))
        end -= end < len(lines) and _is_rule(lines[end])
        yield at, [(row + 1, _cells(lines[row])) for row in range(at - 1, end) if not _is_rule(lines[row])]
        lines[at - 1 : end] = [""] * (end - at + 1)
        at = end + 1


def _items(numbered_list: Any) -> Rows:
    """Each with all that is under it."""
    rows: Rows = []
    counts_itself = len({item.info for item in numbered_list}) == 1  # for those who write `1.` throughout
    for at, item in enumerate(numbered_list):
        inside = (node for node in item.walk(include_self=False) if node.type == "inline" or _is_numbered(node))
        words = " ".join(_words(node.content) if node.type == "inline" else f"{node.info}." for node in inside)
        rows.append((item.map[0] + 1, [str(int(item.info) + at) if counts_itself else item.info, words]))
    return rows


def _is_numbered(node: Any) -> bool:
    return node.type == "list_item" and bool(node.info)


def _ranged_lists(page: Any, source: Source, lines: list[str], notes: list[str]) -> dict[int, tuple[Rows, int]]:
    """Lists that Markdown's own numbering misses in whole or part, with their ends, by the line that they start on."""
    numbered = {node.map[0] for node in page.walk() if _is_numbered(node)}
    runs: list[list[int]] = []
    for top, end in (block.map for block in page if block.type in _TEXT):
        keyed = [roll_at_start(_words(line)) for line in lines[top : min(end, top + 2)]]
        if keyed[0] and runs and not any(map(str.strip, lines[runs[-1][1] : top])):
            runs[-1][1] = end
        elif any(keyed):
            runs.append([top, end])
    found = {}
    for top, end in runs:
        others = [lines[at] for at in range(top, end) if at not in numbered and not lines[at][:1].isspace()]
        spans = [span for line in others if (span := roll_at_start(_words(line)))]
        if any(span.low != span.high for span in spans) or (spans and numbered.isdisjoint(range(top, end))):
            text = Source(source.name, "\n".join(map(_words, lines[top:end])))
            if is_pasted(text):
                placed = Source(source.name, "\n" * top + text.text)
                found[top] = [(line.number, line.cells) for line in from_pasted(placed, notes)[0].lines], end
    return found


def _without_comments(text: str, notes: list[str]) -> str:
    """HTML's and Obsidian's, where they take up whole lines. A table in one is not on the page."""
    kept, start = [], 0
    while opened := _COMMENT.search(text, start):
        end = text.find("-->" if opened[1] == "<!--" else "%%", opened.end())
        if end < 0:
            break
        end += 3 if opened[1] == "<!--" else 2
        kept += [text[start : opened.start()], "\n" * text.count("\n", opened.start(), end)]
        start = end
    notes += [f"comments left out: {len(kept) // 2}"] if kept else []
    return "".join([*kept, text[start:]])


def from_markdown(source: Source, notes: list[str]) -> list[CellGrid]:
    text = re.sub(r"\A---\n.*?\n---\n", lambda front: "\n" * front[0].count("\n"), source.text, flags=re.DOTALL)
    if text != source.text:
        notes.append("left out: the front matter")
    lines = _without_comments(text, notes).split("\n")
    tables = dict(_take_tables(lines))
    page: Any = SyntaxTreeNode(_BLOCKS.parse("\n".join(lines)))
    blocks, ranged = {block.map[0]: block for block in page}, _ranged_lists(page, source, lines, notes)
    unread = {top for top, block in blocks.items() if block.type not in ("heading", "hr")}
    grids: list[CellGrid] = []
    title, lead_in, end_of_list = "", "", 0
    outline: dict[str, str] = {}  # the headings above, by their tags, and the last paragraph

    def grid_here(rows: Rows) -> CellGrid:
        grid = grid_of(_linked(title), source, [(number, [*map(_linked, cells)]) for number, cells in rows])
        return grid._replace(context=" ; ".join(reversed(outline.values())))

    for top in sorted({*tables, *blocks}):
        if rows := tables.get(top):
            grids.append(grid_here(rows)._replace(too_wide=_TOO_WIDE, has_header=any(rows[0][1]) or None))
            outline.pop("p", None)
        elif (block := blocks.get(top)) is None or top < end_of_list:
            continue
        elif top in ranged or block.type == "ordered_list":
            rows, end_of_list = ranged.get(top) or (_items(block), top + 1)
            own = die_in(rows[0][1][0])
            die = "" if own else die_in(lead_in) or die_in(title)
            if len(rows) > 1 and (die or own or not tables):
                unread -= set(range(top, end_of_list))
                grids.append(grid_here([(top, [die, "Result"]), *rows] if die else rows))
        elif block.type == "bullet_list" and (die_in(lead_in) or die_in(title)):
            notes.append(f"left out, as its items have no rolls: the list on line {top + 1}")
        elif block.type in ("heading", "paragraph"):
            text = block[0].content
            outline = {tag: words for tag, words in outline.items() if tag < block.tag} | {block.tag: text}
            if (name := _BLOCK_NAME.match(text)) and grids:
                grids[-1] = grids[-1]._replace(id=name[1])
                unread -= {top} if name[0] == text else set()
            elif block.type == "heading" or re.fullmatch(r"\*\*[^*]+\*\*", text):
                title, lead_in = re.sub(r"^Table\s*[-:–]\s*", "", _words(text)), ""
            else:
                lead_in = text if len(text) < 80 else ""
    for node in (one for one in page.walk() if one.type == "html_block" and "<table" in one.content.lower()):
        notes.append(f"left out: the HTML table on line {node.map[0] + 1}; paste it into a spreadsheet")
    if unread:
        notes.append(f"left out: the text that starts on {numbered(top + 1 for top in sorted(unread))}")
    return grids
