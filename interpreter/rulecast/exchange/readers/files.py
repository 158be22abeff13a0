"""Which reader a file is for."""

import re
from pathlib import PurePath

from rulecast.base.files import decode
from rulecast.base.problems import Source, argument_place, whole_file
from rulecast.exchange.grids import CellGrid
from rulecast.exchange.readers import documents, foundry, markdown
from rulecast.exchange.readers.delimited import from_delimited
from rulecast.exchange.readers.five_e_tools import from_five_e_tools
from rulecast.exchange.readers.pasted import from_pasted, is_pasted
from rulecast.exchange.readers.records import from_records
from rulecast.exchange.request import ImportRequest
from rulecast.exchange.tables.drafts import TableDraft

Contents = tuple[list[CellGrid], list[TableDraft]]  # Foundry's tables need no finding
_XML = re.compile(r"\s*<(\?xml|!doctype|[\w:]+( [^<>]*)?>\s*<)", re.IGNORECASE)


def read_file(name: str, data: bytes, request: ImportRequest, notes: list[str]) -> Contents:
    ending, separator = PurePath(name).suffix.lower(), request.separator
    if data.startswith(b"\xd0\xcf\x11\xe0") or ending in (".ods", ".numbers", ".pdf", ".docx"):
        hint = "paste its table into a .txt file" if ending in (".pdf", ".docx") else "save it as .xlsx or CSV"
        raise whole_file(name).error("import", "this kind of file cannot be read", hint)
    if data.startswith(b"PK\x03\x04"):
        from rulecast.exchange.readers.workbook import from_workbook

        notes.append("format: Excel workbook")
        return from_workbook(name, data, notes), []
    text = _text_of(name, data, request.encoding, notes)
    source = Source(name, re.sub(r"(?m)^```\w* *$", "", text))  # a chat puts a fence around what it gives
    is_markdown = ending in (".md", ".markdown")
    if ending == ".xml" or (_XML.match(source.text) and not is_markdown):
        hint = "open it in a spreadsheet and save it as CSV, or convert it to JSON"
        raise whole_file(name).error("import", "this is XML or HTML, which cannot be read", hint)
    if ending in (".yaml", ".yml"):
        return _from_documents(source, documents.from_yaml(source), request, notes)
    if ending in (".json", ".db") or re.match(r'\s*\[?\s*\{\s*"', source.text):
        return _from_documents(source, documents.from_json(source), request, notes)
    if (is_markdown or (ending not in (".csv", ".tsv") and markdown.has_table(source.text))) and not separator:
        left_out: list[str] = []
        grids = markdown.from_markdown(source if markdown.has_table(source.text) else Source(name, text), left_out)
        if grids or (is_markdown and not is_pasted(source) and source.text == text):
            notes += ["format: Markdown", *left_out]
            return grids, []
    if not separator and is_pasted(source):
        notes.append("format: plain text")
        return from_pasted(source, notes), []
    return from_delimited(source, separator, notes), []


def _text_of(name: str, data: bytes, given: str | None, notes: list[str]) -> str:
    try:
        text, encoding = decode(data.decode(given).encode("utf-8") if given else data, name)
    except (LookupError, UnicodeError) as error:
        message = f"{name} cannot be read that way: {error}"
        raise argument_place(given or name).error("encoding", message, "try another, such as cp1250") from None
    guessed = " (a guess: if letters look wrong, give --encoding)" if encoding == "windows-1252" else ""
    notes.append(f"encoding: {given or encoding}{guessed}")
    return text


def _from_documents(source: Source, found: list[object], request: ImportRequest, notes: list[str]) -> Contents:
    data = found[0] if len(found) == 1 else found
    if drafts := foundry.drafts_from(data if isinstance(data, list) else [data]):
        notes.append("format: Foundry RollTable")
        return [], drafts
    readings = [("5etools", from_five_e_tools(source.name, found)), ("a list of records", from_records(data))]
    for kind, reading in reversed(readings) if request.is_for_a_list else readings:
        if grids := list(reading):
            notes.append(f"format: {kind}")
            return grids, []
    message = "this is not a list of records, a Foundry RollTable or a 5etools table"
    raise whole_file(source.name).error("import", message, 'a list looks like [{"name": "Axe", "cost": 3}]')
