"""The prompt of `play` on a terminal. Nothing else imports prompt_toolkit."""

from __future__ import annotations

from collections.abc import Iterator

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.formatted_text import FormattedText

from rulecast.api.errors import inert
from rulecast.api.play import Question, Session


class _Words(Completer):
    def __init__(self, session: Session) -> None:
        self.session = session

    def get_completions(self, document: Document, complete_event: CompleteEvent) -> Iterator[Completion]:
        begun, words = self.session.complete(document.text_before_cursor)
        return (Completion(inert(word), -begun, display_meta=inert(note)) for word, note in words.items())


class Prompt:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._lines: PromptSession[str] = PromptSession(complete_while_typing=False, reserve_space_for_menu=6)
        self._answers: PromptSession[str] = PromptSession()  # apart, so that the history holds no dice
        self._pasted: list[str] = []

    def line(self) -> str:
        """Of several that are pasted at once, each waits at a prompt of its own."""
        message = FormattedText([("bold ansicyan", f"{inert(self._session.heading)}> ")])
        waiting = self._pasted.pop(0) if self._pasted else ""
        pasted, self._pasted = self._pasted, []  # Ctrl-C drops them all
        first, *rest = self._lines.prompt(message, completer=_Words(self._session), default=waiting).split("\n")
        self._pasted = [one for one in rest if one.strip()] + pasted
        return first

    def answer(self, question: Question) -> str:
        asked = (f"  {question.complaint}\n" if question.complaint else "") + f"{question.text}: "
        return self._answers.prompt(inert(asked), placeholder=[("ansibrightblack", "Enter leaves it to Rulecast")])
