"""Just enough of an editor to drive a language server over standard input and output."""

import json
import os
import subprocess
import threading
from pathlib import Path

from helpers import RULECAST

CURSOR = "‸"


class Client:
    def __init__(self, command=(*RULECAST, "lsp"), settings=None, capabilities=None, stderr=None):
        self.server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=stderr)
        self.watchdog = threading.Timer(600, self.server.kill)
        self.watchdog.start()
        self.settings, self.count, self.versions, self.published = settings, 0, {}, []
        self.ask("initialize", processId=os.getpid(), rootUri=Path.cwd().as_uri(), capabilities=capabilities or {})
        self.tell("initialized")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.watchdog.cancel()
        self.server.kill()
        self.server.communicate()

    def send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self.server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self.server.stdin.flush()

    def tell(self, method, **params):
        self.send(method=method, params=params)

    def receive(self):
        headers = dict(line.split(b":", 1) for line in iter(self.server.stdout.readline, b"\r\n"))
        message = json.loads(self.server.stdout.read(int(headers[b"Content-Length"])))
        assert "error" not in message and message.get("method") != "window/showMessage", message
        if message.get("method") == "textDocument/publishDiagnostics":
            self.published.append(message["params"])
        elif "method" in message and "id" in message:
            self.send(id=message["id"], result=[self.settings] * len(message.get("params", {}).get("items", [])))
        return message

    def ask(self, method, **params):
        self.count += 1
        self.send(id=self.count, method=method, params=params)
        while "method" in (message := self.receive()) or message["id"] != self.count:
            pass
        return message["result"]

    def type(self, text, name="mine.yaml"):
        """Gives the document and the position of the cursor, in UTF-16 as editors count."""
        uri, lines = Path(name).resolve().as_uri(), text.partition(CURSOR)[0].split("\n")
        version = self.versions[uri] = self.versions.get(uri, 0) + 1
        text, document = text.replace(CURSOR, ""), {"uri": uri, "version": version}
        self.published = [one for one in self.published if one["uri"] != uri]
        if version == 1:
            self.tell("textDocument/didOpen", textDocument=document | {"languageId": "yaml", "text": text})
        else:
            self.tell("textDocument/didChange", textDocument=document, contentChanges=[{"text": text}])
        position = {"line": len(lines) - 1, "character": len(lines[-1].encode("utf-16-le")) // 2}
        return {"textDocument": {"uri": uri}, "position": position}

    def problems(self, name="mine.yaml", until=lambda found: True):
        """The next that are published for the latest version."""
        uri = Path(name).resolve().as_uri()
        while True:
            for one in [one for one in self.published if one["uri"] == uri]:
                self.published.remove(one)
                if one.get("version") in (None, self.versions[uri]) and until(one["diagnostics"]):
                    return one["diagnostics"]
            self.receive()

    def at(self, method, text, name="mine.yaml"):
        return self.ask(f"textDocument/{method}", **self.type(text, name))

    def offers(self, text, name="mine.yaml"):
        found = self.at("completion", text, name)
        return {one["label"]: one for one in (found["items"] if isinstance(found, dict) else found or ())}


def covered(text, range):
    line = text.split("\n")[range["start"]["line"]].encode("utf-16-le")
    assert range["start"]["line"] == range["end"]["line"]
    return line[2 * range["start"]["character"] : 2 * range["end"]["character"]].decode("utf-16-le")
