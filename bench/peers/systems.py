"""How each system is set up, and its words for write, search and count. A note is a dictionary with a `text`."""

import hashlib
import json
import math
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager
from pathlib import Path

import cairn
from bench import stores
from bench.peers import installing
from bench.peers.sessions import Failed, Library, Mcp
from cairn.client import launcher
from cairn.store import lock
from cairn.store.paths import StorePaths

HITS = 10
_ROOT = Path(__file__).parents[2]
_LIBRARY = Path(__file__).with_name("library.py")


class System:
    """Its store, and all else that it writes, is in `home`."""

    requirements: tuple[str, ...]
    kind = Mcp
    # Past so many notes, it takes over half an hour to load.
    loads_quickly = math.inf

    def __init__(self, folder, model, python):
        self.home, self.model, self.settings = folder / "work" / self.name, model, {}
        self.cache = installing.hub_cache(folder / "hub", model)
        self.programs = installing.environment(folder / "environments" / self.store, self.requirements, python)

    @property
    def store(self):
        """Systems with the same one are installed and loaded once."""
        return self.name

    @property
    def env(self):
        offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1", "FASTEMBED_CACHE_PATH": str(self.cache)}
        return {"PATH": f"{self.programs}:{os.defpath}", "HOME": str(self.home), **offline, **self.settings}

    def reset(self, copy_of=None):
        shutil.rmtree(self.home, ignore_errors=True)
        if copy_of:
            shutil.copytree(copy_of, self.home, symlinks=True)
        self.home.mkdir(parents=True, exist_ok=True)

    def launch(self):
        return self.kind(self.command(), self.env, self.home)

    @contextmanager
    def session(self):
        try:
            with closing(self.launch()) as session:
                session.start()
                yield session
        finally:
            self.stop()

    def load(self, notes):
        """Into a new store, in whichever way is quickest. Returns each note's id."""
        with self.session() as session:
            return [self.write(session, note) for note in notes]

    def servers(self):
        """The ids of processes that serve a session and are not its children."""
        return []

    def stop(self):
        """End those."""

    def settle(self):
        """Wait for what it says is still to be indexed."""


class CairnMcp(System):
    name, store = "cairn-mcp", "cairn"
    requirements = ("--editable", str(_ROOT), "--constraints", str(_ROOT / "requirements/runtime.txt"))

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.paths = StorePaths.in_home(self.home / ".cairn")
        self.settings = {"HF_HUB_CACHE": str(self.cache)}

    def command(self):
        return [self.programs / "cairn", "mcp"]

    def write(self, session, note):
        return json.loads(session.call("cairn_remember", **note))["note"]["id"]

    def search(self, session, query):
        found = json.loads(session.call("cairn_search", query=query, limit=HITS))
        assert found["mode"] == "hybrid", found["notices"]
        return [hit["id"] for hit in found["hits"]]

    def count(self, session):
        return json.loads(session.call("cairn_request", request={"kind": "stats"}))["notes"]

    def load(self, notes):
        with self.session() as session, cairn.Client(self.paths) as client:
            self.count(session)
            ids = stores.load(client, notes)
            self.settle()
        return ids

    def servers(self):
        return [lock.holder(self.paths).pid]

    def stop(self):
        launcher.stop(self.paths)

    def settle(self):
        with cairn.Client(self.paths) as client:
            stores.wait_until_embedded(client)


class _Called:
    kind = Library

    def command(self):
        return [self.programs / "python", "-P", _LIBRARY, self.library, self.home]

    def write(self, session, note):
        return session.call("write", **note)

    def search(self, session, query):
        return session.call("search", query=query, limit=HITS)

    def count(self, session):
        return session.call("count")


class CairnClient(_Called, CairnMcp):
    name, library = "cairn-python", "cairn"


class Mem0(_Called, System):
    name, library, requirements = "mem0ai", "mem0", ("mem0ai==2.2.1", "fastembed==0.10.0")

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.settings = {"MEM0_TELEMETRY": "False"}


