"""The Rulebook view."""

from collections.abc import Iterator

from rulecast.api.book import book
from rulecast.apps.web.view import Context, View


class BookView(View):
    name, title, layout = "book", "Rulebook", "whole"

    def results(self) -> Iterator[Context]:
        yield {"book": book(self.rules)}
