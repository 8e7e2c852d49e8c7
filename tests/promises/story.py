"""Fill a home as a team would: through the command line, the Python client and HTTP."""

import json
import shutil
import subprocess
from contextlib import closing
from itertools import count

import httpx2

from cairn import Client
from tests.support.authority import LocalAuthority
from tests.support.machine import CAIRN, until
from tests.support.models import Hub, embedder, wait_until_embedded
from tests.support.requests import code, draft, inferred, noting, step, told
from tests.support.team import bearer

SHOP = "github.com/acme/shop"
FEED = {"source": "wiki", "place": "wiki.example.com"}
SETTINGS = 'import os\n\nRETRIES = 3\nREGION = "eu"\n'
PURGED = "quokka"
_RUNBOOK = "# Carts\n\n## Problem\n\n`KeyError: 'cart'` at login\n\n## Solution\n\nCreate the cart first.\n"
_VALUES = {
    "memory": {"kind": "quantity", "amount": 512.5, "unit": "MiB"},
    "frozen": {"kind": "flag", "flag": False},
    "launched": {"kind": "instant", "at": "2025-03-01T09:30:00+05:45"},
    "owner": {"kind": "reference", "entity": "person:ana"},
    "motto": {"kind": "text", "text": "Größe 重启 Привет 🙂\nsecond line"},
}
_VALIDITIES = {
    "expires": {"kind": "expires", "at": "2025-06-01"},
    "ttl": {"kind": "ttl", "staleAfterSeconds": 3600},
    "reverify": {"kind": "reverify", "command": "node -v", "staleAfterSeconds": 86_400},
}


