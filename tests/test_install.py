"""The package as users get it: installed into a fresh environment, with no checkout to fall back on."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import httpx2
import pytest

from tests.support.machine import post
from tests.support.manual import ROOT, example
from tests.support.requests import recalling, values

# Every dependency is downloaded.
pytestmark = pytest.mark.timeout(600)

UV = Path(sys.executable).with_name("uv")


def run(*command, **options):
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} exited {done.returncode}:\n{done.stdout}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def repository(shared_machine):
    """The tracked files as they are now, committed or not, in a repository of their own."""
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    folder = shared_machine.repository("source")
    for name in run("git", "ls-files", "-z", cwd=ROOT).split("\0"):
        if (ROOT / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, folder / name)
    shared_machine.git("add", "--all", cwd=folder)
    shared_machine.git("commit", "--message", "Copy the working tree", cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", folder, cwd=repository)
    [built] = folder.glob("*.whl")
    return built


def test_the_wheel_holds_the_typed_package_and_nothing_else(wheel, repository):
    with zipfile.ZipFile(wheel) as archive:
        names = set(archive.namelist())
    sources = repository / "services"

    assert wheel.name.startswith("cairn_ledger-")
    assert "cairn/py.typed" in names
    assert {path.relative_to(sources).as_posix() for path in sources.rglob("*") if path.is_file()} <= names
    assert {f"cairn/{path.relative_to(repository)}" for path in (repository / "web").rglob("*.*")} <= names
    assert {name.split("/")[0] for name in names if ".dist-info/" not in name} == {"cairn"}


@pytest.mark.parametrize("source", ["readme", "git"])
def test_an_installed_cairn_serves_and_recalls(machine, shared_machine, repository, source):
    venv = machine.root / "tools/cairn-ledger"
    python, cairn = venv / "bin/python", machine.root / "bin/cairn"
    # The developer's proxy and certificate settings, but not their home, cache or tools.
    env = os.environ | {
        "HOME": str(machine.home),
        "PATH": f"{UV.parent}{os.pathsep}{os.environ['PATH']}",
        "UV_CACHE_DIR": str(shared_machine.root / "cache"),
        "UV_CONSTRAINT": str(ROOT / "requirements/runtime.txt"),
        "UV_PYTHON": sys.executable,
        "UV_TOOL_DIR": str(venv.parent),
        "UV_TOOL_BIN_DIR": str(cairn.parent),
    }
    if source == "readme":
        # This builds the wheel and installs it.
        run("sh", "-ec", example("README.md", "sh", "uv tool install"), cwd=repository, env=env)
    else:
        # By address: the name `cairn` on a package index is someone else's.
        run(UV, "tool", "install", f"cairn-ledger @ git+{repository.as_uri()}", cwd=machine.work, env=env)

    def as_user(*command):
        return run(*command, cwd=machine.work, env=machine.env)

    assert Path(as_user(python, "-c", "import cairn; print(cairn.__file__)").strip()).is_relative_to(venv)

    url = machine.dev(cairn).url
    as_user(cairn, "assert", "repo:acme/shop", "test.command", "make test")

    assert values(json.loads(as_user(cairn, "recall", "--json"))) == ["make test"]
    assert values(post(url, recalling()).json()) == ["make test"]
    assert httpx2.get(f"{url}/web/desk/main.js", trust_env=False).text == (ROOT / "web/desk/main.js").read_text()
