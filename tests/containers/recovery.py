"""A team's stack, with TLS, tokens and a replica in S3, and the loss of its machine. bench/recovery.py uses it too."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import httpx2

from cairn.contract.errors import bug
from tests.containers.stack import ROOT, SERVICES, Stack
from tests.support.machine import until
from tests.support.requests import asserting, recalling
from tests.support.team import bearer

AUTHORITY = "/certificates/caddy/pki/authorities/local/root.crt"
HOST = (*SERVICES, "replica")


def insist(send):
    """Retry `unavailable`: on a busy machine, a live service can miss the second that the gateway allows to connect."""
    deadline = time.monotonic() + 60
    while (response := send()).status_code == 503:
        assert response.json() != bug().response() and time.monotonic() < deadline, response.text
        time.sleep(0.2)
    return response.json()


class TeamStack(Stack):
    def __init__(self):
        super().__init__()
        self.add_file("s3.yaml")
        self.env |= {
            "COMPOSE_PROFILES": "replica",
            "CAIRN_DOMAIN": "localhost",
            "CAIRN_TLS": "internal",
            "CAIRN_SEMANTIC": "off",
            "CAIRN_LITESTREAM_IMAGE": "cairn-test-programs",
            "CAIRN_REPLICA_URL": "s3://cairn/team?endpoint=http://s3:8333&region=us-east-1",
            "CAIRN_REPLICA_KEY_ID": "test-key",
            "CAIRN_REPLICA_SECRET": "test-secret",
        }
        self.authority = None

    def start(self):
        self.run(ROOT / ".ci/make-test-image")
        self.compose("up", "--detach", "s3")
        with self.building():
            self.compose("build")
        create = ("timeout", "60", "sh", "-c", "echo s3.bucket.create -name cairn | weed shell")
        until(lambda: "created bucket" in self.inside("s3", *create, expect=None).out, 180, "a bucket", pause=0.5)
        self.boot()
        self.wait_until_serving()

    def boot(self, **settings):
        self.compose("up", "--detach", "--no-build", env=self.env | settings)

    def wait_until_serving(self):
        self.url = f"https://localhost:{self.published_port()}"
        self.authority = until(lambda: self.inside("gateway", "cat", AUTHORITY, expect=None).out, pause=0.2)
        self.trusted.load_verify_locations(cadata=self.authority)

        def is_serving():
            try:
                answers = self.send("GET", "/healthz"), self.probe("canvas"), self.probe("bridge")
            except httpx2.TransportError:
                return False
            return [answer.status_code for answer in answers] == [200, 401, 401]

        until(is_serving, 180, "every service", pause=0.5)

    def operate(self, request):
        """As the operator, on the private socket, which needs no token."""
        script = (
            "import http.client as h, socket, sys; c = h.HTTPConnection('localhost');"
            "c.sock = socket.socket(socket.AF_UNIX); c.sock.connect('/data/cairn.db.api.sock');"
            "c.request('POST', '/api/cairn', sys.argv[1], {'Content-Type': 'application/json'});"
            "print(c.getresponse().read().decode())"
        )
        response = json.loads(self.inside("api", "python", "-c", script, json.dumps(request)).out)
        assert response["kind"] != "rejected", response
        return response

    def call(self, secret, request):
        return insist(lambda: self.ask(request, headers=bearer(secret)))

    def is_replicated(self):
        return self.inside("replica", "test", "-e", "/tmp/replicated", expect=None).returncode == 0

    def kill_host(self):
        """No process gets to finish anything."""
        self.run("docker", "kill", self.container("replica"), self.container("writer"))

    def destroy_volume(self):
        self.run("docker", "rm", "--force", *map(self.container, HOST))
        self.run("docker", "volume", "rm", f"{self.name}_store")


class Answer(NamedTuple):
    fact_id: str
    at: float


class Load:
    """Clients that each write one new slot after another, and keep their keys."""

    def __init__(self, stack, secret, clients, pause=0.0, entity="load"):
        self.stack, self.secret, self.clients, self.pause = stack, secret, clients, pause
        self.entity, self.sent, self.answers = entity, {}, {}

    def _connect(self):
        options = {"verify": self.stack.trusted, "timeout": 60, "trust_env": False}
        return httpx2.Client(base_url=self.stack.url, headers=bearer(self.secret), **options)

    def _write(self, client, finish):
        with self._connect() as http:
            number = 0
            while not finish.wait(self.pause):
                slot = f"{client}.{number}"
                self.sent.setdefault(slot, asserting(entity=self.entity, attribute=slot))
                response = http.post("/api/cairn", json=self.sent[slot])
                if response.status_code in (429, 503):
                    finish.wait(0.1)
                    continue
                self.answers[slot] = Answer(response.json()["fact"]["id"], time.monotonic())
                number += 1

    @contextmanager
    def running(self):
        finish = threading.Event()
        with ThreadPoolExecutor(self.clients) as pool:
            jobs = [pool.submit(self._write, client, finish) for client in range(self.clients)]
            try:
                yield self
            finally:
                finish.set()
        for job in jobs:
            job.result()

    def stored(self):
        """The live fact of each slot."""
        request, facts = recalling("entity", entity=self.entity, limit=500), {}
        while True:
            page = self.stack.call(self.secret, request)
            assert page["kind"] == "recalled", page
            facts |= {belief["current"]["attribute"]: belief["current"] for belief in page["beliefs"]}
            if not page.get("nextCursor"):
                return facts
            request["cursor"] = page["nextCursor"]

    def replay(self):
        """Send every key again, and check that each write exists once. Returns the answers that had been lost."""
        survivors = self.stored()
        lost = {slot: answer for slot, answer in self.answers.items() if slot not in survivors}
        again = {}
        with self._connect() as http:
            for slot, request in self.sent.items():
                again[slot] = insist(partial(http.post, "/api/cairn", json=request))["fact"]["id"]
        stored = self.stored()

        assert {slot: fact["id"] for slot, fact in stored.items()} == again
        # A second effect would have superseded the first.
        assert not any(fact.get("supersedes") for fact in stored.values())
        assert all(again[slot] == fact["id"] for slot, fact in survivors.items())
        first_use = {answer.fact_id: slot for slot, answer in self.answers.items()}
        assert all(first_use.get(fact_id, slot) == slot for slot, fact_id in again.items()), "an id was given twice"
        assert not {answer.fact_id for answer in lost.values()} & set(again.values())
        assert json.loads(self.stack.inside("writer", "cairn", "verify", "--json").out)["ok"]
        return lost
