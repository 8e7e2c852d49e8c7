"""A server, an agent that writes to it, and people who look at it."""

import os
import signal
from urllib.parse import urlencode

from tests.support.machine import post
from tests.support.requests import key

# It would run, or change the page, if stored text ever became markup.
HOSTILE = '<img src=x onerror="document.title=1"><script>document.title=2</script>'
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
STORAGE = "JSON.stringify(localStorage)"
PHONE = {"viewport": {"width": 375, "height": 740}, "has_touch": True, "is_mobile": True}
# Chromium logs these for a rejection and for a server that is down, which the pages handle.
_EXPECTED = ("Failed to load resource: the server responded with a status of", "net::ERR_")


class Site:
    def __init__(self, browser, machine, server, project):
        self.browser, self.machine, self.server, self.project = browser, machine, server, project
        self.url = server.url
        self.problems = []
        self._contexts = []

    def post(self, request):
        # Plain HTTP. Loading the certificates would cost ten times as much as the request.
        return post(self.url, request, verify=False)

    def send(self, request, **context):
        """As an agent, in the test's project. A write gets a key; a rejection fails the test."""
        context = {"project": self.project, "session": "s-1", **context}
        answer = self.post({**request, "context": context}).json()
        if answer["kind"] == "rejected" and answer["error"]["remedy"].get("field") == "idempotencyKey":
            return self.send({**request, "idempotencyKey": key()}, **context)
        assert answer["kind"] != "rejected", answer
        return answer

    def _heard(self, message):
        is_missing = "status of 404" in message.text
        if message.type == "error" and (is_missing or not any(text in message.text for text in _EXPECTED)):
            self.problems.append(f"{message.text} at {message.location['url']}")

    def open(self, path="/", options=None, **query):
        """A new person's page. A script error or a breach of the page's policy fails the test."""
        settings = {"viewport": {"width": 1360, "height": 850}, "locale": "en-GB", "timezone_id": "UTC"}
        settings["reduced_motion"] = "reduce"
        self._contexts.append(context := self.browser.new_context(**settings | (options or {})))
        context.set_default_timeout(20_000)
        page = context.new_page()
        page.on("pageerror", lambda error: self.problems.append(error.stack or str(error)))
        page.on("console", self._heard)
        query = {name: value for name, value in {"project": self.project, **query}.items() if value}
        page.goto(f"{self.url}{path}?{urlencode(query)}")
        return page

    def kill(self):
        os.killpg(self.server.pid, signal.SIGKILL)
        self.server.wait()

    def start_again(self):
        self.server = self.machine.dev(CAIRN_PORT=self.url.rpartition(":")[2])

    def close(self):
        for context in self._contexts:
            context.close()
