"""The server. It listens on this machine only, writes nothing, and takes no path from a request."""

from __future__ import annotations

import logging
import socket
import sys
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from flask import Flask, Response, abort, jsonify, render_template, request
from jinja2 import ChoiceLoader, FileSystemLoader, StrictUndefined
from waitress.server import create_server

from rulecast import facade
from rulecast.apps.web.acting import ActionView
from rulecast.apps.web.comparing import CompareView
from rulecast.apps.web.fighting import FightView
from rulecast.apps.web.form import Form
from rulecast.apps.web.live import Live, Version
from rulecast.apps.web.pacing import CutOff, Pacing
from rulecast.apps.web.pricing import BalanceView, holders
from rulecast.apps.web.views import View
from rulecast.base.names import spoken, titled
from rulecast.base.problems import Refused, RulesError, argument_place, inert
from rulecast.language.model.program import Program
from rulecast.render import narration
from rulecast.render.figures import percent, within

_PORT = 8642
_THREADS = 24
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'"


def _views(program: Program) -> dict[str, Callable[[Version, Form, facade.Progress], View]]:
    views: dict[str, Any] = {"action": ActionView, "compare": CompareView} if program.actions else {}
    if any(holders(program, action) for action in program.actions.values()):
        views["balance"] = BalanceView
    return views | ({"fight": FightView} if program.fight else {})


def _state(version: Version, pace: facade.Progress) -> dict[str, Any]:
    """All that the templates need."""
    form, views = Form(version.program, request.args), _views(version.program)
    name = form.settle("_view", "View", {name: titled(name) for name in views})
    state: dict[str, Any] = {"version": version, "form": form, "views": list(views), "view": name}
    state["found"] = state["notice"] = None
    if not views:
        return state | {"notice": "These rules have no actions yet."}
    view = views[name](version, form, pace)
    try:
        state |= {"found": view.work(), "template": view.template, "seed": view.seed}
    except Refused as refusal:
        state["notice"] = f"The rules refuse this: {refusal.problems[0].message}"
    except RulesError as error:
        form.blame(error.problems, view.aliases)
        state["notice"] = "These values cannot be worked out." if form.problems else "Mend the marked value."
    except CutOff:
        state["notice"] = "This was cut off, as it takes too long. Try smaller values, or use the command line."
    return state


def create_app(ruleset: str) -> Flask:
    live, pacing = Live(ruleset), Pacing()
    app = Flask(__name__)
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]
    app.jinja_options = {"undefined": StrictUndefined, "trim_blocks": True, "lstrip_blocks": True}
    app.jinja_env.loader = ChoiceLoader(
        [FileSystemLoader(f"{app.root_path}/templates"), FileSystemLoader(facade.TEMPLATES)]
    )
    app.jinja_env.filters |= {"spoken": spoken, "titled": titled, "percent": percent, "within": within}
    app.jinja_env.filters["as_file"] = lambda text, kind: f"data:{kind};charset=utf-8,{quote(inert(str(text).strip()))}"
    app.jinja_env.filters |= {"visible": lambda trace: list(narration.visible(trace)), "verdict": narration.verdict}
    app.jinja_env.filters["initiative"] = narration.initiative_of

    def state() -> dict[str, Any]:
        version = live.current()
        with pacing.request(request.environ.get("waitress.client_disconnected", lambda: False)) as pace:
            return _state(version, pace)

    @app.before_request
    def refuse_other_sites() -> None:
        # Another site's page may link here, but may not set this machine to work in the background.
        if (
            request.headers.get("Sec-Fetch-Site") == "cross-site"
            and request.headers.get("Sec-Fetch-Mode") != "navigate"
        ):
            abort(403)

    @app.get("/")
    def page() -> str:
        return render_template("page.html", **state())

    @app.get("/parts")
    def parts() -> Response:
        found = state()
        fragments = {part: render_template(f"{part}.html", **found) for part in ("header", "swaps", "form", "panel")}
        version, query = found["version"], found["form"].query
        dropped = [name for name, value in request.args.items() if value.strip() and name not in query]
        return jsonify(fragments | {"version": version.number, "title": version.program.title, "dropped": dropped})

    @app.get("/book")
    def book() -> str:
        version = live.current()
        top = render_template("following.html", version=version)
        try:
            return facade.render_book(version.program, as_markdown=False, top=top)
        except RulesError as error:  # a worked example fails
            return render_template("following.html", version=version._replace(problems=error.problems))

    @app.get("/version")
    def version() -> Response:
        return jsonify(live.current().number)

    @app.after_request
    def guard(response: Response) -> Response:
        response.headers.update(
            {"Content-Security-Policy": _POLICY, "X-Content-Type-Options": "nosniff", "Cache-Control": "no-store"}
        )
        return response

    return app


def _bound(port: int) -> socket.socket:
    """Waitress would set SO_REUSEADDR, which on Windows lets a second server share the port."""
    listener = socket.socket()
    try:
        listener.setsockopt(socket.SOL_SOCKET, getattr(socket, "SO_EXCLUSIVEADDRUSE", socket.SO_REUSEADDR), 1)
        listener.bind(("127.0.0.1", port))
    except OSError:
        listener.close()
        raise
    return listener


def listen(ruleset: str, port: int | None) -> Any:
    """A server that is bound, and ready to `run`."""
    app = create_app(ruleset)
    sys.setswitchinterval(0.001)  # so that a busy thread hands over soon
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    for tried in (_PORT, 0) if port is None else (port,):
        try:
            # The overflow sizes keep waitress from spooling to temporary files.
            sizes: dict[str, Any] = {
                "channel_request_lookahead": 1,
                "max_request_body_size": 1024,
                "outbuf_overflow": 1 << 30,
            }
            return create_server(app, sockets=[_bound(tried)], threads=_THREADS, **sizes)
        except OSError as error:
            reason = error.strerror
    raise argument_place(str(port)).error(
        "bad-value", f"cannot listen on port {port}: {reason}", "choose another, or leave --port out"
    )
