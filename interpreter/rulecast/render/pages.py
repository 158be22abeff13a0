"""A book as HTML or Markdown. Whatever goes into a template is escaped for its format."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from rulecast.base.problems import inert
from rulecast.language.model.program import Program
from rulecast.phrasing.phrase import Anchor, Marked, Phrase, Reference, phrase, sentence
from rulecast.render import markdown
from rulecast.render.book.chapters import Book
from rulecast.render.book.parts import BookTable, anchor_of, anchors_in, spans_in
from rulecast.render.book.procedures import RuleWriter
from rulecast.words.notes import filled_in

TEMPLATES = Path(__file__).with_name("templates")
_HTML = {
    "link": '<a class="term" href="#{1}">{0}</a>',
    "guess": '<sup><a href="#note-{0}" aria-label="assumption {0}">{0}</a></sup>',
    "change": ' <mark title="From a house rule">◆</mark>',
}
_MARKDOWN = {"link": "[{0}](#{1})", "guess": "[^{0}]", "change": " ◆"}


def _in_markdown(text: object) -> str:
    """It keeps the spaces at its ends."""
    words = str(text)
    inner = markdown.escaped(f"a{words}")[1:] if words.startswith(" ") else markdown.escaped(words)
    return inner + " " * words.endswith(" ")


class _Printer:
    """Resolves the spans of phrases. It numbers the guesses as it meets them, unless there is no room for any."""

    def __init__(self, pages: object, forms: dict[str, str], escaped: Callable[[str], str], *, guesses: bool) -> None:
        self.forms, self.escaped = forms, escaped
        self.anchors = anchors_in(pages)
        marks = [mark for span in spans_in(pages) if isinstance(span, Marked) for mark in span.marks]
        self.has_changes = any(mark.kind == "house rule" for mark in marks)
        texts = dict.fromkeys(mark.text for mark in marks if mark.kind == "assumed" and guesses)
        self.guesses = {text: number for number, text in enumerate(texts, 1)}
        self._placed: set[str] = set()

    def __call__(self, words: Phrase) -> Markup:
        return Markup("".join(self._pieces(words)))

    def _pieces(self, words: Phrase) -> Iterator[str]:
        text, noted = "", set[object]()
        for span in (*words, Marked(())):
            is_link = isinstance(span, Reference) and bool(span.words) and anchor_of(span.thing) in self.anchors
            if not (is_link or isinstance(span, Anchor | Marked)):
                text += str(phrase(span))
                continue
            yield self.escaped(text)
            text = ""
            if isinstance(span, Reference):
                yield self.forms["link"].format(self.escaped(span.words), anchor_of(span.thing))
            elif isinstance(span, Anchor) and (name := anchor_of(span.thing)) not in self._placed:
                self._placed.add(name)
                yield f'<a id="{name}"></a>'
            elif isinstance(span, Marked):
                numbers = {self.guesses.get(mark.text) for mark in span.marks if mark.kind == "assumed"} - noted
                yield from map(self.forms["guess"].format, sorted(filter(None, numbers)))
                yield self.forms["change"] * any(mark.kind == "house rule" for mark in span.marks)
                noted |= numbers


def _abouts(program: Program) -> list[Phrase]:
    """A house rule's own words, then its games' credits."""
    files = [program.source, *sorted(program.source.extends, key=lambda source: source.name)]
    return [filled_in(program, source.about) for source in files if source.about]


def render_book(
    program: Program, *, as_markdown: bool, hidden: bool = False, exact: bool = False, only: Sequence[str] = ()
) -> str:
    """On a screen, the exact rule is there in any case, folded away."""
    book = Book(RuleWriter(program, hidden=hidden, exact=exact or not as_markdown))
    pages = list(book.only(only)) if only else [book.whole()]
    forms, escaped = (_MARKDOWN, _in_markdown) if as_markdown else (_HTML, lambda text: str(escape(text)))
    printer = _Printer(pages, forms, escaped, guesses=any(one.style != "card" for one in pages))

    def finalize(value: object) -> object:
        if isinstance(value, Phrase):
            return printer(value)
        return value if isinstance(value, Markup) or not as_markdown else _in_markdown(value)

    def table(grid: BookTable) -> Markup:
        return Markup(markdown.ready_table([list(map(printer, row)) for row in (grid.head, *grid.rows)]))

    environment = Environment(
        loader=FileSystemLoader(TEMPLATES),
        autoescape=not as_markdown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        finalize=finalize,
    )
    environment.filters.update(kind=lambda block: type(block).__name__, table=table, anchor=anchor_of, plain=str)
    page = environment.get_template("book.md" if as_markdown else "book.html").render(
        title=program.title,
        abouts=_abouts(program),
        printouts=pages,
        exact=exact,
        has_changes=printer.has_changes,
        footnotes=list(map(sentence, printer.guesses)),
    )
    return inert(page)