class Story:
    def __init__(self, machine):
        self.machine, self.writes, self.secrets, self._keys = machine, [], {}, count(1)
        self.shop = machine.repository("shop", "git@github.com:acme/shop.git")
        machine.env |= {"LOGNAME": "ana", "CAIRN_TOKENS": "required"}

    def client(self, who=None, **options):
        """The operator, or the owner of a token."""
        target = {"target": self.url, "token": self.secrets[who]} if who else {"target": self.machine.paths}
        return Client(**target, project=SHOP, **options)

    def write(self, kind, who=None, expect=None, **fields):
        request = {"kind": kind, "idempotencyKey": f"key-{next(self._keys)}", **fields}
        request["context"] = {"project": SHOP, "session": "s-1", "agent": "claude-code"}
        with self.client(who) as client:
            response = client.request(request)
        assert (code(response) if response["kind"] == "rejected" else None) == expect, (request, response)
        self.writes.append({"as": who, "request": request})
        return response

    def tell(self, value, attribute, on="supersede", who="ana", **fields):
        return self.write(**step(value, on, attribute=attribute, **fields), who=who)["fact"]["id"]

    def note(self, text, who="ana", **fields):
        return self.write(**noting(text, **fields), who=who)["note"]["id"]

    def ask(self, kind, **fields):
        with self.client() as client:
            wait_until_embedded(client)
            return client.request({"kind": kind, **fields})

    def people(self):
        self.write("create-workspace", workspace="acme")
        tokens = {"ana": {"rights": "write"}, "ci": {"rights": "read", "service": True, "expiresAt": "2999-01-01"}}
        tokens |= {"bo": {"rights": "admin", "workspace": "acme", "label": "laptop"}, "gone": {"rights": "write"}}
        for owner, fields in tokens.items():
            made = self.write("create-token", owner=owner, **fields)
            self.secrets[owner] = made["secret"]
        self.write("revoke-token", tokenId=made["token"]["id"])
        self.tell("cargo test", "test.command", who="bo", provenance=told(by="bo"))
        self.note("The other team deploys a zeppelin.", who="bo")
        for who, place in (("ana", {"x": 120, "y": -40.5}), ("bo", {"x": 1, "y": 2})):
            layout, headers = {"version": 1, "pods": {who: place}}, bearer(self.secrets[who])
            httpx2.put(f"{self.url}/api/cairn/canvas", json=layout, headers=headers, trust_env=False).raise_for_status()

    def facts(self):
        premise = self.tell("make test", "test.command", validFrom="2024-01-01", confidence=0.9)
        self.tell("make", "ci.needs", provenance=inferred(premise))
        self.tell("just test", "test.command", validFrom="2025-01-01")
        self.write(**step("tox", "fail"), who="ana", expect="conflict")
        steps = [step(value, attribute=name) for name, value in _VALUES.items()]
        steps += [
            step("20", attribute=name, validity=each, validFrom="2025-01-01") for name, each in _VALIDITIES.items()
        ]
        self.write("batch", "ana", requests=[*steps, step("UTC", attribute="clock", shared=True)])
        reviewed = self.tell("20", "node")
        self.tell("22", "node", "dispute")
        self.write("confirm", "ana", factId=reviewed, provenance=told(), reviewed=True)
        self.write("retract", "ana", factId=self.tell("8080", "port"), reason="misread")
        self.write("end", "ana", factId=self.tell("heroku", "host", validFrom="2023-01-01"), reason="moved")
        self.tell("skip them", "test.command", provenance=told("rogue"))
        self.write("undo", session="rogue", reason="a guess")

    def evidence(self):
        (self.shop / "settings.py").write_text(SETTINGS)
        self.machine.git("add", ".", cwd=self.shop)
        self.machine.git("commit", "-m", "Add the settings", cwd=self.shop)
        cite = ("assert", "service:billing", "retries", "3", "--evidence", "settings.py:3")
        fact = self.machine.json(*cite, cwd=self.shop)["fact"]["id"]
        self.write("record", verdicts=[{"factId": fact, "index": 0, "status": "changed", "message": "It says 5."}])

    def notes(self):
        about = {"title": "Deploys", "tags": ["ops"], "source": "deploy.md", "metadata": {"team": "web"}}
        revised = self.note("Run the migrations before a deploy.", at="2025-02-01", **about)
        self.write("revise", "ana", noteId=revised, note={"text": "Drain the queue before a deploy."}, reason="safer")
        self.write("forget", "ana", noteId=self.note("Ship on Fridays."), reason="no longer", purge=True)
        self.write("demote", "ana", id=self.note("Turn it off and on."), reason="It never helped")
        kept, twin = self.note("The automobile is cold."), self.note("the automobile is cold")
        self.write("sweep", items=[{"id": twin, "why": "duplicate", "version": 1, "keeps": kept}])
        pages = [{"source": "carts.md", "text": _RUNBOOK}, {"source": "plan.md", "text": f"The {PURGED} plan. " * 5}]
        items = [{"note": page | {"author": "ana", "at": "2025-03-04"}} for page in pages]
        self.write("ingest", "ana", **FEED, notes=items, cursors={"page": "2"}, outcome={"ok": True})
        pushed = {"kind": "note", "origin": "ab" * 16, "note": {"text": "缓存失效后需要重启"}}
        self.write("push", "ana", items=[pushed])
        for session in ("s-2", "s-3", "s-4"):
            with self.client("ana", session=session, agent="codex") as agent:
                agent.read(revised)
        until(lambda: self.ask("read", id=revised)["note"].get("tier") == "semantic", what="the promotion")

    def graph(self):
        self.write("extend", classes=[{"name": "Gateway", "parent": "Service"}])
        for name in ("billing", "ledger", "ledger-v2", "edge"):
            self.write("define", "ana", name=name, aliases=[f"the {name} box"], **{"class": "Service"})
        for start, end in (("billing", "ledger-v2"), ("edge", "billing")):
            self.write("link", "ana", **{"from": start}, type="DEPENDS_ON", to=end, provenance=told())
        self.write("unlink", "ana", **{"from": "edge"}, type="DEPENDS_ON", to="billing", reason="rerouted")
        self.write("merge", "ana", **{"from": "ledger-v2"}, into="ledger")
        self.note("Checkout depends on ledger. It keeps its carts in Redis. See [[carts]].")
        self.write("review", "ana", id=self.ask("proposals")["proposals"][0]["id"], decision="confirm")
        stated = [{"type": "WORKS_FOR", "to": "Acme", "class": "Organization"}]
        self.write(**noting("She joined in May.", title="Staff"), who="ana", relations=stated)
        self.write("feedback", "ana", error="false-positive", name="Redis")

    def erasure(self):
        secret = self.tell(PURGED, "codename")
        page = self.ask("recent", filter={"source": "plan.md"})["notes"][0]["id"]
        self.write("purge", ids=[secret, page])
        moved = {"source": "old/plan.md", "text": f"The {PURGED} plan. " * 5}
        assert self.write("ingest", "ana", **FEED, notes=[{"note": moved}])["heldBack"] == 1

    def stamps(self):
        (folder := self.machine.root / "authority").mkdir()
        with closing(LocalAuthority(folder)) as authority:
            self.machine.run("anchor", "--tsa-url", authority.url, "--tsa-cert", authority.ca)

    def after_the_restore(self):
        self.write("assert", "ana", onConflict="add", draft=draft("blue", attribute="colour"))
        self.note("The walrus came after the restore.")

    def _serve(self, *chapters):
        with closing(Hub()) as hub:
            hub.models["acme/tiny"] = embedder() | {"config.json": b"{}"}
            server = self.machine.dev(CAIRN_SEMANTIC="on", CAIRN_MODEL="acme/tiny", HF_ENDPOINT=hub.url)
            self.url = server.url
            for chapter in chapters:
                chapter()
                self.ask("stats")
            self.machine.run("stop")
            assert server.wait() == 0

    def _backup(self):
        options = {"env": self.machine.env, "cwd": self.machine.work, "capture_output": True, "check": True}
        return subprocess.run([CAIRN, "backup", "-"], **options).stdout

    def leave_in(self, folder):
        """The home, an export and a backup of it, and the tokens. Through pipes, since a store notes a file's path."""
        machine, home = self.machine, self.machine.paths.home
        self._serve(self.people, self.facts, self.evidence, self.notes, self.graph, self.erasure)
        backup = self._backup()
        shutil.rmtree(home)
        machine.run("restore", "-", stdin=backup)
        self._serve(self.after_the_restore, self.stamps)
        folder.mkdir()
        (folder / "backup.tar.gz").write_bytes(self._backup())
        (folder / "export.jsonl").write_bytes(machine.run("export").stdout)
        (folder / "tokens.json").write_text(json.dumps(self.secrets))
        # Locks name the host, and hold nothing that was stored.
        shutil.copytree(home, folder / "home", ignore=shutil.ignore_patterns("*.lock", "*.indexer", "*.start", "*.log"))
