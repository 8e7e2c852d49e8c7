"""Refuse file systems on which WAL's shared memory and locks do not hold."""

import os
import re
import subprocess
import sys
from pathlib import Path

from cairn.contract.errors import StoreError
from cairn.store.paths import StorePaths

MOUNT_TABLE = Path("/proc/self/mounts")
_NETWORK = re.compile(
    r"nfs\d?|cifs|smb\w*|afpfs|afs|webdav|davfs|ceph|lustre|glusterfs|9p|vboxsf|fakeowner"
    r"|fuse\.(?:sshfs|glusterfs|ceph-fuse|rclone|s3fs|gcsfuse|grpcfuse|osxfs)"
)


def _mounts() -> list[tuple[str, str]]:
    """(mount point, type), later mounts last."""
    if MOUNT_TABLE.exists():
        rows = (line.split(" ") for line in os.fsdecode(MOUNT_TABLE.read_bytes()).split("\n") if line)
        return [(re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), row[1]), row[2]) for row in rows]
    if sys.platform == "darwin":
        listing = subprocess.run(["/sbin/mount"], capture_output=True, text=True, check=False).stdout
        return re.findall(r" on (.+) \((\w+)", listing)
    return []


def require_local(path: Path) -> None:
    if os.environ.get("CAIRN_ALLOW_NETWORK_FS") == "1":
        return
    holding = [(point, kind) for point, kind in _mounts() if path.is_relative_to(point)]
    point, kind = max(reversed(holding), key=lambda mount: len(mount[0]), default=("", ""))
    if _NETWORK.fullmatch(kind):
        raise StoreError(
            f"{path} is on a network file system ({kind} at {point}), where SQLite's WAL can corrupt a store. "
            "Nothing was changed. Set CAIRN_HOME to a local folder, or reach a server through CAIRN_URL."
        )


def prepare_home(paths: StorePaths) -> None:
    """In this order, so that nothing is created where a store may not be."""
    require_local(paths.main)
    paths.make_home()
