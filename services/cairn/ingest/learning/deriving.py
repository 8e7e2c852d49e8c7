"""What each package's files say of it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from cairn.ingest.learning.clues import Claim, claim_of, filled, first_claim
from cairn.ingest.learning.packages import Package, find_packages
from cairn.ingest.learning.reading import Files
from cairn.ingest.learning.table import Row, table
from cairn.ingest.learning.workflows import Workflows

# Below this share of a folder's source files, a manifest is there for tooling or packaging.
_SHARE_MIN = 0.1


def _joined(claims: Iterable[Claim | None], between: str) -> Claim | None:
    found = list(filter(None, claims))
    evidence = {str(cited): cited for claim in found for cited in claim.evidence}
    values = dict.fromkeys(claim.value for claim in found)
    return Claim(between.join(values), list(evidence.values())) if found else None


def _target(files: Files, folder: str, rows: list[Row], attribute: str, words: dict[str, str]) -> Claim | None:
    targets = table()["targets"].get(attribute, [])
    claims = (claim_of(files, folder, row, words | {"target": target}) for row in rows for target in targets)
    return next(filter(None, claims), None)


class _Deriving:
    def __init__(self, files: Files) -> None:
        self._files, self._workflows = files, Workflows(files)

    def folder(self, folder: str, packages: list[Package]) -> Iterator[tuple[str, Claim | None]]:
        """Several languages share each fact: their names are listed, and their commands run one after another."""
        total = sum(package.sources.total() for package in packages)
        packages = [package for package in packages if package.sources.total() >= total * _SHARE_MIN]
        yield "language", _joined(map(self._language, packages), ", ")
        versions = (self._fact(package, "language.version") for package in packages if package.sources)
        yield "language.version", _joined(versions, ", ")
        yield "package.manager", _joined(map(self._manager, packages), ", ")
        for attribute in table()["targets"]:
            own = (self._fact(package, attribute) for package in packages)
            yield attribute, _target(self._files, folder, table()["runners"], attribute, {}) or _joined(own, " && ")

    def _language(self, package: Package) -> Claim | None:
        if not package.sources:
            return None
        signs = {name: package.folder + sign for name, sign in package.ecosystem.get("signs", {}).items()}
        name = max(package.ecosystem["languages"], key=package.sources.__getitem__)
        paths = [package.manifest, *filter(self._files.has, [signs[name]] if name in signs else [])]
        return Claim(name, [{"path": path, "byName": True} for path in paths])

    def _manager(self, package: Package) -> Claim | None:
        files, folder, ecosystem = self._files, package.folder, package.ecosystem
        # A member is installed with its workspace, whatever it has of its own.
        if package.workspace and "locks" in ecosystem and (shared := self._manager(package.workspace)):
            return Claim(shared.value, [*shared.evidence, {"path": package.manifest, "byName": True}])
        if declared := first_claim(files, folder, ecosystem.get("declared", []), {}):
            return declared
        locks = {name: folder + lock for lock, name in ecosystem.get("locks", {}).items() if files.has(folder + lock)}
        if locks:
            name, path = locks.popitem()
            return None if locks else Claim(name, [{"path": path, "byName": True}])
        return first_claim(files, folder, ecosystem.get("unlocked", []), {})

    def _fact(self, package: Package, attribute: str) -> Claim | None:
        ecosystem, manager = package.ecosystem, self._manager(package)
        name = manager.value if manager else ""
        words = {"manager": name, "run": ecosystem.get("run", {}).get(name, "")}
        claim = _target(self._files, package.folder, ecosystem.get("scripts", []), attribute, words)
        for row in ecosystem["facts"].get(attribute, []):
            claim = claim or self._row(package, attribute, row, words)
        if not claim or not claim.value:
            return None
        # A command that names the manager is true only while that is the manager.
        if manager and "run" in ecosystem and claim.value.startswith(f"{name} "):
            return Claim(claim.value, claim.evidence + manager.evidence)
        return claim

    def _row(self, package: Package, attribute: str, row: Row, words: dict[str, str]) -> Claim | None:
        files, folder = self._files, package.folder
        if row.get("needs_tests") and not package.has_tests(files.root):
            return None
        if row.get("needs_sources") and not package.own_sources:
            return None
        if "ci" in row:
            return self._workflows.claim(folder, row["ci"])
        if "tool" in row:
            way = first_claim(files, folder, package.ecosystem["tools"], words | {"tool": row["tool"]})
            return way and Claim(filled(row["value"], {"run": way.value}), way.evidence)
        claim = claim_of(files, folder, row, words)
        if claim and row.get("inherits"):
            # The workspace's own package may say something else than it hands down.
            rows = [
                each for each in package.ecosystem["facts"][attribute] if each.get("key", "").startswith("workspace.")
            ]
            shared = first_claim(files, (package.workspace or package).folder, rows, words)
            return Claim(shared.value, claim.evidence + shared.evidence) if shared else claim
        return claim


def derive(files: Files) -> dict[tuple[str, str], Claim]:
    """By folder and attribute."""
    deriving = _Deriving(files)
    return {
        (folder, attribute): claim
        for folder, packages in find_packages(files).items()
        for attribute, claim in deriving.folder(folder, packages)
        if claim
    }
