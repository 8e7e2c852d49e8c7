"""What a person with the pages open does: follow the event stream, and move pods on the canvas."""

import json
import time

import httpx2

from bench.soak.calling import Fault, body_of
from bench.soak.journal import Break

_PODS = 100


class Follower:
    """From the log's beginning, and after each break from the last event that it saw."""

    def __init__(self, line, journal):
        self._line, self._journal, self._position = line, journal, 0

    def _read(self, response, finish):
        if response.status_code != 200:
            response.read()
            if not self._line.is_unavailable(response):
                raise Fault(f"the event stream was refused: {response.text[:200]}")
            return
        for text in response.iter_lines():
            if text.startswith("data:"):
                event = json.loads(text.removeprefix("data:"))
                if event["kind"] == "rejected":
                    raise Fault(f"the event stream ended with: {event['error']['message']}")
                self._position = event["position"]
                self._journal.streamed.append((event["kind"], event["recordedAt"]))
            if finish.is_set():
                return
        raise httpx2.ReadError("The stream ended.")

    def work(self, finish):
        url, began = self._line.url(), time.monotonic()
        try:
            with self._line.http.stream("GET", f"{url}/api/events?since={self._position}") as response:
                self._read(response, finish)
        except httpx2.TransportError as error:
            # A stream spans many kills, so only its last moment may excuse it.
            now = time.monotonic()
            self._journal.breaks.append(Break("api", max(began, now - 5), now, f"the event stream: {error!r}"))
        finish.wait(0.3)


class Mover:
    """Each answer holds the whole layout, so each move checks all the earlier ones."""

    def __init__(self, line, journal):
        self._line, self._journal, self._places = line, journal, {}

    def work(self, finish):
        moved = {f"session:soak-{self._journal.moves % _PODS}": {"x": self._journal.moves, "y": 0}}
        change = {"version": 1, "pods": moved}
        response, _ = self._line.insist(
            "canvas", lambda url, _: self._line.http.put(f"{url}/api/cairn/canvas", json=change)
        )
        self._places |= moved
        self._journal.moves += 1
        stored = body_of(response).get("pods", {})
        if lost := [pod for pod, place in self._places.items() if stored.get(pod) != place]:
            raise Fault(f"the canvas lost the answered move of {lost[0]}: {response.text[:200]}")
        finish.wait(0.3)
