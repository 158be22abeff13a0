"""The YAML view: the editor, beside the odds of the unsaved text. The Rulebook view."""

from collections.abc import Iterator, Mapping
from typing import Any

from markdown_it import MarkdownIt

from rulecast.api.book import book
from rulecast.api.editing import Finding
from rulecast.api.errors import Problem, RulesError
from rulecast.api.rules import Ruleset
from rulecast.api.saving import texts_extended
from rulecast.apps.web.form import as_sentence
from rulecast.apps.web.project import OpenRules, Project
from rulecast.apps.web.view import Context, View
from rulecast.apps.web.views.action_controls import ViewOfAnAction


class EditorView(ViewOfAnAction):
    name, title, layout = "editor", "YAML", "editor"
    marks: list[dict[str, Any]] | None = None
    other_file: dict[str, str] | None = None  # one that the rules extend, in the editor's place

    @classmethod
    def suits(cls, rules: Ruleset) -> bool:
        return True

    def add_controls(self) -> None:
        self.has_odds = bool(self.opened.rules and self.actions_in(self.rules))
        under = texts_extended(self.rules) if self.opened.rules else {}
        self.form.group("Show")
        options = {"-": str(self.opened.file.path)} | {name: f"{name} (only to read)" for name in under}
        shown = self.form.choose("_file", "File", options) if under else "-"
        self.other_file = {"name": shown, "text": under[shown]} if shown in under else None
        if self.has_odds:
            self.choose_action()
            self.add_action(is_folded=True)

    def results(self) -> Iterator[Context]:
        opened = self.opened
        document = self.project.document(opened.name, opened.file.path, opened.text)
        found: Context = {"odds": None, "trouble": [], "problems": self._marked(document.findings()) or opened.problems}
        try:
            found |= self.odds_charts(self.request(), self.rules, opened.previous) if self.has_odds else {}
        except RulesError as error:  # the text is still to be checked
            self.form.blame(error.problems)
            found["trouble"] = [*map(as_sentence, error.problems)]
        yield found | {"unfinished": "" if opened.problems else "the examples and the bounds"}
        if not opened.problems:
            yield {"problems": self._marked(document.findings(in_full=True, progress=self.method.progress))}

    def _marked(self, findings: list[Finding]) -> list[Problem]:
        self.marks = [
            {
                "start": one.span[0],
                "end": one.span[1],
                "severity": one.problem.severity,
                "message": one.message,
                "fix": one.fix and {"start": one.fix[0][0], "end": one.fix[0][1], "text": one.fix[1]},
            }
            for one in findings
        ]
        return [one.problem for one in findings]


def editor_help(project: Project, opened: OpenRules, look: Mapping[str, Any]) -> dict[str, Any]:
    document = project.document(opened.name, opened.file.path, look["text"])
    if look["for"] == "completion":
        start, offers = document.completions(look["at"])
        return {"start": start, "offers": [one._asdict() for one in offers]}
    markdown = MarkdownIt("zero").enable(["emphasis", "backticks", "fence", "escape", "entity"])
    return {"html": markdown.render(document.hover(look["at"]))}


class BookView(View):
    name, title, layout = "book", "Rulebook", "whole"

    def results(self) -> Iterator[Context]:
        yield {"book": book(self.rules)}
