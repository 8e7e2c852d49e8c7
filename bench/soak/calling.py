"""One client's way to the stack. It insists under the same key, and notes all that it meets on the way."""

import io
import itertools
import json
import time

import httpx2

from bench.soak.journal import Break, Write
from bench.soak.logs import read_log
from cairn.contract.caller import DEFAULT_WORKSPACE, WORKSPACE_HEADER, Caller
from cairn.contract.errors import RETRY_AFTER_SECONDS, Rejected, bug
from cairn.contract.rights import require_right
from tests.containers.stack import MCP_HEADERS
from tests.support.machine import until

_PATIENCE_SECONDS = 300
_RETRY_SECONDS = 0.3


class Fault(Exception):
    """The stack did what it must not."""


def unavailability(response, body):
    """The cause if this is the contract's `unavailable`, or None for any other answer that the contract has."""
    error = body.get("error", {}) if isinstance(body, dict) and body.get("kind") == "rejected" else {}
    if error.get("code") != "unavailable":
        if response.status_code >= 500 or not isinstance(body, dict):
            raise Fault(f"HTTP {response.status_code} is no answer of the contract: {response.text[:200]!r}")
        return None
    # A tool's rejection travels in a 200.
    is_tools = response.status_code == 200 and "jsonrpc" in response.json()
    if not is_tools and (response.status_code, response.headers.get("Retry-After")) != (503, str(RETRY_AFTER_SECONDS)):
        raise Fault(f"`unavailable` came with HTTP {response.status_code} or without Retry-After")
    if error["message"] == bug().message:
        raise Fault("`unavailable` stood for a bug in the server")
    return error["remedy"]["cause"]


def body_of(response):
    """The contract's response, also from inside a tool's result. None if there is none."""
    try:
        body = response.json()
        return json.loads(body["result"]["content"][0]["text"]) if "jsonrpc" in body else body
    except (ValueError, LookupError, TypeError):
        return None


def _suits_mcp(request):
    try:
        require_right(request, Caller().as_agent())
    except Rejected:
        return False
    return True


class Line:
    def __init__(self, stack, journal, over_mcp=False):
        self._stack, self._journal, self._over_mcp = stack, journal, over_mcp
        # Longer than the gateway waits for a service, so that it is the gateway that answers.
        self.http = httpx2.Client(timeout=60, trust_env=False, verify=stack.trusted)

    def url(self):
        """None is set while the gateway is dead, since its port is then anybody's."""
        return until(lambda: self._stack.url, _PATIENCE_SECONDS, "the gateway", pause=0.1)

    def is_unavailable(self, response):
        if cause := unavailability(response, body_of(response)):
            self._journal.unavailable.append((time.monotonic(), cause))
        return bool(cause)

    def insist(self, role, send):
        """`send` gets the address and the attempt's number. Returns the first real answer, and that number."""
        deadline = time.monotonic() + _PATIENCE_SECONDS
        for attempt in itertools.count(1):
            url, began = self.url(), time.monotonic()
            try:
                response = send(url, attempt)
            except httpx2.TransportError as error:
                self._journal.breaks.append(Break(role, began, time.monotonic(), repr(error)))
            else:
                is_export = response.headers.get("Content-Type") == "application/x-ndjson"
                if is_export or not self.is_unavailable(response):
                    return response, attempt
            if time.monotonic() > deadline:
                break
            time.sleep(_RETRY_SECONDS)
        raise Fault(f"{role} gave no answer in {_PATIENCE_SECONDS} s")

    def _exchange(self, request, workspace, first_attempt=0):
        role = "bridge" if self._over_mcp and _suits_mcp(request) else "api"
        headers = MCP_HEADERS | {WORKSPACE_HEADER: workspace}

        def send(url, attempt):
            sent = request
            if key := request.get("idempotencyKey"):
                # A context is never compared, and each event keeps its agent: so the log says which attempt wrote it.
                sent = request | {"context": request.get("context", {}) | {"agent": f"{key}#{first_attempt + attempt}"}}
            if role == "api":
                return self.http.post(f"{url}/api/cairn", json=sent, headers=headers)
            call = {"name": "cairn_request", "arguments": {"request": sent}}
            message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call}
            return self.http.post(f"{url}/mcp", json=message, headers=headers)

        try:
            response, attempts = self.insist(role, send)
        except Fault as fault:
            raise Fault(f"{request['kind']}: {fault}") from None
        if (answer := body_of(response))["kind"] == "rejected":
            raise Fault(f"{request['kind']} was rejected: {answer['error']['code']}: {answer['error']['message']}")
        return answer, role, attempts

    def ask(self, request, workspace=DEFAULT_WORKSPACE):
        """Every request of the soak can be carried out, so a rejection is a fault."""
        answer, role, attempts = self._exchange(request, workspace)
        self._journal.carried_out.append((request["kind"], role))
        if key := request.get("idempotencyKey"):
            self._journal.writes.append(Write(workspace, key, request["kind"], attempts, answer))
        return answer

    def repeat(self, request, first_answer):
        """A write that was answered long ago, perhaps by a writer that has been killed since."""
        if self._exchange(request, DEFAULT_WORKSPACE, first_attempt=10**6)[0] != first_answer:
            raise Fault(f"{request['kind']}: its key got another answer the second time")

    def keep_log(self, workspace):
        response, _ = self.insist("api", lambda url, _: self.http.get(f"{url}/api/export?workspace={workspace}"))
        self._journal.logs[workspace] = read_log(io.BufferedReader(io.BytesIO(response.raise_for_status().content)))

    def close(self):
        self.http.close()
