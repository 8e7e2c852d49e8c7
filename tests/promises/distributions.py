"""The checks of `make release`: the wheel serves the desk, the sdist builds that wheel, and the image starts."""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import httpx2

from cairn.version import VERSION
from tests.support.machine import Machine, post
from tests.support.requests import asserting, recalling, values

ROOT = Path(__file__).parents[2]
UV = Path(sys.executable).with_name("uv")


def _output(*command, **options):
    return subprocess.check_output(command, stdin=subprocess.DEVNULL, text=True, **options)


def _contents(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return {member.filename: member.CRC for member in archive.infolist()}


def check_sdist(sdist, wheel, folder):
    _output(UV, "build", "--quiet", "--wheel", "--no-build-isolation", "--python", sys.executable, "-o", folder, sdist)
    differing = _contents(wheel).items() ^ _contents(folder / wheel.name).items()
    assert not differing, f"The sdist builds another wheel: {sorted(dict(differing))}"


def check_wheel(wheel, machine):
    venv = machine.root / "venv"
    # The developer's proxy and certificate settings, and nothing of the checkout.
    options = {"cwd": machine.work, "env": os.environ | {"HOME": str(machine.home)}}
    _output(UV, "venv", "--quiet", "--python", sys.executable, venv, **options)
    locked = ("--constraints", ROOT / "requirements/runtime.txt")
    _output(UV, "pip", "install", "--quiet", "--python", venv / "bin/python", *locked, wheel, **options)
    assert _output(venv / "bin/cairn", "--version", env=machine.env) == f"cairn {VERSION}\n"
    with httpx2.Client(base_url=(url := machine.dev(venv / "bin/cairn").url), trust_env=False) as browser:
        desk = browser.get("/").text
        assert desk == (ROOT / "web/desk.html").read_text(), "The wheel does not serve the desk."
        for part in re.findall(r'(?:src|href)="(/?web/[^"]+)"', desk):
            browser.get(part).raise_for_status()
    post(url, asserting("make test")).raise_for_status()
    assert values(post(url, recalling()).json()) == ["make test"]


def check_image(image):
    said = _output("docker", "run", "--rm", "--network", "none", "--read-only", image, "cairn", "--version")
    assert said == f"cairn {VERSION}\n", f"{image} says {said!r}"


def main(image):
    wheel, sdist = (ROOT / f"dist/cairn_ledger-{VERSION}{end}" for end in ("-py3-none-any.whl", ".tar.gz"))
    with tempfile.TemporaryDirectory() as name, closing(Machine(Path(name).resolve())) as machine:
        check_sdist(sdist, wheel, machine.root / "rebuilt")
        check_wheel(wheel, machine)
    check_image(image)
    print(f"Built and checked {wheel.relative_to(ROOT)}, {sdist.relative_to(ROOT)} and {image}. Nothing was published.")


if __name__ == "__main__":
    main(*sys.argv[1:])
