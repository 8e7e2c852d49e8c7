"""A client against mock servers of other versions."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cairn.client import quick
from cairn.client.client import Client
from cairn.client.target import Remote
from cairn.contract.errors import Rejected, invalid
from cairn.version import VERSION


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen.append((self.headers["Cairn-Version"], request))
        answer = {"kind": "stats", "facts": 1, "somethingNew": True}
        if self.server.refusals:
            answer = self.server.refusals.pop().response()
        elif "agent" in request.get("context", {}):
            answer = invalid("context.agent", "is not a known field; Choose from: project").response()
        elif request["kind"] == "whoami":
            answer = invalid("kind", "'whoami' is not known here; Choose from: stats").response()
        self.send_response(200)
        if self.server.version:
            self.send_header("Cairn-Version", self.server.version)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server():
    with HTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.url, mock.seen, mock.refusals, mock.version = f"http://127.0.0.1:{mock.server_port}", [], [], VERSION
        threading.Thread(target=mock.serve_forever, args=(0.01,), daemon=True).start()
        yield mock
        mock.shutdown()


@pytest.mark.parametrize(("version", "older"), [(None, "server"), ("0.0.9", "server"), ("99.0.0", "client")])
def test_what_both_know_works_and_the_rest_says_which_to_upgrade(server, version, older):
    server.version = version
    with Client(server.url, project="p", agent="cli") as client:
        assert client.stats()["facts"] == 1
        assert server.seen[-1] == (VERSION, {"kind": "stats", "context": {"project": "p"}})
        with pytest.raises(Rejected, match=f"upgrade the {older}"):
            client.whoami()

    def as_a_hook(request):
        return quick.exchange(Remote(server.url), request, time.monotonic() + 60)

    assert as_a_hook({"kind": "stats", "context": {"agent": "hook"}})["facts"] == 1
    assert as_a_hook({"kind": "whoami"})["error"]["remedy"]["upgrade"] == older
    assert server.seen[-1][0] == VERSION


def test_a_mistake_is_not_blamed_on_an_equal_version(server):
    with Client(server.url, agent="cli") as client, pytest.raises(Rejected, match=r"Choose from: project$"):
        client.stats()


def test_a_rate_limited_write_is_retried_with_its_key(server):
    server.refusals = [Rejected("rate-limited", "Too many.", retryAfterSeconds=0.01)] * 2
    with Client(server.url, retry_seconds=60) as client:
        client.remember({"text": "x"})
    assert (len(server.seen), len({request["idempotencyKey"] for _, request in server.seen})) == (3, 1)
