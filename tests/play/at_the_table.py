"""What `play night.yaml` left, and what it said."""

import re
from pathlib import Path

import yaml


def saved():
    return yaml.safe_load(Path("night.yaml").read_text(encoding="utf-8"))


def sheet(who):
    return saved()["characters"][who]


def turns(output):
    return re.findall(r"^(\w+)'s turn$", output, re.MULTILINE)
