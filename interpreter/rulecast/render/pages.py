"""The rulebook's templates. Whatever goes into one is escaped for its format."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rulecast.base.problems import inert
from rulecast.language.model.program import Program
from rulecast.render import markdown
from rulecast.render.book.chapters import Book
from rulecast.render.book.parts import Step, Text

TEMPLATES = Path(__file__).with_name("templates")


class _Markdown(str):
    """Escaped already."""

    __slots__ = ()


def _noted(anchors: set[str], text: Text | str) -> _Markdown:
    text = Text(text) if isinstance(text, str) else text
    words = f'<a id="{text.id}"></a>' if text.id else ""
    for target, run in text.runs:
        escaped = " " if run[:1] == " " else ""
        escaped += markdown.escaped(run) + (" " if run.strip() and run[-1:] == " " else "")
        words += f"[{escaped}](#{target})" if target in anchors else escaped
    return _Markdown(words + "".join(f"[^{number}]" for number in text.notes) + (" ◆" if text.is_changed else ""))


def _outline(anchors: set[str], steps: list[Step], depth: int = 0, *, numbered: bool = True) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        lead = f"**{markdown.escaped(step.title)}.** " if step.title else ""
        lines = [str(_noted(anchors, line)) for line in step.rule]
        if step.title or step.words.words or not lines:
            lines.insert(0, (lead + _noted(anchors, step.words)).strip())
        else:
            lines[-1] += _noted(anchors, step.words)
        indent = "    " * depth
        yield indent + (f"{number}. " if numbered and not depth else "- ") + f"\\\n{indent}    ".join(lines)
        yield from _outline(anchors, step.inside, depth + 1)


def render_book(
    program: Program, *, as_markdown: bool, hidden: bool = False, only: Sequence[str] = (), top: str = ""
) -> str:
    """`top` is the workbench's own markup, for the head of a page that it serves."""
    book = Book(program, hidden=hidden, only=only)
    noted = partial(_noted, book.anchors)
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=not as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=(lambda value: value if isinstance(value, _Markdown) else markdown.escaped(value))
        if as_markdown
        else None,
    )
    environment.filters |= {
        "noted": noted,
        "as_text": Text,
        "table": lambda rows: _Markdown(markdown.ready_table([list(map(noted, row)) for row in rows])),
        "outline": lambda steps, numbered: _Markdown("\n".join(_outline(book.anchors, steps, numbered=numbered))),
    }
    return inert(environment.get_template("book.md" if as_markdown else "book.html").render(book=book, top=top))
