"""Problems as you type, completion, hover, definitions and an outline. All work is done off the protocol's thread."""

import asyncio
import re
import sys
from bisect import bisect_right
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import reduce
from importlib.metadata import version
from itertools import accumulate
from pathlib import Path
from typing import Any

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

from rulecast.api.editing import Document, Finding, Heading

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


class Buffer:
    """One version of an open file, and places in it as the protocol counts."""

    def __init__(self, uri: str, version: int | None, document: Document) -> None:
        self.uri, self.version, self.document = uri, version, document
        self._lines = document.text.split("\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self._lines)]

    @property
    def is_current(self) -> bool:
        """A change to the file, or to what it extends, makes another buffer."""
        return server.buffers.get(self.uri) is self

    def offset(self, position: lsp.Position) -> int:
        line = min(position.line, len(self._lines) - 1)
        units = list(accumulate(map(_units, self._lines[line][: position.character])))
        return self._starts[line] + bisect_right(units, position.character)

    def _position(self, offset: int) -> lsp.Position:
        line = bisect_right(self._starts, min(offset, len(self.document.text))) - 1
        return lsp.Position(line, _units(self.document.text[self._starts[line] : offset]))

    def range(self, start: int, end: int) -> lsp.Range:
        return lsp.Range(self._position(start), self._position(end))

    def diagnostic(self, finding: Finding) -> lsp.Diagnostic:
        severity, code = _SEVERITIES[finding.problem.severity], finding.problem.code
        return lsp.Diagnostic(self.range(*finding.span), finding.message, severity, code, source="rulecast")


class Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__("rulecast", version("rulecast"), text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self.buffers: dict[str, Buffer] = {}  # a file that was once a ruleset stays one while it is half typed
        self.was_shut_down, self.exit_status = False, 0
        self._checks: set[asyncio.Task[None]] = set()
        self._quick_work, self._slow_work = ThreadPoolExecutor(1), ThreadPoolExecutor(1)

    @property
    def _texts(self) -> dict[str, str]:
        return {one.document.path: one.document.text for one in self.buffers.values()}

    def edited(self, uri: str, text: str, number: int | None, *, in_full: bool = False) -> None:
        """`in_full` runs the examples and the bounds too."""
        path, last = to_fs_path(uri) or re.sub(r"\W", "_", uri), self.buffers.get(uri)
        document = Document(path, text, texts=self._texts, previous=last.document if last else None)
        if last or document.is_ruleset:
            self.buffers[uri] = Buffer(uri, number, document)
            self._checks.add(task := asyncio.ensure_future(self._check(self.buffers[uri], in_full)))
            task.add_done_callback(self._checks.discard)

    def check_the_stale(self) -> None:
        for buffer in [*self.buffers.values()]:
            if buffer.document.is_stale(self._texts):
                self.edited(buffer.uri, buffer.document.text, buffer.version)

    async def _check(self, buffer: Buffer, in_full: bool) -> None:
        """A buffer that is outdated by its turn is passed over, so keystrokes during a check make just one more."""

        def go_on(done: float = 0, total: float = 1) -> None:
            if not buffer.is_current:
                raise _Outdated

        def find(in_full: bool) -> list[lsp.Diagnostic]:
            go_on()
            return [*map(buffer.diagnostic, buffer.document.findings(in_full=in_full, progress=go_on))]

        async def publish(worker: ThreadPoolExecutor, in_full: bool) -> None:
            found = await asyncio.wrap_future(worker.submit(find, in_full))
            go_on()
            self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(buffer.uri, found, buffer.version))

        with suppress(_Outdated):
            await publish(self._quick_work, in_full=False)
            self.check_the_stale()
            if in_full and buffer.document.rules():
                await publish(self._slow_work, in_full=True)

    def client_can(self, capability: str) -> bool:
        abilities: Any = self.client_capabilities
        return bool(reduce(lambda known, name: getattr(known, name, None), capability.split("."), abilities))

    def shutdown(self) -> None:
        self.buffers.clear()  # which calls off their checks
        super().shutdown()  # type: ignore[no-untyped-call]


server = Server()


def serve() -> int:
    """Until the editor says to exit, or goes. Gives the exit status."""
    # pygls closes the stream that it writes to, so it gets one of its own.
    with open(sys.stdout.fileno(), "wb", closefd=False) as stream:
        server.start_io(stdout=stream)
    return server.exit_status


def _units(text: str) -> int:
    return int(server.workspace.position_codec.client_num_units(text))


def _answers(method: str, options: object = None) -> Callable[[Callable[[Buffer, Any], object]], object]:
    """Registers a function of a buffer and a request about it, to be run in a thread."""

    def register(answer: Callable[[Buffer, Any], object]) -> object:
        async def handle(params: Any) -> object:
            buffer = server.buffers.get(params.text_document.uri)
            return await asyncio.to_thread(answer, buffer, params) if buffer else None

        return server.feature(method, options)(handle)

    return register


@server.feature(lsp.INITIALIZED)
def _initialized(params: lsp.InitializedParams) -> None:
    if server.client_can("workspace.did_change_watched_files.dynamic_registration"):
        files = lsp.DidChangeWatchedFilesRegistrationOptions([lsp.FileSystemWatcher("**/*.{yaml,yml,json}")])
        watcher = lsp.Registration("rulesets", lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES, files)
        server.client_register_capability(lsp.RegistrationParams([watcher]))


@server.feature(lsp.SHUTDOWN)
def _shut_down(params: None) -> None:
    server.was_shut_down = True
    server.buffers.clear()


@server.feature(lsp.EXIT)
def _exit(params: None) -> None:
    server.exit_status = 0 if server.was_shut_down else 1


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def _opened(params: lsp.DidOpenTextDocumentParams) -> None:
    server.edited(params.text_document.uri, params.text_document.text, params.text_document.version, in_full=True)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def _changed(params: lsp.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes[-1:]:
        server.edited(params.text_document.uri, change.text, params.text_document.version)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
def _saved(params: lsp.DidSaveTextDocumentParams) -> None:
    if buffer := server.buffers.get(params.text_document.uri):
        server.edited(buffer.uri, buffer.document.text, buffer.version, in_full=True)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def _closed(params: lsp.DidCloseTextDocumentParams) -> None:
    if buffer := server.buffers.pop(params.text_document.uri, None):
        server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(buffer.uri, []))
        server.check_the_stale()


@server.feature(lsp.WORKSPACE_DID_CHANGE_WATCHED_FILES)
def _changed_on_disk(params: lsp.DidChangeWatchedFilesParams) -> None:
    server.check_the_stale()


@_answers(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=[".", "{"]))
def _completion(buffer: Buffer, params: lsp.CompletionParams) -> list[lsp.CompletionItem]:
    takes_snippets = server.client_can("text_document.completion.completion_item.snippet_support")
    start, found = buffer.document.completions(offset := buffer.offset(params.position))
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


