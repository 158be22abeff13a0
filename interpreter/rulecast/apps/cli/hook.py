"""Which files the pre-commit hook covers.

pre-commit passes only the staged files, but a change to one of those, or its removal, can break a file that extends it.
"""

import argparse
import os
import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
import yaml

HOOK = "rulecast-check"
USUAL_FILES = r"(^|/)rulesets/.*\.ya?ml$"
_USUAL_CONFIGURATION = ".pre-commit-config.yaml"


def tracked_files(*options: str) -> list[str] | None:
    """None outside a repository."""
    try:
        listed = subprocess.run(["git", "ls-files", "-z", *options], capture_output=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError):
        return None
    return os.fsdecode(listed).split("\0")[:-1]


def _pre_commit_arguments() -> list[str]:
    """pre-commit does not tell a hook which configuration it runs under. Only its own command line says."""
    with suppress(psutil.Error):
        for parent in psutil.Process().parents() if "PRE_COMMIT" in os.environ else ():
            arguments: list[str] = parent.cmdline()
            if any(re.search(r"(pre[-_]commit|prek)(\.exe)?$", argument) for argument in arguments[:3]):
                return arguments
    return []


def _configuration() -> Path:
    parser = argparse.ArgumentParser(add_help=False)
    parser.add_argument("-c", "--config", default=_USUAL_CONFIGURATION)
    name = parser.parse_known_args(_pre_commit_arguments())[0].config
    # It is named from where the command was typed, which pre-commit has left for the top of the repository.
    return typed if (typed := Path(os.environ.get("PWD", ""), name)).is_file() else Path(name)


def _settings(*, strict: bool) -> list[dict[str, Any]]:
    """Each use of the hook in pre-commit's configuration that may be the one now running."""
    with suppress(OSError, yaml.YAMLError, LookupError, TypeError, AttributeError):
        whole = yaml.safe_load(_configuration().read_bytes())
        hooks = [hook | {"whole": whole} for repo in whole["repos"] for hook in repo["hooks"] if hook["id"] == HOOK]
        return [hook for hook in hooks if ("--strict" in hook.get("args", ())) == strict] or hooks
    return []


def _matches(settings: dict[str, Any], path: str, usual: str) -> bool:
    return bool(re.search(settings.get("files", usual), path)) and not re.search(settings.get("exclude", "^$"), path)


def files_covered(staged: Sequence[str], *, strict: bool) -> list[str]:
    tracked = [name for name in tracked_files() or () if name.lower().endswith((".yaml", ".yml", ".json"))]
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
    return list(dict.fromkeys([*staged, *filter(os.path.isfile, covered)]))
