"""Files that the user opens in the single page: YAML is taken as it is, and anything else is imported."""

from contextlib import suppress
from itertools import count
from pathlib import Path

from rulecast.api.errors import RulesError
from rulecast.api.exchange import ImportRequest, import_files
from rulecast.api.loading import load
from rulecast.api.saving import files_of, kind_of
from rulecast.apps.web.project import YAML_ENDINGS, OpenRules, Outcome


def take_in(incoming: Path, opened: OpenRules) -> Outcome:
    """Into the current folder. If any of them cannot be read, none is taken."""
    paths = sorted(incoming.iterdir())
    kinds = {path: kind_of(path) for path in paths if path.suffix.lower() in YAML_ENDINGS}
    for path in kinds:
        Path(path.name).write_bytes(path.read_bytes())
    said, address = [f"Opened {', '.join(path.name for path in kinds)}."] if kinds else [], {}
    if rulesets := [path.name for path, kind in kinds.items() if kind not in ("state", "character")]:
        address = {"_rules": max(rulesets, key=_depth)}
    if others := [path for path in paths if path not in kinds]:
        names = (Path(f"{others[0].stem}{f'-{number}' * (number > 1)}.yaml") for number in count(1))
        out = next(name for name in names if not name.exists())
        imported = import_files(ImportRequest(others, out=out, extends=address.get("_rules", opened.name)))
        imported.write()
        said.append(f"Imported into a new house rule, {out} ({'; '.join(imported.notes).replace('`', '')}).")
        address = {"_rules": str(out), "_view": "editor"}
    if states := [path.name for path, kind in kinds.items() if kind == "state"]:
        address = {"_rules": opened.name} | address | {"_view": "table", "_table": states[0]}
    return {"said": " ".join(said), "address": address, "resets": ["*"] if address else []}


def _depth(name: str) -> int:
    """Of several files, the one to open is the one that extends the others."""
    with suppress(RulesError):
        return len(files_of(load(name)))
    return 1_000  # its problems are the first thing to see
