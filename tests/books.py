"""Reading a book as a player would."""

import re

# What a player should never meet.
CODE = re.compile(
    r"[a-z]\(|[a-z]_[a-z]|==|!=|>=|<=|; otherwise|is yes|d\d+(?:!|k[hl])|[{}]|\w+ = \w+ [+−] |[\ue000-\uf8ff]"
)


def read(run, arguments):
    """The Markdown, without its links and its padding."""
    book = run(f"book {arguments} --format markdown").stdout
    book = re.sub(r"\[([^\]]*)\]\(#[^)]*\)|<a id[^>]*></a>|\\", lambda found: found[1] or "", book)
    return re.sub(r" +", " ", book)


def rows(book):
    """Those of the first table, each by its first cell, with its other cells by heading."""
    table = re.search(r"(^\|.*\n)+", book, re.MULTILINE)[0]
    head, _, *body = ([cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines())
    return {row[0]: dict(zip(head[1:], row[1:], strict=True)) for row in body}
