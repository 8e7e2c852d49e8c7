"""A user's machine in a temporary folder: the real command, real processes, nothing of the developer's own."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2

from cairn.client import launcher
from cairn.store import lock
from cairn.store.paths import StorePaths

CAIRN = str(Path(sys.executable).with_name("cairn"))


def until(condition, seconds=60, what="the condition", pause=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def post(url, request, **options):
    """One request on a new connection."""
    return httpx2.post(f"{url}/api/cairn", json=request, timeout=60, trust_env=False, **options)


def is_healthy(url):
    try:
        return httpx2.get(f"{url}/healthz", timeout=10, trust_env=False).status_code == 200
    except httpx2.TransportError:
        return False


class Machine:
    def __init__(self, root):
        self.root = root
        self.home = root / "home"
        self.work = root / "work"
        self.home.mkdir()
        self.work.mkdir()
        self.paths = StorePaths.in_home(self.home / ".cairn")
        # Port 0, so that no test ever meets a developer's own server.
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home), "CAIRN_PORT": "0", "CAIRN_IDLE_SECONDS": "120"}
        self.env |= {"COLUMNS": "200", "GIT_CONFIG_NOSYSTEM": "1", "GIT_CEILING_DIRECTORIES": str(root)}
        self.env["CAIRN_SEMANTIC"] = "off"
        self._processes = []

    def run(self, *arguments, expect=0, stdin=b"", cwd=None, **env):
        """Run `cairn`. `.out` and `.err` hold its output as text."""
        stdin = stdin if isinstance(stdin, bytes) else json.dumps(stdin).encode()
        command = [CAIRN, *map(str, arguments)]
        done = subprocess.run(command, input=stdin, capture_output=True, cwd=cwd or self.work, env=self.env | env)
        done.out, done.err = done.stdout.decode(), done.stderr.decode()
        assert done.returncode == expect, f"{arguments} exited {done.returncode}:\n{done.out}\n{done.err}"
        assert "Traceback" not in done.err, done.err
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).out)

    def request(self, request, **options):
        return json.loads(self.run("request", stdin=request, **options).out)

    def start(self, *command, **env):
        """A background process in a group of its own. `.log` is the file that it prints to."""
        log = self.root / f"process-{len(self._processes)}.log"
        with log.open("wb") as output:
            process = subprocess.Popen(
                list(map(str, command)),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.work,
                env=self.env | env,
                start_new_session=True,
            )
        process.log = log
        self._processes.append(process)
        return process

    def dev(self, cairn=CAIRN, **env):
        """`cairn dev`, once it serves. `.url` is its address."""
        process = self.start(cairn, "dev", **env)

        def announced():
            assert process.poll() is None, process.log.read_text()
            return re.search(r"at (http://\S+)\n", process.log.read_text())

        process.url = until(announced, what="cairn dev")[1]
        return process

    def writer(self, *command, **env):
        process = self.start(*(command or (CAIRN, "serve", "writer")), **env)
        until(lambda: "Writing" in process.log.read_text() or process.poll() is not None, what="the writer")
        assert process.poll() is None, process.log.read_text()
        return process

    def role(self, name, **env):
        """One role under gunicorn, once it and the writer are healthy. `.url` is its address."""
        port = free_port()
        process = self.start(CAIRN, "serve", name, "--port", port, **env)
        process.url = f"http://127.0.0.1:{port}"
        until(lambda: is_healthy(process.url), what=f"the {name} role")
        return process

    def git(self, *arguments, cwd=None):
        identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
        command = ["git", *identity, *map(str, arguments)]
        done = subprocess.run(command, cwd=cwd or self.work, env=self.env, capture_output=True, text=True, check=True)
        return done.stdout.strip()

    def repository(self, name, remote=None):
        folder = self.work / name
        folder.mkdir(parents=True)
        self.git("init", cwd=folder)
        self.git("commit", "--allow-empty", "-m", f"Start {name}", cwd=folder)
        if remote:
            self.git("remote", "add", "origin", remote, cwd=folder)
        return folder

    def close(self):
        for process in self._processes:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        for found in self.root.rglob("*.db.lock"):
            if lock.holder(paths := StorePaths.at(found.with_suffix(""))):
                launcher.stop(paths)
