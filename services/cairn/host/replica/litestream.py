"""The Litestream program, and one replica that it reads and writes."""

import json
import os
import subprocess
from pathlib import Path
from urllib.parse import urlsplit

from cairn.contract.errors import CairnError

_SYNC_SECONDS = 10


class NotWatched(CairnError):
    """Litestream has not picked this database up."""


def _run(*arguments: str | Path) -> None:
    done = subprocess.run(["litestream", *arguments], capture_output=True, text=True)
    if done.returncode:
        raise CairnError((done.stderr.strip() or done.stdout.strip()).rpartition("\n")[2])


class Litestream:
    """A database's place in the replica is its path under the store's folder."""

    def __init__(self, url: str, scratch: Path) -> None:
        self._url = parts = urlsplit(url)
        self._socket, self._config = scratch / "litestream.sock", scratch / "litestream.yml"
        if parts.scheme == "file" and not parts.netloc:
            # A folder that is not there would read as a replica that holds nothing.
            if not any(os.access(folder, os.W_OK) for folder in (parts.path, os.path.dirname(parts.path))):
                raise CairnError(f"CAIRN_REPLICA_URL names {parts.path}, which is not on a writable mount.")
        elif parts.scheme != "s3" or not parts.netloc or "@" in parts.netloc:
            raise CairnError("Set CAIRN_REPLICA_URL to s3://BUCKET/FOLDER, or to file:///replica for the volume.")
        elif not (os.environ.get("AWS_ACCESS_KEY_ID") and os.environ.get("AWS_SECRET_ACCESS_KEY")):
            raise CairnError("A replica in S3 needs CAIRN_REPLICA_KEY_ID and CAIRN_REPLICA_SECRET.")

    def _place(self, name: str) -> str:
        url = self._url
        return f"{url.scheme}://{url.netloc}{url.path.rstrip('/')}/{name}".rstrip("/") + (url.query and f"?{url.query}")

    def fetch(self, name: str, folder: Path) -> bool:
        """False only if the replica answered, and does not hold this database."""
        target = folder / name
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            _run("restore", "-if-replica-exists", "-o", target, self._place(name))
        except CairnError as error:
            raise CairnError(f"Cannot read {name} from the replica: {error}") from None
        return target.exists()

    def start(self, home: Path, names: list[str], workspaces: Path, hours: float) -> "subprocess.Popen[bytes]":
        # By name, so that a backup which somebody leaves in the store's folder is not taken for a live database.
        watched = [(home, name, False, "") for name in names] + [(workspaces, "*.db", True, workspaces.name)]
        config = {
            "socket": {"enabled": True, "path": str(self._socket)},
            "logging": {"level": "warn", "type": "json", "stderr": True},
            # History is dropped only when a snapshot is due, so it outlives `retention` by up to one interval.
            "snapshot": {"interval": f"{hours / 4:f}h", "retention": f"{hours / 2:f}h"},
            "dbs": [
                {"dir": str(folder), "pattern": pattern, "recursive": deep, "watch": True, "replica": {"url": url}}
                for folder, pattern, deep, place in watched
                for url in [self._place(place)]
            ],
        }
        self._config.write_text(json.dumps(config))
        return subprocess.Popen(["litestream", "replicate", "-no-expand-env", "-config", self._config])

    def sync(self, database: Path) -> None:
        """Returns once the replica holds all that this database had committed."""
        try:
            _run("sync", "-wait", "-timeout", str(_SYNC_SECONDS), "-socket", self._socket, database)
        except CairnError as error:
            kind = NotWatched if "database not found" in str(error) else CairnError
            raise kind(f"{database} is not reaching the replica: {error}") from None
