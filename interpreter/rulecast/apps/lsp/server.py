"""Problems as you type, completion, hover, definitions and an outline. All work is done off the protocol's thread."""

from __future__ import annotations

import asyncio
import sys
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import reduce
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from rulecast.api.editing import Document, Finding, Heading
from rulecast.apps.lsp.buffers import Buffer, path_of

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
    "function": lsp.CompletionItemKind.Function,
    "snippet": lsp.CompletionItemKind.Snippet,
}


class _Outdated(Exception):
    pass


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("rulecast", version("rulecast"), text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self.buffers: dict[str, Buffer] = {}  # a file that was once a ruleset stays one while it is half typed
        self.was_shut_down = False
        self.exit_status = 0
        self._due: dict[str, bool] = {}  # and whether with examples and bounds
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_checking = False
        self._slow_work = ThreadPoolExecutor(1)

    @property
    def _texts(self) -> dict[str, str]:
        return {one.document.path: one.document.text for one in self.buffers.values()}

    def edited(self, uri: str, text: str, number: int | None, *, in_full: bool) -> None:
        if uri in self.buffers or Document(path_of(uri), text).is_ruleset:
            self._renew(uri, text, number)
            self._due[uri] = in_full
            self.recheck()

    def _renew(self, uri: str, text: str, number: int | None) -> None:
        previous = self.buffers[uri].document if uri in self.buffers else None
        document = Document(path_of(uri), text, texts=self._texts, previous=previous)
        self.buffers[uri] = Buffer(uri, number, document, self.workspace.position_codec)

    def recheck(self) -> None:
        """Those that are due, and those that extend a file that has changed."""
        if not self._is_checking:
            self._is_checking = True
            self._start(self._check_those_due())

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        self._tasks.add(task := asyncio.ensure_future(work))
        task.add_done_callback(self._tasks.discard)

    def _next_due(self) -> tuple[Buffer, bool] | None:
        for uri, buffer in self.buffers.items():
            if buffer.document.is_stale(self._texts):
                self._renew(uri, buffer.document.text, buffer.version)
                self._due.setdefault(uri, False)
        return next(((self.buffers[uri], self._due.pop(uri)) for uri in self._due), None)

    async def _check_those_due(self) -> None:
        """Keystrokes that come during a check make one more check, not one each."""
        try:
            while due := self._next_due():
                buffer, in_full = due
                self._publish(buffer, await asyncio.to_thread(buffer.document.findings))
                if in_full and buffer.document.rules():
                    self._start(self._check_in_full(buffer))
        finally:
            self._is_checking = False

    async def _check_in_full(self, buffer: Buffer) -> None:
        def go_on(done: float = 0, total: float = 1) -> None:
            if self.buffers.get(buffer.uri) is not buffer:
                raise _Outdated

        def work() -> list[Finding]:
            go_on()
            return buffer.document.findings(in_full=True, progress=go_on)

        with suppress(_Outdated):
            self._publish(buffer, await asyncio.wrap_future(self._slow_work.submit(work)))

    def _publish(self, buffer: Buffer, findings: list[Finding]) -> None:
        if self.buffers.get(buffer.uri) is buffer:
            found = [_diagnostic(buffer, one) for one in findings]
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(buffer.uri, found, buffer.version))

    def closed(self, uri: str) -> None:
        if self.buffers.pop(uri, None):
            self._due.pop(uri, None)
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, []))
            self.recheck()

    async def ask(self, about: lsp.TextDocumentIdentifier, question: Callable[[Buffer], T]) -> T | None:
        buffer = self.buffers.get(about.uri)
        return await asyncio.to_thread(question, buffer) if buffer else None

    def client_can(self, capability: str) -> bool:
        abilities: Any = self.client_capabilities
        return bool(reduce(lambda known, name: getattr(known, name, None), capability.split("."), abilities))

    def call_off_work(self) -> None:
        self._due.clear()
        self.buffers.clear()

    def shutdown(self) -> None:
        self.call_off_work()
        super().shutdown()  # type: ignore[no-untyped-call]


def _diagnostic(buffer: Buffer, finding: Finding) -> lsp.Diagnostic:
    severity, code = _SEVERITIES[finding.problem.severity], finding.problem.code
    return lsp.Diagnostic(buffer.range(*finding.span), finding.message, severity, code, source="rulecast")


server = Server()


def serve() -> int:
    """Until the editor says to exit, or goes. Gives the exit status."""
    # pygls closes the stream that it writes to, so it gets one of its own.
    with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
        server.start_io(stdout=stream)
    return server.exit_status


