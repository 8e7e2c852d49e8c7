"""Metrics, logs and a stop, with the roles as their containers run them."""

import json
import logging
import socket
from concurrent.futures import ThreadPoolExecutor

import httpx2
from prometheus_client.parser import text_string_to_metric_families

from cairn.service.logs import log_to_stderr
from cairn.service.settings import Settings
from tests.support.machine import is_healthy, post, until
from tests.support.requests import asserting, recalling, values


def scrape(url):
    families = text_string_to_metric_families(httpx2.get(f"{url}/metrics", trust_env=False).text)
    return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


def test_workers_report_together_log_no_text_and_finish_what_is_in_flight(machine):
    writer = machine.writer()
    api = machine.role("api", CAIRN_WORKERS="2", CAIRN_LOG_FORMAT="json")
    first = asserting("marmalade")
    assert [post(api.url, first).json()["kind"] for _ in range(2)] == ["asserted"] * 2
    with ThreadPoolExecutor(8) as threads:
        names = {each.headers["x-request-id"] for each in threads.map(lambda _: post(api.url, recalling()), range(24))}
    refused = post(api.url, {"kind": "marmalade"}, headers={"X-Request-Id": "mine-7"})
    httpx2.get(f"{api.url}/marmalade?q=marmalade", trust_env=False)

    assert (len(names), refused.headers["x-request-id"]) == (24, "mine-7")
    wanted = {
        ("cairn_requests_total", "assert", "ok"): 1,
        ("cairn_requests_total", "assert", "replayed"): 1,
        ("cairn_requests_total", "recall", "ok"): 24,
        ("cairn_requests_total", "invalid", "invalid-request"): 1,
        ("cairn_request_seconds_count", "recall"): 24,
        ("cairn_http_responses_total", "404"): 1,
        ("cairn_log_position", "default"): 1,
        ("cairn_component_up", "writer"): 1,
    }
    until(lambda: wanted.items() <= scrape(api.url).items(), what="both workers' counts", pause=0.3)

    body = json.dumps(asserting("in flight")).encode()
    with (
        socket.create_connection(("127.0.0.1", int(api.url.rpartition(":")[2]))) as slow,
        slow.makefile("rb") as answer,
    ):
        head = f"POST /api/cairn HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {len(body)}"
        slow.sendall(f"{head}\r\n\r\n".encode())
        assert b"100 Continue" in answer.readline()
        api.terminate()
        until(lambda: "Waiting for connections to close" in api.log.read_text(), what="the stop to begin")
        slow.sendall(body)
        assert b'"kind":"asserted"' in answer.read()
    assert (api.wait(), is_healthy(api.url)) == (0, False)

    lines = [json.loads(line) for line in api.log.read_text().splitlines()]
    [line] = [line for line in lines if line.get("requestId") == "mine-7"]
    assert (line["route"], line["status"]) == ("/api/cairn", 400)
    assert "marmalade" not in api.log.read_text() + writer.log.read_text()
    writer.terminate()
    writer.wait()
    assert values(machine.request(recalling())) == ["in flight"]


def test_a_traceback_says_where_but_quotes_no_value(monkeypatch, capsys):
    monkeypatch.setattr(logging.root, "handlers", [])
    log_to_stderr(Settings(log_format="json"))
    stored = "marma" + "lade"
    try:
        int(stored)
    except ValueError:
        logging.getLogger("cairn.test").exception("A request failed")
    printed = capsys.readouterr().err
    assert json.loads(printed)["traceback"].endswith("ValueError")
    assert "int(stored)" in printed
    assert stored not in printed