class MemoryService(System):
    name, requirements = "mcp-memory-service", ("mcp-memory-service[sqlite]==12.4.0", "tokenizers<1")

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.settings = {
            "MCP_MEMORY_USE_ONNX": "1",
            "MCP_MEMORY_ONNX_ALLOW_DOWNLOAD": "0",
            "MCP_MDNS_ENABLED": "false",
            # It would search before each write, and refuse a note that is like another.
            "MCP_SEMANTIC_DEDUP_ENABLED": "false",
        }

    def reset(self, copy_of=None):
        super().reset(copy_of)
        if not (link := self.home / ".cache/mcp_memory/onnx_models/all-MiniLM-L6-v2/onnx").is_symlink():
            link.parent.mkdir(parents=True)
            link.symlink_to(self.model)

    def command(self):
        return [self.programs / "memory", "server"]

    def write(self, session, note):
        said = session.call("memory_store", content=note["text"])
        if not (found := re.search(r"success.*?([0-9a-f]{64})", said)):
            raise Failed(said)
        return found[1]

    def search(self, session, query):
        said = session.call("memory_search", query=query, mode="hybrid", limit=HITS)
        return re.findall(r"Hash: ([0-9a-f]{64})", said)

    def count(self, session):
        return int(re.search(r'"total_memories": (\d+)', session.call("memory_health"))[1])


class BasicMemory(System):
    name, requirements = "basic-memory", ("basic-memory==0.24.1",)
    loads_quickly = 5000

    def __init__(self, *arguments):
        super().__init__(*arguments)
        own = {
            "NO_PROMOS": "1",
            "AUTO_UPDATE": "false",
            "SEMANTIC_EMBEDDING_MODEL": "sentence-transformers/all-MiniLM-L6-v2",
            "SEMANTIC_EMBEDDING_DIMENSIONS": "384",
            "SEMANTIC_EMBEDDING_CACHE_DIR": str(self.cache),
            # Its default suits another model, and would drop most of this one's matches.
            "SEMANTIC_MIN_SIMILARITY": "0",
        }
        self.settings = {f"BASIC_MEMORY_{name}": value for name, value in own.items()}

    def command(self):
        return [self.programs / "basic-memory", "mcp"]

    @staticmethod
    def _title(note):
        """It needs one, which is also the file's name. Digits add least to the note's meaning."""
        return str(int(hashlib.sha256(note["text"].encode()).hexdigest()[:10], 16))

    def write(self, session, note):
        arguments = {"title": self._title(note), "content": note["text"], "directory": "notes", "output_format": "json"}
        if (said := json.loads(session.call("write_note", **arguments))).get("error"):
            raise Failed(said["error"])
        return said["title"]

    def search(self, session, query):
        said = session.call("search_notes", query=query, search_type="hybrid", page_size=HITS, output_format="json")
        return [hit["title"] for hit in json.loads(said)["results"]]

    def count(self, session):
        return json.loads(session.call("search_notes", note_types=["note"], output_format="json"))["total"]

    def load(self, notes):
        (folder := self.home / "basic-memory" / "notes").mkdir(parents=True)
        for note in notes:
            (folder / f"{self._title(note)}.md").write_text(note["text"], encoding="utf-8")
        # Files that are indexed side by side can fail on a busy machine.
        env = self.env | {f"BASIC_MEMORY_INDEX_{part}_MAX_CONCURRENT": "1" for part in ("ENTITY", "METADATA_UPDATE")}
        subprocess.run(
            [self.programs / "basic-memory", "reindex"], env=env, cwd=self.home, check=True, stdout=subprocess.DEVNULL
        )
        return [self._title(note) for note in notes]


SYSTEMS = {system.name: system for system in (CairnMcp, MemoryService, BasicMemory, CairnClient, Mem0)}
