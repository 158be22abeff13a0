"""Which files the pre-commit hook covers.

pre-commit passes only the staged files, but a change to one of those, or its removal, can break a file that extends it.
"""

import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

HOOK = "rulecast-check"
USUAL_FILES = r"(^|/)rulesets/.*\.ya?ml$"


def _settings(*, strict: bool) -> list[dict[str, Any]]:
    """Each use of the hook in pre-commit's configuration that may be the one now running."""
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError, AttributeError):
        whole = yaml.safe_load(Path(".pre-commit-config.yaml").read_bytes())
        hooks = [hook | {"whole": whole} for repo in whole["repos"] for hook in repo["hooks"] if hook["id"] == HOOK]
        return [hook for hook in hooks if ("--strict" in hook.get("args", ())) == strict] or hooks
    return []


def _matches(settings: dict[str, Any], path: str, usual: str) -> bool:
    return bool(re.search(settings.get("files", usual), path)) and not re.search(settings.get("exclude", "^$"), path)


def files_covered(staged: Sequence[str], *, strict: bool) -> list[str]:
    try:
        listed = subprocess.run(["git", "ls-files", "-z"], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return []
    tracked = [name for name in os.fsdecode(listed).split("\0") if name.lower().endswith((".yaml", ".yml", ".json"))]
    if hooks := _settings(strict=strict):
        covered = (
            name
            for name in tracked
            for hook in hooks
            if _matches(hook, name, USUAL_FILES) and _matches(hook["whole"], name, "")
        )
    else:
        folders = {os.path.dirname(name) for name in staged}
        covered = (name for name in tracked if _matches({}, name, USUAL_FILES) or os.path.dirname(name) in folders)
    return [name for name in covered if os.path.isfile(name)]
