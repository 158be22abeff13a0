"""The Rulebook view."""

from collections.abc import Iterator

from rulecast.apps.web.view import Context, View
from rulecast.render.pages import render_book


class BookView(View):
    name, title, layout = "book", "Rulebook", "whole"

    def results(self) -> Iterator[Context]:
        yield {"book": render_book(self.rules.program, as_markdown=False)}
