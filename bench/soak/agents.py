"""An agent goes through the tests' request of every kind, round after round, each time on things of its own."""

import itertools
import json
import random
import re
from hashlib import sha256

from bench.soak.calling import Fault
from cairn.contract.caller import DEFAULT_WORKSPACE
from cairn.contract.requests import Request
from cairn.contract.rights import NEEDED
from cairn.contract.shapes import fields_of, forms_of
from cairn.contract.team import access
from tests.support.requests import asserting, recalling, remembering, values
from tests.team.cases import FEED, LINK, PROJECT, READS, seeds, writes

KINDS = forms_of(Request)
_PROJECTS = 5
_PAGE_ITEMS = 20


class Round:
    """The cases name fixed ids, sessions and entities. `_names` has what stands for each in this round."""

    def __init__(self, agent, number, finish):
        self._agent, self._line, self._chance, self._finish = agent, agent.line, agent.chance, finish
        self._mark = mark = f"soak{agent.number}x{number}"
        self._project = f"{PROJECT}{agent.number % _PROJECTS}"
        # A purge holds up the writer for as long as its log is, and nothing takes an `extend` back.
        self._workspace = mark if agent.is_administrator else DEFAULT_WORKSPACE
        self._names = {name: f"{name}-{mark}" for name in (*LINK.values(), "service:old", "guest", "spare")}
        self._names |= {PROJECT: self._project, LINK["type"]: LINK["type"], FEED["place"]: f"checkout{agent.number}"}
        self._names["ab" * 8] = sha256(mark.encode()).hexdigest()
        self._answered = []

    def _own(self, match):
        name = match[1]
        if name.startswith("s-"):
            return f'"{self._mark}{name}"'
        # An id that has no stand-in is somebody else's.
        return f'"{self._names[name] if re.fullmatch(r"[fnpt]-[0-9]+", name) else self._names.get(name, name)}"'

    def _send(self, case):
        request = json.loads(re.sub(r'"([\w:./-]+)"', self._own, json.dumps(case)))
        kind = request["kind"]
        if "idempotencyKey" in request:
            request["idempotencyKey"] = f"{self._mark}-{len(self._answered)}"
        elif "project" in (fields := fields_of(KINDS[kind])):
            request |= {"limit": _PAGE_ITEMS} if "limit" in fields else {}
            request |= {"context": {"project": self._project, "session": self._mark}} if kind != "cursors" else {}
        self._finish.wait(self._chance.uniform(0, 2 * self._agent.pause))
        answer = self._line.ask(request, DEFAULT_WORKSPACE if kind in access.KINDS else self._workspace)
        if "idempotencyKey" in request:
            self._answered.append((request, answer))
        return answer

    def _allowed(self, cases):
        return [case for case in cases if self._agent.is_administrator or NEEDED[case["kind"]] != "admin"]

    def _seed(self):
        batch, *others = self._allowed(seeds(self._mark))
        made = self._send(batch)["responses"]
        for kind in ("fact", "note"):
            for number, item in enumerate((each[kind] for each in made if kind in each), 1):
                self._names[f"{kind[0]}-{number:04}"] = item["id"]
        for case in others:
            self._send(case)
        # The cases wait for the indexer to propose a relation, and here it may be dead.
        relations = [{"type": LINK["type"], "to": LINK["to"]}]
        stating = remembering(f"It needs the database of {self._mark}.", title=f"Portal {self._mark}")
        self._names["p-0001"] = self._send(stating | {"relations": relations})["relations"][0]["id"]

    def _write_and_read_back(self):
        slot = {"entity": f"agent:{self._agent.number}", "attribute": "step"}
        value = f"{self._mark} {len(self._answered)}"
        self._send(asserting(value, **slot))
        if (found := values(self._send(recalling("exact", **slot)))) != [value]:
            raise Fault(f"a recall after an answered assert of {value!r} found {found}")

    def _cases(self):
        """The writes in their order, with the reads anywhere between them."""
        cases = self._allowed(writes(self._mark).values())
        for read in self._allowed(READS.values()):
            cases.insert(self._chance.randint(0, len(cases)), read)
        return cases

    def go(self, may_stop):
        if self._agent.is_administrator:
            self._send({"kind": "create-workspace", "workspace": self._workspace, "idempotencyKey": ""})
        self._seed()
        for case in self._cases():
            answer = self._send(case)
            if case["kind"] == "create-token":
                self._names["t-0000"] = answer["token"]["id"]
            if self._chance.random() < 0.5:
                self._write_and_read_back()
            if may_stop and self._finish.is_set():
                break
        if self._agent.is_administrator:
            self._line.keep_log(self._workspace)
            self._send({"kind": "delete-workspace", "workspace": self._workspace, "idempotencyKey": ""})
        else:
            self._line.repeat(*self._chance.choice(self._answered))


class Agent:
    def __init__(self, number, line, seed, pause):
        self.number, self.line, self.pause = number, line, pause
        self.chance = random.Random(f"{seed} agent {number}")
        self.is_administrator = number % 25 == 0
        self._rounds = itertools.count()

    def work(self, finish):
        """One round. Administrators end theirs, so that even a short soak has every kind."""
        Round(self, next(self._rounds), finish).go(may_stop=not self.is_administrator)
