"""The roles as separate processes, as under Compose."""

import subprocess
import sys
import tempfile
from pathlib import Path

from cairn import Client
from tests.support.machine import CAIRN, until
from tests.support.models import lay_out

_HEALTHCHECK = Path(__file__).parents[2] / "docker/healthcheck.py"
# `cairn`, but it lists the passages that it embeds. It takes PACE seconds for each, and never finishes STUCK_AT.
_WATCHING = """
import os, sys, time
from cairn.cli.main import main
from cairn.indexer.models import Embedder

def passage(self, text, real=Embedder.passage):
    if text.startswith("Item"):
        os.write(1, f"embedding {text}\\n".encode())
        time.sleep(600 if text == os.environ.get("STUCK_AT") else float(os.environ.get("PACE", 0)))
    return real(self, text)

Embedder.passage = passage
main()
"""
WATCHED = [sys.executable, "-c", _WATCHING]


class Roles:
    """A writer and an API that stay, and an indexer that each test replaces."""

    def __init__(self, machine, hub):
        self.machine, self.hub, self.indexer = machine, hub, None
        machine.env |= {"CAIRN_SEMANTIC": "on", "CAIRN_WORKERS": "1", "HF_ENDPOINT": hub.url}
        machine.writer()
        self.index(CAIRN_SEMANTIC="off")
        self.client = Client(machine.role("api").url)

    def kill_indexer(self):
        if self.indexer:
            self.indexer.kill()
            self.indexer.wait()

    def index(self, files=None, *, folder="model", watched=False, **env):
        """Start an indexer, with these files as its model if any are given."""
        self.kill_indexer()
        if files:
            env["CAIRN_MODEL"] = lay_out(Path(tempfile.mkdtemp(dir=self.machine.root)) / folder, files)
        command = WATCHED if watched else [CAIRN]
        process = self.indexer = self.machine.start(*command, "serve", "indexer", **env)
        until(lambda: "Indexing" in process.log.read_text() or process.poll() is not None, what="the indexer")
        assert process.poll() is None, process.log.read_text()

    def embedded(self):
        lines = self.indexer.log.read_text().splitlines()
        return [line.removeprefix("embedding ") for line in lines if line.startswith("embedding ")]

    def remember(self, *notes, **fields):
        self.client.batch([{"kind": "remember", "note": {"text": text, **fields}} for text in notes])

    def health(self):
        """Whether all is well, the indexer's part of the report, and whether its container's check passes."""
        report = self.client.health()
        check = subprocess.run([sys.executable, _HEALTHCHECK, "indexer"], env=self.machine.env, capture_output=True)
        assert not check.stderr
        return report["ok"], report["components"]["indexer"], check.returncode == 0
