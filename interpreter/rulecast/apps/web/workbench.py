"""The workbench: a request in, answers out, all as plain data. The server and the single page are two hosts of it."""

import json
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import lru_cache
from os.path import basename
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from rulecast.api.errors import Refused, RulesError
from rulecast.api.forms import decimal, spoken, titled
from rulecast.api.rules import Ruleset
from rulecast.api.saving import bundled_names
from rulecast.apps.web import opening
from rulecast.apps.web.form import Control, Form, as_sentence
from rulecast.apps.web.project import Outcome, Project, failure
from rulecast.apps.web.view import Context, View
from rulecast.apps.web.views import VIEWS
from rulecast.apps.web.views.editor import EditorView, editor_help
from rulecast.render import narration

Request = Mapping[str, Any]
Answer = dict[str, Any]
SHARED_TEMPLATES = Path(narration.__file__).with_name("templates")


class _Abandoned(BaseException):
    """Nobody waits for the answer. It passes through every `except Exception` on its way out."""


class _Absent(StrictUndefined):
    """A template may test for a part that the view has not given, but not show it."""

    def __bool__(self) -> bool:  # type: ignore[override]
        return False


_LOADER = FileSystemLoader([Path(__file__).with_name("templates"), SHARED_TEMPLATES])
_TEMPLATES = Environment(loader=_LOADER, autoescape=True, undefined=_Absent, trim_blocks=True, lstrip_blocks=True)
_TEMPLATES.filters |= {"spoken": spoken, "titled": titled, "decimal": decimal, "file_name": basename}
_TEMPLATES.tests["control"] = lambda item: isinstance(item, Control)
_TEMPLATES.globals["narration"] = narration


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
            is_watching = look["for"] == "stamp"
            yield {"stamp": self.project.stamp(opened)} if is_watching else editor_help(self.project, opened, look)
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
                    return opening.open_uploads(self._incoming, opened)
                case "change" if seen != opened.file.base:
                    return failure(f"{opened.name} was changed elsewhere just now, so nothing was saved.")
                case "change" if "changes" in command:  # a button applies what it showed
                    changes = [(tuple(keys), new) for keys, new in json.loads(command["changes"])]
                    return self.project.change(opened, changes)
            return view.act(command)
        except RulesError as error:
            return failure(titled(as_sentence(error.problems[0])))

    def _drawings(self, view: View, frame: Context) -> Iterator[Answer]:
        stamp = self.project.stamp(view.opened)
        yield _drawn(view, frame, stamp, None, is_whole=False)
        found: Context = {"notice": "Mend the marked value.", "problems": []}
        try:
            if not any(control.error for control in view.form.controls.values()):
                for more in view.results():
                    found |= {"unfinished": ""} | more
                    panel = _TEMPLATES.get_template(f"{view.name}.html").render(frame | found)
                    yield _drawn(view, frame, stamp, panel, is_whole=not found["unfinished"])
                return
        except Refused as refusal:
            found = {"notice": f"The rules refuse this: {refusal.problems[0].message}", "problems": []}
        except RulesError as error:
            found["problems"] = view.form.blame(error.problems)
            if found["problems"]:
                found["notice"] = "This cannot be worked out."
        yield _drawn(view, frame, stamp, _TEMPLATES.get_template("notice.html").render(frame | found), is_whole=True)


def _drawn(view: View, frame: Context, stamp: str, panel: str | None, *, is_whole: bool) -> Answer:
    macros = _TEMPLATES.get_template("frame.html").make_module(frame)
    parts = {part: str(getattr(macros, f"{part}_part")()) for part in ("header", "picker", "notices", "form")}
    return {
        "view": view.name,
        "layout": view.layout,
        "title": view.opened.title,
        "address": view.form.address,
        "controls": list(view.form.controls),
        "parts": parts if panel is None else parts | {"panel": panel},
        "more": not is_whole,
        "editor": {"marks": view.marks, "other": view.other_file} if isinstance(view, EditorView) else None,
        "stamp": stamp,
        "file": view.opened.about_the_file(),
    }
