"""Results that are other tables of the same import."""

from collections.abc import Iterable, Iterator

from rulecast.base import limits
from rulecast.base.names import fold, listed
from rulecast.exchange.drafts import TableDraft
from rulecast.exchange.grids import LINK
from rulecast.exchange.range_tables import RangeTable


class Links:
    """Tables are known by their place among the drafts."""

    def __init__(self, drafts: list[TableDraft]) -> None:
        known = {fold(name): at for at, draft in enumerate(drafts) for name in (draft.title, draft.id) if name}
        self.of: list[dict[str, tuple[int | None, str]]] = []
        for draft in drafts:
            links = (link for row in draft.rows for cell in row.cells for link in LINK.findall(cell))
            self.of.append({key: (known.get(fold(key), known.get(fold(words))), words) for key, words in links})

    def targets(self, at: int) -> Iterator[int]:
        return (target for target, _ in self.of[at].values() if target is not None)

    def reached(self, starts: Iterable[int]) -> list[int]:
        found = list(starts)
        seen = set(found)
        for at in found:
            found += [target for target in dict.fromkeys(self.targets(at)) if target not in seen]
            seen.update(self.targets(at))
        return found

    def look_ups(
        self, tables: dict[int, tuple[str, RangeTable]], notes: dict[int, list[str]]
    ) -> dict[int, dict[str, str]]:
        """For each table, the template that rolls each link. One that would go round in a circle stays words."""
        found: dict[int, dict[str, str]] = {}
        depths: dict[int, int] = {}

        def visit(at: int, depth: int) -> None:
            found[at], words, deepest = {}, dict[str, list[str]](), 0
            for key, (target, label) in self.of[at].items():
                if target is None or target not in tables:
                    words.setdefault("it is no table of this import", []).append(label)
                    continue
                name, table = tables[target]
                if target not in found and depth < limits.CALL_DEPTH // 3:
                    visit(target, depth + 1)
                if table.roll is None or len(table.columns) > 1:
                    words.setdefault("it has no roll, or several columns", []).append(label)
                elif depths.get(target, limits.CALL_DEPTH) >= limits.CALL_DEPTH // 3:
                    words.setdefault("it would go round in a circle, or too deep", []).append(label)
                else:
                    found[at][key] = f"{{{name}[{table.roll}].{next(iter(table.columns))}}}"
                    deepest = max(deepest, depths[target] + 1)
            depths[at] = deepest
            notes[at] += [f"{len(found[at])} links roll on other tables"] if found[at] else []
            notes[at] += [f"only named, as {why}: {listed(labels)}" for why, labels in words.items()]

        for at in tables:
            if at not in found:
                visit(at, 0)
        return found
