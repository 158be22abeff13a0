"""The worker's side of the workbench. Pyodide gives worker.js the value of the last line."""

import importlib
import json
import sys
from collections.abc import Callable
from pathlib import Path

from pyodide.ffi import run_sync  # type: ignore[import-not-found]

from rulecast.apps.web.workbench import Workbench


def start(incoming: str, unpack: Callable[[str], object]) -> Callable[..., None]:
    class UnpackOnImport:
        """A large package, which most questions do without, is a part of its own."""

        def find_spec(self, name: str, *_: object) -> None:
            if name in ("numpy", "openpyxl"):
                unpack(name)
                importlib.invalidate_caches()

    sys.meta_path.insert(0, UnpackOnImport())
    workbench = Workbench(None, incoming=Path(incoming))

    def answer(request: str, send: Callable[[str], None], pause: Callable[[], object]) -> None:
        def is_abandoned() -> bool:
            return bool((waiting := pause()) and run_sync(waiting))

        for one in workbench.answers(json.loads(request), is_abandoned):
            send(json.dumps(one))

    return answer


start  # noqa: B018
