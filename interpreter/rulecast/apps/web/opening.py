"""Files that the user opens in the single page: YAML is taken as it is, and anything else is imported."""

import json
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rulecast.api.errors import RulesError
from rulecast.api.exchange import ImportRequest, import_files
from rulecast.api.loading import load
from rulecast.api.saving import files_of, free_path, kind_of
from rulecast.apps.web.project import YAML_ENDINGS, OpenRules, Outcome

_IMPORTED = re.compile(r'# Imported from ".*" into (?P<game>.*)')


def open_uploads(incoming: Path, opened: OpenRules) -> Outcome:
    """Into the current folder. If any of them cannot be read, none is taken."""
    paths = sorted(incoming.iterdir())
    kinds = {path: kind_of(path) for path in paths if path.suffix.lower() in YAML_ENDINGS}
    for path in kinds:
        Path(path.name).write_bytes(path.read_bytes())
    said, address = [f"Opened {', '.join(path.name for path in kinds)}."] if kinds else [], {}
    if rulesets := [path.name for path, kind in kinds.items() if kind not in ("state", "character")]:
        address = {"_rules": max(rulesets, key=_depth)}
    if others := [path for path in paths if path not in kinds]:
        out, words = _import(others, address.get("_rules", opened.name))
        said.append(words)
        address = {"_rules": str(out), "_view": "editor"}
    if states := [path.name for path, kind in kinds.items() if kind == "state"]:
        address = {"_rules": opened.name} | address | {"_view": "table", "_table": states[0]}
    return {"said": " ".join(said), "address": address, "resets": ["*"] if address else []}


def _import(files: list[Path], game: str) -> tuple[Path, str]:
    """Files that come again go beside their earlier import, which may have been edited, and not on top of it."""
    mark = f"# Imported from {json.dumps(files[0].name)} into "
    game = _before_import(mark, game)
    out = free_path(files[0].stem)
    imported = import_files(ImportRequest(files, out=out, extends=game))
    title = f"name: {json.dumps(load(game).program.title, ensure_ascii=False)}"
    text = f"{mark}{game}\n" + re.sub(r"(?m)^name: .*(\n .*)*", lambda _: title, imported.text, count=1)
    if same := next((one for one in Path().glob("*.yaml") if one.read_bytes() == text.encode()), None):
        return same, f"That is imported already, as {same}."
    replace(imported, text=text).write()
    return out, f"Imported into a new house rule of {game}, {out} ({'; '.join(imported.notes).replace('`', '')})."


def _before_import(mark: str, game: str) -> str:
    """What that import went into, if it is the game or only other imports lie on it; otherwise the game."""
    below, seen = game, set()
    while below not in seen and Path(below).is_file():
        seen.add(below)
        if not (found := _IMPORTED.match(Path(below).read_bytes().decode(errors="replace"))):
            break
        below = found["game"].strip()
        if found[0].startswith(mark):
            return below
    return game


def _depth(name: str) -> int:
    """Of several files, the one to open is the one that extends the others."""
    with suppress(RulesError):
        return len(files_of(load(name)))
    return 1_000  # its problems are the first thing to see
