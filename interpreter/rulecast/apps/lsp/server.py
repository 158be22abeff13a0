"""Problems as you type, completion, hover, definitions and an outline. All work is done off the protocol's thread."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from rulecast import facade
from rulecast.apps.lsp.buffers import Buffer, Text
from rulecast.base.problems import Problem

T = TypeVar("T")
_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "note": lsp.DiagnosticSeverity.Information,
}
_KINDS = {
    "key": lsp.CompletionItemKind.Property,
    "value": lsp.CompletionItemKind.EnumMember,
    "name": lsp.CompletionItemKind.Variable,
}
_KINDS |= {"function": lsp.CompletionItemKind.Function, "snippet": lsp.CompletionItemKind.Snippet}


class _Outdated(Exception):
    pass


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("rulecast", version("rulecast"), text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self.buffers: dict[str, Buffer] = {}
        self._due: dict[Buffer, bool] = {}  # and whether with examples and bounds
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_checking = False
        self._slow_work = ThreadPoolExecutor(1)

    @property
    def texts(self) -> dict[str, str]:
        return {one.path: one.text.text for one in self.buffers.values() if one.is_ruleset}

    def edited(self, uri: str, written: str, number: int | None) -> Buffer:
        text = Text(written, number, self.workspace.position_codec)
        buffer = self.buffers.setdefault(uri, Buffer(uri, text))
        buffer.text, buffer.is_ruleset = text, buffer.is_ruleset or facade.kind_of_file(text.text) == "ruleset"
        return buffer

    def recheck(self, changed: Buffer, *, in_full: bool) -> None:
        """It, and the open files that extend it."""
        for one in self.buffers.values():
            if one.is_ruleset and (one is changed or not one.checked or changed.path in one.checked[1].paths):
                one.edits += 1
                self._due[one] = in_full
        if not self._is_checking:
            self._is_checking = True
            self._start(self._check_those_due())

    def _start(self, work: Any) -> None:
        self._tasks.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._tasks.discard)

    async def _check_those_due(self) -> None:
        """Keystrokes that come during a check make one more check, not one each."""
        try:
            while self._due:
                buffer = next(iter(self._due))
                in_full, edits = self._due.pop(buffer), buffer.edits
                analysis = await self._analyse(buffer)
                self._publish(buffer, edits, analysis, analysis.problems)
                if in_full and analysis.is_sound:
                    self._start(self._check_in_full(buffer, edits, analysis))
        finally:
            self._is_checking = False

    async def _analyse(self, buffer: Buffer) -> facade.Analysis:
        text = buffer.text
        analysis = await asyncio.to_thread(facade.Analysis, buffer.path, self.texts | {buffer.path: text.text})
        buffer.checked = text, analysis
        buffer.last_readable = analysis if analysis.program else buffer.last_readable
        return analysis

    async def _check_in_full(self, buffer: Buffer, edits: int, analysis: facade.Analysis) -> None:
        def go_on(done: float = 0, total: float = 1) -> None:
            if buffer.edits != edits:
                raise _Outdated

        def work() -> list[Problem]:
            go_on()
            return analysis.every_problem(go_on)

        with suppress(_Outdated):
            self._publish(buffer, edits, analysis, await asyncio.wrap_future(self._slow_work.submit(work)))

    def _publish(self, buffer: Buffer, edits: int, analysis: facade.Analysis, problems: list[Problem]) -> None:
        if buffer.edits == edits:
            found = [_diagnostic(buffer.text, one) for one in facade.findings(analysis, problems)]
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(buffer.uri, found, buffer.text.version))

    def closed(self, uri: str) -> None:
        if buffer := self.buffers.pop(uri, None):
            buffer.edits += 1
            self._due.pop(buffer, None)
            if buffer.is_ruleset:
                self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
                self.recheck(buffer, in_full=False)

    async def ask(self, uri: str, question: Callable[[Text, facade.Analysis], T]) -> T | None:
        buffer = self.buffers.get(uri)
        if buffer is None or not buffer.is_ruleset:
            return None
        text = buffer.text
        analysis = buffer.checked[1] if buffer.checked and buffer.checked[0] is text else await self._analyse(buffer)
        return await asyncio.to_thread(question, text, analysis)

    def shutdown(self) -> None:
        for buffer in self.buffers.values():
            buffer.edits += 1  # which calls off its examples and bounds
        super().shutdown()  # type: ignore[no-untyped-call]


def _diagnostic(text: Text, finding: facade.Finding) -> lsp.Diagnostic:
    severity, code = _SEVERITIES[finding.problem.severity], finding.problem.code
    return lsp.Diagnostic(text.range(*finding.span), finding.message, severity, code, source="rulecast")


server = Server()


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _opened(ls: Server, params: lsp.DidOpenTextDocumentParams) -> None:
    document = params.text_document
    ls.recheck(ls.edited(document.uri, document.text, document.version), in_full=True)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _changed(ls: Server, params: lsp.DidChangeTextDocumentParams) -> None:
    document = params.text_document
    for change in params.content_changes[-1:]:
        ls.recheck(ls.edited(document.uri, change.text, document.version), in_full=False)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
def _saved(ls: Server, params: lsp.DidSaveTextDocumentParams) -> None:
    if buffer := ls.buffers.get(params.text_document.uri):
        ls.recheck(buffer, in_full=True)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.closed(params.text_document.uri)


@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(ls: Server, params: lsp.DidChangeWatchedFilesParams) -> None:
    for change in (one for one in params.changes if one.uri not in ls.buffers):
        ls.recheck(Buffer(change.uri, Text("", None, ls.workspace.position_codec)), in_full=False)


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=[".", "{"]))
async def _completion(ls: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    buffer = ls.buffers.get(params.text_document.uri)
    if buffer is None or not buffer.is_ruleset:
        return []
    text, offset = buffer.text, buffer.text.offset(params.position)
    start, offers = await asyncio.to_thread(facade.completions, buffer.path, ls.texts, offset, buffer.last_readable)
    return [
        lsp.CompletionItem(
            one.label,
            kind=_KINDS[one.kind],
            detail=one.detail or None,
            documentation=one.about or None,
            sort_text=f"{at:04}",
            insert_text_format=lsp.InsertTextFormat.Snippet if one.kind == "snippet" else None,
            text_edit=lsp.TextEdit(text.range(start, offset), one.text),
        )
        for at, one in enumerate(offers)
    ]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
async def _hover(ls: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    words = await ls.ask(
        params.text_document.uri, lambda text, found: facade.hover(found, text.offset(params.position))
    )
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, words)) if words else None


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
async def _definition(ls: Server, params: lsp.DefinitionParams) -> lsp.Location | None:
    place = await ls.ask(
        params.text_document.uri, lambda text, found: facade.definition(found, text.offset(params.position))
    )
    if place is None or place.source.path is None:
        return None
    line, units = place.source.line(place.line), ls.workspace.position_codec.client_num_units
    ends = (lsp.Position(place.line - 1, units(line[: place.column - 1 + width])) for width in (0, place.width))
    uri = next((one.uri for one in ls.buffers.values() if one.path == place.source.path), None)
    return lsp.Location(uri or Path(place.source.path).as_uri(), lsp.Range(*ends))


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
async def _symbols(ls: Server, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol] | None:
    def symbol(text: Text, one: facade.Heading) -> lsp.DocumentSymbol:
        kind, inside = (
            lsp.SymbolKind.Module if one.inside else lsp.SymbolKind.Field,
            [symbol(text, part) for part in one.inside],
        )
        return lsp.DocumentSymbol(
            one.name, kind, text.range(one.span[0], one.end), text.range(*one.span), children=inside
        )

    return await ls.ask(
        params.text_document.uri, lambda text, found: [symbol(text, one) for one in facade.outline(found)]
    )


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
async def _fixes(ls: Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction] | None:
    uri = params.text_document.uri

    def fixes(text: Text, analysis: facade.Analysis) -> list[lsp.CodeAction]:
        start, end = text.offset(params.range.start), text.offset(params.range.end)
        return [
            lsp.CodeAction(
                f"Change to {one.fix[1]}",
                lsp.CodeActionKind.QuickFix,
                [_diagnostic(text, one)],
                is_preferred=True,
                edit=lsp.WorkspaceEdit({uri: [lsp.TextEdit(text.range(*one.fix[0]), one.fix[1])]}),
            )
            for one in facade.findings(analysis, analysis.problems)
            if one.fix and one.span[0] <= end and start <= one.span[1]
        ]

    return await ls.ask(uri, fixes)