@server.feature(lsp.INITIALIZED)
def _initialized(ls: Server, params: lsp.InitializedParams) -> None:
    if ls.client_can("workspace.did_change_watched_files.dynamic_registration"):
        files = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher("**/*.{yaml,yml,json}")])
        watcher = lsp.Registration("rulesets", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, files)
        ls.client_register_capability(lsp.RegistrationParams([watcher]))


@server.feature(lsp.SHUTDOWN)
def _shut_down(ls: Server, params: None) -> None:
    ls.was_shut_down = True
    ls.call_off_work()


@server.feature(lsp.EXIT)
def _exit(ls: Server, params: None) -> None:
    ls.exit_status = 0 if ls.was_shut_down else 1


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _opened(ls: Server, params: lsp.DidOpenTextDocumentParams) -> None:
    opened = params.text_document
    ls.edited(opened.uri, opened.text, opened.version, in_full=True)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _changed(ls: Server, params: lsp.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes[-1:]:
        ls.edited(params.text_document.uri, change.text, params.text_document.version, in_full=False)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
def _saved(ls: Server, params: lsp.DidSaveTextDocumentParams) -> None:
    if buffer := ls.buffers.get(params.text_document.uri):
        ls.edited(buffer.uri, buffer.document.text, buffer.version, in_full=True)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(ls: Server, params: lsp.DidCloseTextDocumentParams) -> None:
    ls.closed(params.text_document.uri)


@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(ls: Server, params: lsp.DidChangeWatchedFilesParams) -> None:
    ls.recheck()


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=[".", "{"]))
async def _completion(ls: Server, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    takes_snippets = ls.client_can("text_document.completion.completion_item.snippet_support")

    def items(buffer: Buffer) -> list[lsp.CompletionItem]:
        offset = buffer.offset(params.position)
        start, found = buffer.document.completions(offset)
        return [
            lsp.CompletionItem(
                one.label,
                kind=_KINDS[one.kind],
                detail=one.detail or None,
                documentation=one.about or None,
                sort_text=f"{at:04}",
                insert_text_format=lsp.InsertTextFormat.Snippet if takes_snippets and one.snippet else None,
                text_edit=lsp.TextEdit(buffer.range(start, offset), (takes_snippets and one.snippet) or one.text),
            )
            for at, one in enumerate(found)
        ]

    return await ls.ask(params.text_document, items) or []


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
async def _hover(ls: Server, params: lsp.HoverParams) -> lsp.Hover | None:
    words = await ls.ask(params.text_document, lambda buffer: buffer.document.hover(buffer.offset(params.position)))
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, words)) if words else None


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
async def _definition(ls: Server, params: lsp.DefinitionParams) -> lsp.Location | None:
    found = await ls.ask(params.text_document, lambda one: one.document.definition(one.offset(params.position)))
    if found is None:
        return None
    units = ls.workspace.position_codec.client_num_units
    ends = (lsp.Position(found.line - 1, units(found.line_text[:end])) for end in (found.start, found.end))
    uri = next((one.uri for one in ls.buffers.values() if one.document.path == found.path), None)
    return lsp.Location(uri or Path(found.path).as_uri(), lsp.Range(*ends))


@server.feature(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
async def _symbols(ls: Server, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol] | None:
    def symbol(buffer: Buffer, heading: Heading) -> lsp.DocumentSymbol:
        kind = lsp.SymbolKind.Module if heading.inside else lsp.SymbolKind.Field
        whole, name = buffer.range(heading.span[0], heading.end), buffer.range(*heading.span)
        inside = [symbol(buffer, one) for one in heading.inside]
        return lsp.DocumentSymbol(heading.name, kind, whole, name, children=inside)

    return await ls.ask(params.text_document, lambda buffer: [symbol(buffer, one) for one in buffer.document.outline()])


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
async def _fixes(ls: Server, params: lsp.CodeActionParams) -> list[lsp.CodeAction] | None:
    def fixes(buffer: Buffer) -> list[lsp.CodeAction]:
        start, end = buffer.offset(params.range.start), buffer.offset(params.range.end)
        return [
            lsp.CodeAction(
                f"Change to {one.fix[1]}",
                lsp.CodeActionKind.QuickFix,
                [_diagnostic(buffer, one)],
                is_preferred=True,
                edit=lsp.WorkspaceEdit({buffer.uri: [lsp.TextEdit(buffer.range(*one.fix[0]), one.fix[1])]}),
            )
            for one in buffer.document.findings()
            if one.fix and one.span[0] <= end and start <= one.span[1]
        ]

    return await ls.ask(params.text_document, fixes)
