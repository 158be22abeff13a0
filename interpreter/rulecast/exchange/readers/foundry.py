"""Foundry VTT's RollTables, versions 9 to 13."""

import re
from typing import Any

from rulecast.base.english import article
from rulecast.base.problems import RulesError
from rulecast.exchange.cell_text import TableLink, cell_of, spans_of, with_links
from rulecast.exchange.readers.documents import PlacedDict
from rulecast.exchange.readers.markup import words_in
from rulecast.exchange.tables.drafts import KeyedRow, TableDraft, weigh

_LINK = re.compile(r"[@&](\w+)\[([^\]]*)\](?:\{([^}]*)\})?")
_INLINE = re.compile(r"\[\[(?:/(\w+) ?)?((?:[^\[\]#]|\[[^\]]*\])*)(?:#[^\]]*)?\]\](?:\{([^}]*)\})?")
_ID = re.compile(r"[A-Za-z0-9]{16}")
ABILITIES = {"str": "Strength", "dex": "Dexterity", "con": "Constitution"}
ABILITIES |= {"int": "Intelligence", "wis": "Wisdom", "cha": "Charisma"}
_COMMANDS = {"save": "saving throw", "check": "check", "skill": "check", "tool": "check", "damage": "", "attack": ""}
_COMMANDS |= {"healing": "", "heal": "", "concentration": "concentration", "item": "", "award": ""}
_OF_LOOKS = ("format", "average", "activity", "hint", "passive", "rules")


def _inline(found: re.Match[str]) -> str:
    """An inline roll in words: `/save ability=con dc=15` is a DC 15 Constitution saving throw."""
    command, written, label = found.groups()
    if label or command not in _COMMANDS:
        return label or re.sub(r"\s*\[([^\]]*)\]", r" \1", written).strip()
    pairs = [part.rpartition("=")[::2] for part in written.replace('"', "").split()]
    is_test = bool(_COMMANDS[command])
    hard = [value for key, value in pairs if key == "dc" or (is_test and not key and value.isdigit())]
    rest = [value for key, value in pairs if key not in _OF_LOOKS and value not in (*hard, *_OF_LOOKS)]
    words = [ABILITIES.get(word.lower(), "temporary hit points" if word == "temphp" else word) for word in rest]
    return " ".join([*(f"DC {number}" for number in hard), *words, _COMMANDS[command]]).strip()


class _TableReader:
    def __init__(self, tables: set[str]) -> None:
        self.tables = tables  # the ids of those in this file
        self.unlabelled = 0

    def _link(self, found: re.Match[str]) -> str | TableLink:
        kind, target, label = found.groups()
        *path, last = (target.split() or [""])[0].split(".") if kind in ("UUID", "Embed") else target.split(".")
        if not label and (len(last) != 16 or not _ID.fullmatch(last) or last.istitle()):
            label = re.sub(r"\s+\w+=\S+|^\w+=", "", last)
        elif not label:
            self.unlabelled += 1
            what = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", path[-1] if path else kind).lower()
            label = f"(link {self.unlabelled} in Foundry, to {article(what)} {what})"
        return TableLink(last, label) if "RollTable" in (kind, *path) or last in self.tables else label

    def words(self, markup: object) -> str:
        return "" if markup is None else with_links(_INLINE.sub(_inline, words_in(str(markup))), _LINK, self._link)

    def result(self, result: dict[str, Any]) -> str:
        name = self.words(result.get("name"))
        text = self.words(result.get("description")) or self.words(result.get("text"))
        kind, _, target = str(result.get("documentUuid") or "").rpartition(".")
        kind = kind or str(result.get("documentCollection") or result.get("collection") or "")
        target = target or str(result.get("documentId") or result.get("resultId") or "")
        # Before version 13, a link into a compendium does not say what kind of thing it is to.
        if target and (kind.endswith("RollTable") or target in self.tables):
            link = TableLink(target, str(name or text))
            return cell_of([link, ": ", *spans_of(text)] if name and text else [link])
        return cell_of([*spans_of(name), ": ", *spans_of(text)]) if name and text and name != text else name or text

    def draft(self, table: PlacedDict) -> TableDraft:
        formula = str(table.get("formula") or "").strip()
        draft = TableDraft(self.words(table.get("name")), str(table.get("_id") or ""), [""], is_foundry=True)
        draft.about, draft.die = str(self.words(table.get("description"))), formula
        results = [one if isinstance(one, PlacedDict) else PlacedDict({}, table.place) for one in table["results"]]
        try:
            for one in results:
                key = _key(one) if formula else str(one.get("weight", 1))
                draft.rows.append(KeyedRow(key, [self.result(one)], one.place))
            if formula:
                draft.notes.append("rows go by their ranges; weights are ignored")
            else:
                weigh(draft, "their weights, as it has no formula")
        except RulesError as error:
            draft.fault, draft.rows = error, []
        if drawn := sum(str(one.get("drawn")).lower() == "true" for one in results):
            draft.notes.append(f"{drawn} rows are marked as drawn, so Foundry passes over them; here all can come up")
        if str(table.get("replacement")).lower() == "false":
            draft.notes.append("Foundry draws each row only once; here a row can come up again, unless you use a deck")
        if self.unlabelled:
            draft.notes.append(f"warning: {self.unlabelled} links have no label, so their words are not in this file")
        return draft


def _key(result: PlacedDict) -> str:
    ends = result.get("range") or [result.get("rangeL"), result.get("rangeH")]
    if not isinstance(ends, list) or len(ends) != 2 or not all(re.fullmatch(r"-?\d+(\.0)?", str(end)) for end in ends):
        hint = "give it one in Foundry, and export again"
        raise result.place.error("import", "this result has no range of two whole numbers", hint)
    flags = result.get("flags")
    ours = flags.get("rulecast") if isinstance(flags, dict) else None
    if isinstance(ours, dict) and ours.get("exported") == ends:
        return str(ours.get("range"))
    return " to ".join(str(end).removesuffix(".0") for end in ends)


def _is_roll_table(data: Any) -> bool:
    results = data.get("results") if isinstance(data, dict) else None
    if not (isinstance(results, list) and results and isinstance(first := results[0], dict)):
        return False
    return "formula" in data or isinstance(first.get("range"), list) or bool({"rangeL", "text", "drawn"} & first.keys())


def drafts_from(documents: list[Any]) -> list[TableDraft]:
    tables = list(filter(_is_roll_table, documents))
    ids = {str(table.get("_id")) for table in tables}
    return [_TableReader(ids).draft(table) for table in tables]
