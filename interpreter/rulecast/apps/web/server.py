"""The workbench's host for `rulecast serve`. It listens on this machine only, and obeys only its own page."""

import json
import logging
import socket
import sys
from typing import Any

from flask import Flask, Response, abort, request, send_from_directory
from waitress.server import create_server

from rulecast.api.errors import Problem, RulesError
from rulecast.apps.web.workbench import SHARED_TEMPLATES, Workbench

_PORT = 8642
_THREADS = 24
_LARGEST_REQUEST = 50_000_000  # room for the largest ruleset as JSON
_POLICY = "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'"


def create_app(ruleset: str, state: str | None = None) -> Flask:
    workbench, app = Workbench(ruleset, state=state), Flask(__name__)
    app.config["TRUSTED_HOSTS"] = ["127.0.0.1", "localhost"]

    @app.get("/")
    def page() -> Response:
        return app.send_static_file("index.html")

    @app.get("/base.css")
    def base_style() -> Response:
        return send_from_directory(SHARED_TEMPLATES, "base.css")

    @app.post("/ask")
    def ask() -> Response:
        # A browser names the site that sends a POST, and no page can forge that. Another port is another site.
        if request.origin != request.host_url.rstrip("/"):
            abort(403)
        answers = workbench.answers(request.get_json(), request.environ.get("waitress.client_disconnected", bool))
        return Response((json.dumps(answer) + "\n" for answer in answers), mimetype="application/x-ndjson")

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


def listen(ruleset: str, port: int | None, state: str | None = None) -> Any:
    """A server that is bound, and ready to `run`."""
    app = create_app(ruleset, state)
    sys.setswitchinterval(0.001)  # so that a busy thread hands over soon
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        listener = _bound(_PORT if port is None else port)
    except OSError as error:
        if port is not None:
            message, hint = f"cannot listen on port {port}: {error.strerror}", "choose another, or leave --port out"
            raise RulesError([Problem("<input>", 1, 1, "error", "bad-value", message, hint)]) from None
        listener = _bound(0)
    # The overflow sizes keep waitress from spooling to temporary files.
    sizes: dict[str, Any] = dict.fromkeys(
        ("max_request_body_size", "inbuf_overflow", "outbuf_overflow"), _LARGEST_REQUEST
    )
    return create_server(app, sockets=[listener], threads=_THREADS, channel_request_lookahead=1, **sizes)
