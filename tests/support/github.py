"""GitHub's API on loopback ports: a small fake of one repository, and a replay of recorded answers."""

import json
import re
import threading
from contextlib import closing
from datetime import datetime, timedelta
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import count
from typing import NamedTuple
from urllib.parse import parse_qsl, urlencode, urlsplit

import pytest

REPO = "acme/shop"
HOME = f"github.com/{REPO}"
TOKEN = "test-token"


class Request(NamedTuple):
    path: str
    query: dict
    headers: dict
    body: dict | None


class Reply(NamedTuple):
    status: int = 200
    body: object = b""  # bytes, or what to send as JSON
    headers: dict | None = None


def refusal(status, message="No", **headers):
    return Reply(status, {"message": message}, {name.replace("_", "-"): str(value) for name, value in headers.items()})


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, sent = urlsplit(self.path), self.rfile.read(int(self.headers.get("content-length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        reply = self.server.serve(Request(url.path, dict(parse_qsl(url.query)), headers, json.loads(sent or "null")))
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in ({"content-length": len(body)} | (reply.headers or {})).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """Answers from `replies`, by path."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests, self.statuses, self.replies, self._surprises = [], [], {}, []
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """A client may hang up once it has read enough of a log."""

    def on(self, pattern, surprise, times=1):
        """When a path with its query matches: send this reply, or call this function and answer as usual."""
        self._surprises.append([pattern, surprise, times])

    def serve(self, request):
        self.requests.append(request)
        reply = self._surprise(request) or self.answer(request)
        if request.headers.get("if-none-match", "") == (reply.headers or {}).get("etag"):
            reply = Reply(304)
        self.statuses.append(reply.status)
        return reply

    def _surprise(self, request):
        for entry in self._surprises:
            pattern, surprise, times = entry
            if times and re.search(pattern, f"{request.path}?{urlencode(request.query)}"):
                entry[2] -= 1
                if isinstance(surprise, Reply):
                    return surprise
                surprise()
        return None

    def answer(self, request):
        return self.replies.get(request.path, refusal(404, "Not Found"))


class FakeGitHub(Server):
    def __init__(self):
        super().__init__()
        self.storage = Server()
        self.env = {"GITHUB_API_URL": self.url, "GITHUB_TOKEN": TOKEN}
        self.name, self.page_size, self.has_discussions = REPO, 100, True
        self.now = datetime.fromisoformat("2025-03-01T09:00:00Z")
        self.issues, self.comments, self.review_comments, self.discussions, self.runs = [], [], [], [], []
        self.reviews, self.jobs, self.attempts = {}, {}, {}
        self._numbers, self._ids = count(1), count(1001)

    def close(self):
        self.storage.close()
        super().close()

    def later(self, **span):
        self.now += timedelta(**span or {"minutes": 5})
        return self.now.strftime("%Y-%m-%dT%H:%M:%SZ")

    def edit(self, record, **changes):
        record.update(changes, updated_at=self.later())

    def _add(self, records, body, address, fields, parent=None):
        now, identifier = self.later(), next(self._ids)
        record = {"id": identifier, "body": body, "html_url": address.format(identifier), "created_at": now}
        record |= {"updated_at": now, "user": {"login": "ana", "type": "User"}, "author_association": "MEMBER"}
        records.append(record | fields)
        if parent:
            parent["updated_at"] = now
        return records[-1]

    def _open(self, records, section, title, body, fields):
        number = next(self._numbers)
        fields = {"number": number, "title": title, "state": "open", "labels": []} | fields
        return self._add(records, body, f"https://{HOME}/{section}/{number}", fields)

    def issue(self, title, body="Details", **fields):
        return self._open(self.issues, "issues", title, body, fields)

    def pull(self, title, body="Details", **fields):
        fields = {"pull_request": {}, "merged_at": None, "merge_commit_sha": "f" * 40} | fields
        return self._open(self.issues, "pull", title, body, fields)

    def comment(self, on, body, **fields):
        return self._add(self.comments, body, on["html_url"] + "#issuecomment-{}", fields, on)

    def review(self, on, body, state="COMMENTED", **fields):
        reviews = self.reviews.setdefault(on["number"], [])
        review = self._add(reviews, body, on["html_url"] + "#pullrequestreview-{}", {"state": state} | fields, on)
        del review["updated_at"]
        review["submitted_at" if state != "PENDING" else "unused"] = review.pop("created_at")
        return review

    def review_comment(self, on, body, **fields):
        fields = {"path": "cart.py", "line": 12, "original_line": 12} | fields
        return self._add(self.review_comments, body, on["html_url"] + "#discussion_r{}", fields, on)

    def discussion(self, title, body="Details", **fields):
        fields = {"labels": {"nodes": []}, "category": {"name": "Q&A"}, "comments": []} | fields
        return self._open(self.discussions, "discussions", title, body, fields)

    def reply(self, on, body, to=None, **fields):
        records = to["replies"] if to else on["comments"]
        fields = {"isAnswer": False, "replyTo": to and {"id": to["id"]}, "replies": []} | fields
        return self._add(records, body, on["html_url"] + "#discussioncomment-{}", fields, on)

    def run(self, conclusion="success", log=None, **fields):
        """With no conclusion it is in progress."""
        now = self.later()
        run = {"id": next(self._ids), "name": "CI", "workflow_id": 7, "created_at": now, "run_attempt": 0}
        run |= {"head_branch": "main", "head_sha": "a" * 40, "head_commit": {"message": "Round prices\n\nTo cents."}}
        run |= {"head_repository": {"full_name": REPO}, "actor": {"login": "ana", "type": "User"}} | fields
        self.runs.append(run)
        self.rerun(run, conclusion, log, now)
        return run

    def rerun(self, run, conclusion, log=None, now=None):
        self.attempts[run["id"], run["run_attempt"]] = dict(run)
        run.update(run_attempt=run["run_attempt"] + 1, run_started_at=now or self.later())
        run.update(status="in_progress", conclusion=None)
        if conclusion:
            self.finish(run, conclusion, log)

    def finish(self, run, conclusion, log=None):
        self.edit(run, status="completed", conclusion=conclusion)
        self.job(run, "lint", "success")
        self.job(run, "test", conclusion, log)

    def job(self, run, name, conclusion, log=None):
        """With no log, it has expired."""
        steps = [{"name": "Set up job", "conclusion": "success"}]
        steps.append({"name": "Run tests", "conclusion": conclusion, "started_at": run["run_started_at"]})
        job = {"id": next(self._ids), "name": name, "conclusion": conclusion, "run_attempt": run["run_attempt"]}
        self.jobs.setdefault(run["id"], []).append(job | {"steps": steps})
        if log is not None:
            self.storage.replies[f"/{job['id']}"] = Reply(body=log.encode())

    def answer(self, request):
        if request.headers.get("authorization", f"Bearer {TOKEN}") != f"Bearer {TOKEN}":
            return refusal(401, "Bad credentials")
        if request.path == "/graphql":
            return Reply(body={"data": self._graphql(request.body["query"], **request.body["variables"])})
        match = re.fullmatch(rf"/(repositories/1|repos/{REPO})/?(.*)", request.path)
        if not match:
            return refusal(404, "Not Found")
        if self.name.lower() != REPO and match[1] != "repositories/1":
            return refusal(301, "Moved Permanently", location=f"{self.url}/repositories/1/{match[2]}")
        return self._rest(request, match[2])

    def _rest(self, request, path):
        def page(records, key=None):
            return self._page(path, request.query, records, key)

        def changed(records, has_since=True):
            query = request.query
            since, state = query.get("since", "") if has_since else "", query.get("state", "open")
            found = [it for it in records if it["updated_at"] >= since and state in ("all", it.get("state", state))]
            order = f"{query.get('sort', 'created')}_at"
            return page(sorted(found, key=lambda it: (it[order], it["id"]), reverse=query.get("direction") != "asc"))

        match [int(part) if part.isdigit() else part for part in path.split("/")]:
            case [""]:
                return Reply(body={"full_name": self.name})
            case ["issues"]:
                return changed(self.issues)
            case ["pulls"]:
                return changed([it for it in self.issues if "pull_request" in it], has_since=False)
            case ["issues", "comments"]:
                return changed(self.comments)
            case ["pulls", "comments"]:
                return changed(self.review_comments)
            case ["pulls", number, "reviews"]:
                return page(self.reviews.get(number, []))
            case ["actions", "runs"]:
                is_filtered = request.query.keys() - {"page", "per_page"}
                return page(self.runs[::-1][: 1000 if is_filtered else None], "workflow_runs")
            case ["actions", "runs", run, "attempts", attempt]:
                return Reply(body=self.attempts[run, attempt])
            case ["actions", "runs", run, "jobs"] if request.query.get("filter") == "all":
                return page(self.jobs[run], "jobs")
            case ["actions", "jobs", job, "logs"]:
                if "authorization" not in request.headers:
                    return refusal(403, "Must have admin rights to Repository.")
                signed = f"{self.storage.url}/{job}?sig=signature"
                return refusal(302, location=signed) if f"/{job}" in self.storage.replies else refusal(410, "Gone")
        return refusal(404, "Not Found")

    def _page(self, path, query, records, key):
        size, number = min(int(query.get("per_page", 30)), self.page_size), int(query.get("page", 1))
        shown = records[(number - 1) * size : number * size]
        body = json.dumps({"total_count": len(records), key: shown} if key else shown).encode()
        headers = {"etag": f'W/"{sha256(body).hexdigest()}"'}
        if number * size < len(records):
            following = urlencode(query | {"page": number + 1})
            headers["link"] = f'<{self.url}/repositories/1/{path}?{following}>; rel="next"'
        return Reply(200, body, headers)

    def _graphql(self, query, after=None, number=None, node=None, **_):
        def connection(records, after=None, shape=dict):
            start = int(after or 0)
            more = {"hasNextPage": (end := start + self.page_size) < len(records), "endCursor": str(end)}
            return {"pageInfo": more, "nodes": [shape(record) for record in records[start:end]]}

        def counted(discussion):
            return discussion | {"comments": {"totalCount": len(discussion["comments"])}}

        def with_replies(comment):
            return comment | {"node": str(comment["id"]), "replies": connection(comment["replies"])}

        if query.startswith("query Discussions"):
            found = connection(sorted(self.discussions, key=lambda it: it["updated_at"])[::-1], after, counted)
            return {"repository": {"hasDiscussionsEnabled": self.has_discussions, "discussions": found}}
        comments = [it for each in self.discussions if number in (None, each["number"]) for it in each["comments"]]
        if query.startswith("query Comments"):
            return {"repository": {"discussion": {"comments": connection(comments, after, with_replies)}}}
        return {"node": {"replies": connection(next(it["replies"] for it in comments if str(it["id"]) == node), after)}}


def job_log(*lines, command="pytest", at="2031-01-01T00:00:00"):
    """As the runner writes a job whose one step prints these lines and fails."""
    preamble = [f"##[group]Run {command}", f"\x1b[36;1m{command}\x1b[0m", "shell: /usr/bin/bash -e {0}", "##[endgroup]"]
    ending = ["##[error]Process completed with exit code 1.", "Post job cleanup.", "[command]/usr/bin/git version"]
    whole = ["Current runner version: '2.320.0'", *preamble, *lines, *ending]
    return "\ufeff" + "".join(f"{at}.1234567Z {line}\r\n" for line in whole)


class Replay(Server):
    """Answers with recordings, whose links lead back here. A listing with none is empty."""

    def recorded(self, path, body, headers=None, page=None):
        headers = {name.lower(): value for name, value in (headers or {}).items() if name.lower() in ("etag", "link")}
        if "link" in headers:
            headers["link"] = re.sub("https://[^/]+", self.url, headers["link"])
        self.replies[path, page] = Reply(200, body, headers)

    def wiremock(self, folder, prefix, path=None):
        """One of hub4j's recordings: where it was made, or as the first page of `path`."""
        mapping = json.loads(next((folder / "mappings").glob(f"{prefix}-*")).read_text())
        url, response = urlsplit(path or mapping["request"]["url"]), mapping["response"]
        body = (folder / "__files" / response["bodyFileName"]).read_bytes()
        self.recorded(url.path.lower(), body, response["headers"], dict(parse_qsl(url.query)).get("page"))

    def answer(self, request):
        empty = {"workflow_runs": []} if request.path.endswith("/runs") else []
        return self.replies.get((request.path, request.query.get("page")), Reply(body=empty))


def _serving(kind, monkeypatch):
    with closing(kind()) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GITHUB_TOKEN", TOKEN)
        monkeypatch.delenv("GH_TOKEN", raising=False)
        server.waits = []
        monkeypatch.setattr("cairn.ingest.github.api.sleep", server.waits.append)
        yield server


@pytest.fixture(name="hub")
def hub_fixture(monkeypatch):
    """The fake, for a source in this process. `.waits` has the seconds that the source would have slept."""
    yield from _serving(FakeGitHub, monkeypatch)


@pytest.fixture(name="replay")
def replay_fixture(monkeypatch):
    yield from _serving(Replay, monkeypatch)


def sign_out(monkeypatch, tools):
    """No token, and no `gh` but one in the folder `tools`."""
    monkeypatch.delenv("GITHUB_TOKEN")
    monkeypatch.setenv("PATH", str(tools))
