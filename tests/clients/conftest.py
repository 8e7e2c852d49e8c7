import json
import tomllib

import pytest
import yaml

from cairn.harness.clients import catalog
from cairn.harness.clients.entries import Wanted
from cairn.harness.clients.plan import Plan


class Desk:
    """A home and a project in a temporary folder, set up in process."""

    def __init__(self, folder, platform="linux", cairn="/opt/my tools/cairn", **env):
        self.home, self.root = folder / "home", folder / "shop"
        self.home.mkdir(exist_ok=True)
        self.root.mkdir(exist_ok=True)
        self.machine = catalog.Machine(
            platform, {"HOME": str(self.home), "USERPROFILE": str(self.home), **env}, (cairn,)
        )

    def install(self, *names, root=None, **wanted):
        plan = Plan.installing([(catalog.named(name), Wanted(root, **wanted)) for name in names], self.machine)
        plan.apply(root)
        return plan

    def uninstall(self, *names, root=None):
        plan = Plan.uninstalling(list(map(catalog.named, names)), root, self.machine)
        plan.apply(root)
        return plan

    def write(self, name, content):
        (path := self.home / name).parent.mkdir(parents=True, exist_ok=True)
        content = json.dumps(content) if isinstance(content, dict) else content
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def read(self, name):
        path = self.home / name
        return {".toml": tomllib.loads, ".yaml": yaml.safe_load}.get(path.suffix, json.loads)(path.read_text())

    def files(self):
        found = (path for path in self.home.parent.rglob("*") if path.is_file() and ".cairn" not in path.parts)
        return {path: path.read_bytes() for path in found}


@pytest.fixture
def desk_with(tmp_path):
    return lambda *arguments, **options: Desk(tmp_path, *arguments, **options)


@pytest.fixture
def desk(desk_with):
    return desk_with()
