"""Give one repository its own store, and tell its MCP clients about it."""

import json
import re
import sys
import sysconfig
from pathlib import Path
from typing import Any, NamedTuple

from cairn.client.target import HOME_NAME
from cairn.contract.decode import repeated_name
from cairn.contract.errors import CairnError
from cairn.store.files import replacing

_SERVERS = "mcpServers"
_ENTRY = "cairn"


class Edit(NamedTuple):
    path: Path
    content: bytes | None  # None when the file is already right

    def apply(self) -> None:
        if self.content is not None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(self.path, 0o644) as file:
                file.write(self.content)


def _launch() -> dict[str, Any]:
    """This very installation, by its full path: editors have their own PATH, and `cairn` on PyPI is a stranger's."""
    script = Path(sysconfig.get_path("scripts")) / "cairn"
    if script.is_file():
        return {"command": str(script), "args": ["mcp"]}
    return {"command": sys.executable, "args": ["-P", "-m", "cairn", "mcp"]}


def _section(parent: dict[str, Any], name: str) -> dict[str, Any]:
    if parent.get(name) is None:
        parent[name] = {}
    section = parent[name]
    if not isinstance(section, dict):
        raise ValueError(f"{name!r} is not an object")
    return section


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) != len(pairs):
        raise ValueError(f"{repeated_name(pairs)!r} appears twice")
    return fields


def _encoding(raw: bytes) -> str:
    """The codec that writes the file back as it is; a UTF-16 mark then stays in the text, with its byte order."""
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(raw[:2]) or json.detect_encoding(raw)


def _merged(path: Path, home: str) -> Edit:
    """Change only our entry, and keep the file's encoding, line ends and indentation."""
    try:
        raw = path.read_bytes() if path.exists() else b""
        encoding = _encoding(raw)
        mark, text = re.split(r"(?!\ufeff)", raw.decode(encoding), maxsplit=1)
        config = json.loads(text.strip() or "{}", object_pairs_hook=_unique)
        if not isinstance(config, dict):
            raise ValueError("it does not hold a JSON object")
        before = json.dumps(config)
        entry = _section(_section(config, _SERVERS), _ENTRY)
        for remote_only in ("url", "headers"):
            entry.pop(remote_only, None)
        entry.update(type="stdio", **_launch())
        _section(entry, "env")["CAIRN_HOME"] = home
    except (OSError, ValueError) as error:
        raise CairnError(
            f"Cannot add Cairn to {path}: {error}. Nothing was changed; mend the file and retry."
        ) from None
    if json.dumps(config) == before:
        return Edit(path, None)
    indent = re.search(r'^([ \t]+)"', text, re.MULTILINE)
    output = json.dumps(config, indent=indent[1] if indent else 2, ensure_ascii=False) + "\n"
    output = mark + output.replace("\n", "\r\n" if "\r\n" in text else "\n")
    return Edit(path, output.encode(encoding, errors="backslashreplace"))


def client_edits(root: Path, home: Path) -> list[Edit]:
    """All are worked out before any is applied, so that one bad file changes nothing."""
    # Cursor expands this variable; the clients that read .mcp.json do not.
    for_cursor = f"${{workspaceFolder}}/{HOME_NAME}" if home.parent == root else str(home)
    return [_merged(root / ".cursor" / "mcp.json", for_cursor), _merged(root / ".mcp.json", str(home))]


def ignore_in_git(home: Path) -> None:
    """From inside, so that the repository's own .gitignore stays as it is."""
    if not (ignore := home / ".gitignore").exists():
        ignore.write_text("*\n")
