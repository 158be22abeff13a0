"""The workbench: a request in, answers out, all as plain data. The server and the single page are two hosts of it."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache, lru_cache
from os.path import basename
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rulecast.api.errors import Problem, Refused, RulesError
from rulecast.api.forms import spoken, titled
from rulecast.api.rules import Ruleset
from rulecast.api.saving import bundled_names
from rulecast.apps.web import opening
from rulecast.apps.web.form import Control, Form, as_sentence
from rulecast.apps.web.project import OpenRules, Outcome, Project
from rulecast.apps.web.view import Context, View
from rulecast.apps.web.views import VIEWS
from rulecast.apps.web.views.editor import EditorView, looked_up
from rulecast.render import figures, narration
from rulecast.render.figures import percent

Request = Mapping[str, Any]
Answer = dict[str, Any]
SHARED_TEMPLATES = Path(narration.__file__).with_name("templates")


class _Abandoned(BaseException):
    """Nobody waits for the answer. It passes through every `except Exception` on its way out."""


@cache
def _templates() -> Environment:
    loader = FileSystemLoader([Path(__file__).with_name("templates"), SHARED_TEMPLATES])
    found = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True)
    found.filters |= {"spoken": spoken, "titled": titled, "percent": percent, "file_name": basename}
    found.tests |= {"control": lambda item: isinstance(item, Control)}
    found.globals |= {"narration": narration, "figures": figures}
    return found


@lru_cache(maxsize=2)
def _views_of(rules: Ruleset) -> dict[str, type[View]]:
    return {one.name: one for one in VIEWS if one.suits(rules)}


class Workbench:
    def __init__(self, served: str | None, *, state: str | None = None, incoming: Path | None = None) -> None:
        """`incoming` is a folder in which a host puts the files that the user opens."""
        self.project, self._incoming = Project(served, state), incoming

    def answers(self, request: Request, is_abandoned: Callable[[], bool] = lambda: False) -> Iterator[Answer]:
        """To an `address`: its controls at once, and then its results. To a `look` or an `act`: one answer."""

        def progress(done: float, total: float) -> None:
            if is_abandoned():
                raise _Abandoned

        form, names = Form(request.get("address", {})), self.project.rulesets()
        name = form.settle("_rules", "Rules", {one: one for one in names})
        opened = self.project.open(name, request.get("drafts", {}).get(name))
        if look := request.get("look"):
            yield (
                {"stamp": self.project.stamp(opened)}
                if look["for"] == "stamp"
                else looked_up(self.project, opened, look)
            )
            return
        rules = opened.rules
        offered = _views_of(rules) if rules else {EditorView.name: EditorView}
        kind = offered[form.settle("_view", "View", {name: one.title for name, one in offered.items()})]
        view = kind(self.project, opened, form, progress)
        with suppress(_Abandoned):
            view.add_controls()
            if "act" in request:
                yield self._outcome(view, request["act"], request.get("seen", ""))
            else:
                form.swaps += [] if request.get("quiet") else form.unused()
                frame = {"view": view, "opened": opened, "offered": offered.values(), "names": names, "form": form}
                yield from self._drawings(view, frame | {"games": bundled_names()})

    def _outcome(self, view: View, command: Mapping[str, Any], seen: str) -> Outcome:
        opened = view.opened
        try:
            match command.get("do"):
                case "save":
                    return self.project.save(opened, opened.text, opened.base)
                case "undo":
                    return self.project.undo(opened, command)
                case "open" if self._incoming:
                    return opening.take_in(self._incoming, opened)
                case "change" if seen != opened.file.base:
                    return {
                        "failed": True,
                        "said": f"{opened.name} was changed elsewhere just now, so nothing was saved.",
                    }
                case "change" if "changes" in command:  # a button applies what it showed
                    return self.project.change(
                        opened, [(tuple(keys), new) for keys, new in json.loads(command["changes"])]
                    )
            return view.act(command)
        except RulesError as error:
            return {"failed": True, "said": titled(as_sentence(error.problems[0]))}

    def _drawings(self, view: View, frame: Context) -> Iterator[Answer]:
        stamp = self.project.stamp(view.opened)
        yield _drawn(view, frame, stamp, None)
        problems: list[Problem] = []
        notice = "Mend the marked value."
        try:
            if not any(control.error for control in view.form.controls.values()):
                for found in view.results():
                    panel = _templates().get_template(f"{view.name}.html").render(frame | found)
                    yield _drawn(view, frame, stamp, panel, found)
                return
        except Refused as refusal:
            notice = f"The rules refuse this: {refusal.problems[0].message}"
        except RulesError as error:
            if problems := view.form.blame(error.problems, view.aliases):
                notice = "This cannot be worked out."
        panel = _templates().get_template("notice.html").render(frame, notice=notice, problems=problems)
        yield _drawn(view, frame, stamp, panel)


def _drawn(view: View, frame: Context, stamp: str, panel: str | None, found: Context | None = None) -> Answer:
    opened, macros = view.opened, _templates().get_template("frame.html").make_module(frame)
    parts = {part: str(getattr(macros, f"{part}_part")()) for part in ("header", "picker", "notices", "form")}
    return {
        "view": view.name,
        "layout": view.layout,
        "title": opened.title,
        "address": view.form.address,
        "controls": list(view.form.controls),
        "parts": parts if panel is None else parts | {"panel": panel},
        "more": panel is None or bool(found and found.get("unfinished")),
        "editor": {"marks": view.marks, "other": view.other_file} if isinstance(view, EditorView) else None,
        "stamp": stamp,
        "file": _about_the_file(opened),
    }


def _about_the_file(opened: OpenRules) -> dict[str, Any]:
    label = str(opened.file.path)
    about = f"A change starts your own house rule, {label}." if opened.is_bundled else f"Saving writes to {label}."
    return {
        "name": opened.name,
        "label": label,
        "base": opened.file.base,
        "text": opened.file.text,
        "needs": opened.needs,
        "about": about,
    }
