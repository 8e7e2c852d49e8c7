"""The repository's Compose stack, under a name, port, volume and image tag of its own."""

import fcntl
import json
import os
import re
import ssl
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

import httpx2
from testcontainers.compose import DockerCompose

from tests.support.machine import until

ROOT = Path(__file__).parents[2]
SERVICES = ("writer", "indexer", "api", "bridge", "canvas", "gateway")
MODEL_SETTINGS = ("SEMANTIC", "MODEL", "MODEL_POOLING", "QUERY_PREFIX", "PASSAGE_PREFIX", "RERANKER")
ALLOWED_HOST = "cairn.example.com"
ALLOWED_ORIGIN = "https://tools.example.com"
MCP_HEADERS = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}


def what_is_missing():
    base = re.search(r"^FROM (\S+)", (ROOT / "docker/Dockerfile").read_text(), re.MULTILINE)[1]
    needs = {
        "Docker is not running": ["info"],
        "the `docker compose` plugin is missing": ["compose", "version"],
        f"the base image is missing: `docker pull {base}`": ["image", "inspect", base],
    }
    for lack, arguments in needs.items():
        try:
            subprocess.run(["docker", *arguments], capture_output=True, check=True, timeout=60)
        except FileNotFoundError:
            return "Docker is not installed"
        except subprocess.SubprocessError:
            return lack
    return None


class Stack(DockerCompose):
    def __init__(self):
        super().__init__(ROOT)
        self.name = f"cairn-test-{uuid.uuid4().hex[:8]}"
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(("COMPOSE_", "CAIRN_"))}
        # A developer's .env and compose.override.yaml must not reach this stack.
        self.env |= {
            "COMPOSE_PROJECT_NAME": self.name,
            "COMPOSE_FILE": str(ROOT / "compose.yaml"),
            "COMPOSE_PROFILES": "",
            "COMPOSE_DISABLE_ENV_FILE": "1",
            "CAIRN_BIND": "127.0.0.1",
            "CAIRN_PORT": "0",
            "CAIRN_WORKERS": "1",
            "CAIRN_ALLOWED_HOSTS": ALLOWED_HOST,
            "CAIRN_ALLOWED_ORIGINS": ALLOWED_ORIGIN,
            **{f"CAIRN_{name}": "" for name in MODEL_SETTINGS},
        }
        self.add_file("quiet.yaml")
        self.url = None
        # Trusts nobody yet. Without it, each request would load every authority on the machine.
        self.trusted = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)

    def _run_command(self, cmd, context=None):
        # testcontainers takes no environment, and its `down --volumes` must never meet another stack.
        return self.run(*cmd)

    def run(self, *command, expect=0, cwd=ROOT, env=None):
        """`.out` and `.err` hold the output as text. `expect=None` takes any exit status."""
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=cwd, env=env or self.env)
        done.out, done.err = done.stdout.decode(), done.stderr.decode()
        assert expect in (None, done.returncode), f"{command} exited {done.returncode}:\n{done.out}\n{done.err}"
        return done

    def compose(self, *arguments, **options):
        return self.run("docker", "compose", *arguments, **options)

    def add_file(self, name):
        self.env["COMPOSE_FILE"] += os.pathsep + str(Path(__file__).with_name(name))

    @contextmanager
    def building(self):
        """One build at a time, so that the next finds its layers in the cache. .ci/run takes this lock too."""
        with (ROOT / "docker/Dockerfile").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
        self.add_file("built.yaml")

    def start(self):
        # Not `--wait`: the health checks report some seconds after the services answer.
        with self.building():
            self.compose("up", "--detach")
        self.wait_until_serving()

    def resume(self):
        """Start whatever was stopped."""
        label = f"label=com.docker.compose.project={self.name}"
        if stopped := self.run("docker", "ps", "--quiet", "--filter", label, "--filter", "status=exited").out.split():
            self.run("docker", "start", *stopped)
            self.wait_until_serving()

    def container(self, service):
        return f"{self.name}-{service}-1"

    def inside(self, service, *command, **options):
        # `docker` starts in a fraction of the time that `docker compose` takes.
        return self.run("docker", "exec", self.container(service), *command, **options)

    def logs(self, service):
        done = self.run("docker", "logs", self.container(service))
        return done.out + done.err

    def published_port(self):
        # Docker picks another whenever the gateway starts.
        def look():
            return self.inspect("gateway")["NetworkSettings"]["Ports"].get("4721/tcp")

        return int(until(look, what="the gateway's port", pause=0.2)[0]["HostPort"])

    def follow_manual(self, heading, folder, **options):
        """Run the commands under one heading of docs/compose.md, as they are written there."""
        section = (ROOT / "docs/compose.md").read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
        [script] = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)
        # Anything else, such as a curl to port 4721, could reach a developer's own server.
        assert all(line.startswith("docker compose ") for line in script.splitlines()), script
        return self.run("bash", "-ec", script, cwd=folder, **options)

    def inspect(self, service):
        return json.loads(self.run("docker", "inspect", self.container(service)).out)[0]

    def send(self, method, path, **options):
        return httpx2.request(method, self.url + path, timeout=60, trust_env=False, verify=self.trusted, **options)

    def ask(self, request, **options):
        return self.send("POST", "/api/cairn", json=request, **options)

    def probe(self, service, **headers):
        """A request that only this web role answers."""
        if service == "bridge":
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
            return self.send("POST", "/mcp", json=message, headers=MCP_HEADERS | headers)
        return self.send("GET", {"api": "/api/cairn", "canvas": "/api/cairn/canvas"}[service], headers=headers)

    def wait_until_serving(self):
        self.url = f"http://127.0.0.1:{self.published_port()}"

        def is_serving():
            try:
                checks = (self.send("GET", path) for path in ("/healthz", "/api/cairn/canvas"))
                return all(check.status_code == 200 for check in checks) and self.probe("bridge").status_code == 200
            except httpx2.TransportError:
                return False

        until(is_serving, 180, "every service", pause=0.2)

    def close(self):
        self.compose("down", "--volumes", "--remove-orphans", "--timeout", "0")
        images = (f"cairn-{image}:{self.name}" for image in ("ledger", "replica"))
        self.run("docker", "image", "rm", "--no-prune", *images, expect=None)