@_answers(lsp.TEXT_DOCUMENT_HOVER)
def _hover(buffer: Buffer, params: lsp.HoverParams) -> lsp.Hover | None:
    words = buffer.document.hover(buffer.offset(params.position))
    return lsp.Hover(lsp.MarkupContent(lsp.MarkupKind.Markdown, words)) if words else None


@_answers(lsp.TEXT_DOCUMENT_DEFINITION)
def _definition(buffer: Buffer, params: lsp.DefinitionParams) -> lsp.Location | None:
    if (found := buffer.document.definition(buffer.offset(params.position))) is None:
        return None
    ends = (lsp.Position(found.line - 1, _units(found.line_text[:end])) for end in (found.start, found.end))
    uri = next((one.uri for one in [*server.buffers.values()] if one.document.path == found.path), None)
    return lsp.Location(uri or Path(found.path).as_uri(), lsp.Range(*ends))


@_answers(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL)
def _symbols(buffer: Buffer, params: lsp.DocumentSymbolParams) -> list[lsp.DocumentSymbol]:
    def symbol(heading: Heading) -> lsp.DocumentSymbol:
        kind = lsp.SymbolKind.Module if heading.inside else lsp.SymbolKind.Field
        whole, name = buffer.range(heading.span[0], heading.end), buffer.range(*heading.span)
        return lsp.DocumentSymbol(heading.name, kind, whole, name, children=[*map(symbol, heading.inside)])

    return [*map(symbol, buffer.document.outline())]


@_answers(lsp.TEXT_DOCUMENT_CODE_ACTION, lsp.CodeActionOptions([lsp.CodeActionKind.QuickFix]))
def _fixes(buffer: Buffer, params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    start, end = buffer.offset(params.range.start), buffer.offset(params.range.end)
    return [
        lsp.CodeAction(
            f"Change to {one.fix[1]}",
            lsp.CodeActionKind.QuickFix,
            [buffer.diagnostic(one)],
            is_preferred=True,
            edit=lsp.WorkspaceEdit({buffer.uri: [lsp.TextEdit(buffer.range(*one.fix[0]), one.fix[1])]}),
        )
        for one in buffer.document.findings()
        if one.fix and one.span[0] <= end and start <= one.span[1]
    ]
