"""Input far over each limit, and what must be said of it."""

import gzip
import json
import struct
import tarfile
from collections.abc import Callable
from itertools import chain
from typing import NamedTuple

from cairn.contract.limits import MIB
from tests.limits.capped import HUGE, flood
from tests.support.requests import draft, inferred, noting, step

LONG = "x" * 8_000_000
MANY = 30_000
NAMES = ["a"] * MANY
KEYED = dict.fromkeys(map(str, range(MANY)), "a")
EMPTIES = [{}] * MANY
CROWD = {"kind": "entity", "entity": "crowd"}
EXPORT = b'{"kind":"cairn-export","version":1}\n'
PROMPT = b'{"type":"user","uuid":"u","message":{"content":"Fix it"}}\n'
# Each level is nine of the one before.
LAUGHS = "a0: &a0 {k: x}\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
MERGES = "a0: &a0 {k: x}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [{f'*a{n},' * 9}]}}\n" for n in range(12))


class Case(NamedTuple):
    limit: str  # its name in the code, if it has a public one
    act: Callable
    said: str  # a pattern


def sized(path, method="POST"):
    return lambda at: at.raw(flood(b" ", at.head(path, method) + b"Content-Length: %d\r\n\r\n" % HUGE))


def chunked(at):
    chunk = b"%x\r\n%s\r\n" % (MIB // 2, b" " * (MIB // 2))
    return at.raw(flood(chunk, at.head() + b"Transfer-Encoding: chunked\r\n\r\n"))


def crowded(item, count, path="/api/cairn"):
    return lambda at: at.http(b'{"kind":"stats","context":{"captured":[%s]}}' % b",".join([item] * count), path)


def asking(kind, **fields):
    return lambda at: at.ask(kind, **fields)


def writing(kind, **fields):
    return lambda at: at.write(kind, **fields)


def note(**fields):
    return writing("remember", note={"text": "x", **fields})


def fact(**fields):
    return writing("assert", onConflict="add", draft=draft(**fields))


def feed(**fields):
    return writing("ingest", source="s", place="p", **fields)


def length(kind, field, **fields):
    """Of a page that is asked to hold everything."""
    return lambda at: len(at.ask(kind, limit=10**15, **fields)[field])


def over(limit, act, most):
    return Case(limit, act, rf"too-large.*the limit is {most:,}\b")


def long_facts(at):
    at.write("batch", requests=[step("a" * 16_000, entity="long", attribute=str(n)) for n in range(300)])
    page = at.ask("recall", query={"kind": "entity", "entity": "long"}, maxBytes=10**15)
    return "nextCursor" in page and 200 < len(page["beliefs"]) <= 4 * MIB / 16_000


def disputed(at):
    at.write("batch", requests=[step(f"value {n}", "add", entity="torn") for n in range(101)])
    return at.write("assert", onConflict="dispute", draft=draft(entity="torn"))


def undone(at):
    at.write("batch", session="brief", requests=[noting(f"y{n}") for n in range(201)])
    return at.ask("undo", session="brief", reason="x", dryRun=True)


def dependents(at):
    return len(at.ask("lineage", id="f-0001", limit=10**15)["dependents"]["items"])


def sessions(at):
    at.write("batch", session=None, requests=[noting(f"x{n}") | {"session": f"many-{n}"} for n in range(500)])
    return length("sessions", "sessions")(at)


def workspaces(at):
    # A workspace exists when its file does, and real ones would each take a tenth of a second.
    files = [at.file(at.machine.paths.database(f"w{n}"), b"") for n in range(49)]
    try:
        return at.ask("create-workspace", workspace="one-more")
    finally:
        for file in files:
            file.unlink()


def rendered(at):
    made = at.write("remember", note={"text": "> " * 20_000 + "word\n\n" * 20_000})
    return "nextCursor" in at.ask("read", id=made["note"]["id"], render=True)


def framed(role):
    header = struct.pack(">IIH?", 2**32 - 1, 1, 1, False)
    return lambda at: at.frame(getattr(at.machine.paths, f"{role}_socket"), flood(b" ", header))


def documents(at):
    at.file("docs/huge.md", b"# Huge\n", HUGE)
    at.file("docs/laughs.md", f"---\n{LAUGHS}tags: *a12\n---\nText".encode())
    at.file("docs/nested.md", b"---\na: " + b"[" * MIB + b"\n---\nText")
    at.file("docs/parts.md", b"+++\na = 1\n" + b"b." * 30_000 + b"c = 1\n+++\nText")
    wide = at.file("docs/wide.md", f"---\na: &a {'x ' * 15_000}\ntags: [{'*a,' * 10_000}]\n---\nText".encode())
    return at.cairn("ingest", "markdown", "--path", wide.parent)


def transcript(at):
    path = at.file("logs/c1.jsonl", PROMPT + b'{"a":[' + b"{}," * 3_000_000 + b'{}]}\n{"a":"', HUGE)
    with path.open("ab") as file:
        file.write(b"\n" + b"[" * MIB + b"\n" + PROMPT.replace(b'"u"', b'"v"'))
    return at.cairn("ingest", "claude-sessions", "--path", path)


def installing(client, name, content, size=None):
    def act(at):
        at.file(f"user/{name}", content, size)
        return at.cairn("install", client, HOME=at.machine.root / "user")

    return act


def packed(name, size, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def restoring(start):
    """An archive of a thousandth of its contents' size."""

    def act(at):
        bomb = at.file("bomb.tar.gz", gzip.compress(start) + gzip.compress(bytes(MIB)) * (HUGE // MIB))
        return at.cairn("restore", bomb, CAIRN_HOME=at.machine.root / "restored")

    return act


def importing(start):
    return lambda at: at.cairn("import", stdin=flood(b"x", start), CAIRN_HOME=at.machine.root / "imported")


def over_stdio(at):
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "a", "version": "1"}}
    first = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": hello}).encode()
    rest = [b"\n", b"[" * 100_000, b"\n[" + b"{}," * 2_500_000 + b"{}]\n"]
    rest.append(b'{"jsonrpc":"2.0","id":"last","method":"ping"}\n')
    return at.cairn("mcp", stdin=chain(flood(b"x", first + b"\n"), rest))


MANIFEST = {"kind": "cairn-backup", "version": 1, "at": "2026-01-01", "whole": False, "workspaces": ["default"]}
BACKUP = packed("manifest.json", 512) + json.dumps(MANIFEST).encode().ljust(512)
BODY = "too-large.*8,388,608 bytes"
HEAD = "too-large.*65,536 bytes"
VALUES = "too-large.*values"
TTL = {"kind": "ttl", "staleAfterSeconds": 1e300}
LAYOUT = json.dumps({"version": 1, "pods": dict.fromkeys(KEYED)}).encode()

# By how their row begins in docs/contract.md. The store holds 5,001 facts about `crowd`.
CASES = {
    "Body": [
        *(Case("BODY_BYTES_MAX", sized(path), BODY) for path in ("/api/cairn", "/mcp", "/api/session")),
        Case("BODY_BYTES_MAX", sized("/api/cairn/canvas", "PUT"), BODY),
        Case("BODY_BYTES_MAX", chunked, BODY),
        Case("BODY_BYTES_MAX", lambda at: at.cairn("request", stdin=flood(b" ")), f"exit 1.*{BODY}"),
        Case("BODY_BYTES_MAX", lambda at: at.cairn("schema", "--extend", at.file("x.json", b"{", HUGE)), BODY),
        Case("MCP_LINE_BYTES_MAX", over_stdio, 'exit 0.*16,777,216 bytes.*32 deep.*250,000 values.*"last"'),
        Case("JSON_DEPTH_MAX", lambda at: at.http(b"[" * 100_000), "too-large.*32 deep"),
        Case("JSON_DEPTH_MAX", lambda at: at.http(b'{"a":' * 500 + b"1" + b"}" * 500), "too-large.*32 deep"),
        Case("JSON_DEPTH_MAX", lambda at: at.http(b"[" * 100_000, "/mcp"), "Parse error"),
        *(Case("JSON_VALUES_MAX", crowded(b"{}", 2_700_000, path), VALUES) for path in ("/api/cairn", "/mcp")),
        Case("JSON_VALUES_MAX", crowded(b"{}", MANY), "has 30,000 faults"),
        Case("JSON_VALUES_MAX", asking("stats", **KEYED), "has 30,000 faults"),
    ],
    "A request's line and headers": [
        Case("HEAD_BYTES_MAX", lambda at: at.raw(flood(b"a", b"GET /")), HEAD),
        Case("HEAD_BYTES_MAX", lambda at: at.raw(flood(b"a", at.head() + b"Cookie: ")), HEAD),
        Case("HEAD_BYTES_MAX", lambda at: at.raw(flood(b"A: b\r\n", at.head())), HEAD),
    ],
    "A note's text": [
        over("NOTE_BYTES_MAX", note(text=LONG), 2 * MIB),
        Case("NOTE_BYTES_MAX", lambda at: at.cairn("remember", "-", stdin=flood(b"x")), "exit 1.*2,097,152 bytes"),
    ],
    "Combining marks": [
        Case("MARKS_IN_A_ROW_MAX", note(text="a" + "\u0f73" * 600_000), "more than 200 combining marks"),
        Case("MARKS_IN_A_ROW_MAX", asking("search", query="\u0f73" * 8000), "'kind': 'found'"),
    ],
    "Any other text": [
        over("FACT_TEXT_BYTES_MAX", fact(value=LONG), 16_384),
        Case("STALE_AFTER_SECONDS_MAX", fact(validity=TTL), "must be from 0.001 to"),
    ],
    "A name": [over("NAME_CHARS_MAX", fact(entity=LONG), 512)],
    "A search query": [
        over("QUERY_CHARS_MAX", asking("search", query=LONG), 8000),
        over("FILTER_IDS_MAX", asking("search", query="x", filter={"ids": NAMES}), 500),
        Case("HOPS_MAX", asking("search", query="x", hops=10**15), "hops: must be less than or equal to 3"),
    ],
    "One note's tags": [
        over("TAGS_MAX", note(tags=NAMES), 100),
        over("METADATA_MAX", note(metadata=KEYED), 100),
        over("NOTE_RELATIONS_MAX", writing(**noting("x"), relations=EMPTIES), 100),
        over("OKF_VERIFICATIONS_MAX", note(okf={"verified": EMPTIES}), 5),
        over("OKF_SOURCES_MAX", note(okf={"sources": EMPTIES}), 10),
    ],
    "Batch": [
        over("BATCH_REQUESTS_MAX", writing("batch", requests=EMPTIES), 500),
        over("SWEEP_ITEMS_MAX", writing("sweep", items=EMPTIES), 200),
        Case("TIDY_DAYS_MAX", asking("tidy", days=10**15), "days: must be less than or equal to 36500"),
    ],
    "One `ingest`": [
        over("BATCH_REQUESTS_MAX", feed(notes=EMPTIES), 500),
        over("BATCH_REQUESTS_MAX", feed(ended=NAMES), 500),
        over("INGEST_CURSORS_MAX", feed(cursors=KEYED), 5000),
    ],
    "One fact's premises": [
        over("PREMISES_MAX", fact(provenance=inferred(*NAMES)), 500),
        over("EVIDENCE_MAX", fact(evidence=EMPTIES), 100),
    ],
    "Facts that one assert disputes": [over("DISPUTES_MAX", disputed, 100)],
    "One entity's aliases": [
        over("ALIASES_MAX", writing("define", name="a", aliases=NAMES, **{"class": "Service"}), 100),
        over("SCHEMA_PARTS_MAX", writing("extend", classes=EMPTIES), 200),
    ],
    "Facts that one merge moves": [
        Case("MERGED_MAX", writing("merge", into="other", **{"from": "crowd"}), "too-large.*more than 5,000 facts")
    ],
    "A brief": [
        Case("BRIEF_TOKENS_MAX", lambda at: 0 < len(at.ask("brief", budget=10**15)["text"]) <= 4 * 20_000, "True"),
        over("ALREADY_READ_MAX", asking("brief", alreadyRead=NAMES), 500),
    ],
    "Verdicts": [over("VERDICTS_MAX", writing("record", verdicts=EMPTIES), 10_000)],
    "Page": [
        Case("PAGE_ITEMS_MAX", length("recall", "beliefs", query=CROWD), "^5000$"),
        Case("HITS_MAX", length("search", "hits", query="crowd"), "^200$"),
        Case("PAGE_BYTES_MAX", long_facts, "True"),
    ],
    "Each list in `undone`": [Case("SUMMARY_ITEMS_MAX", undone, "first 200")],
    "A page of `beliefs`": [
        Case("BELIEFS_MAX", length("beliefs", "beliefs", filter={"entity": "crowd"}), "^500$"),
        Case("SESSIONS_MAX", sessions, "^500$"),
        over("INBOX_ITEMS_MAX", asking("inbox", ids=NAMES), 500),
    ],
    "Each list in `traced`": [
        Case(
            "LINEAGE_ITEMS_MAX",
            lambda at: len(at.ask("lineage", id="f-0001", limit=10**15)["dependents"]["items"]),
            "^100$",
        )
    ],
    "An `overview`": [Case("OVERVIEW_DAYS_MAX", asking("overview", days=10**15), "less than or equal to 36500")],
    "A `rendered` page": [Case("", rendered, "True")],
    "One `push`": [
        over("PUSH_ITEMS_MAX", writing("push", items=EMPTIES), 200),
        over("PUSH_OFFER_MAX", writing("push", offer=["a" * 16] * MANY), 5000),
    ],
    "Workspaces": [
        Case("WORKSPACES_MAX", workspaces, "up to 50 workspaces"),
        Case("", asking("create-workspace", workspace=LONG), "rejected.*workspace: "),
    ],
    "The canvas's layout": [over("CANVAS_PODS_MAX", lambda at: at.http(LAYOUT, "/api/cairn/canvas", "PUT"), 10_000)],
    "A message between the server's processes": [
        Case("FRAME_BYTES_MAX", framed(role), "too-large.*67,108,864 bytes") for role in ("writer", "indexer")
    ],
    "A document": [
        Case(
            "",
            documents,
            "huge.md.*2,097,152 bytes.*laughs.md.*aliases.*nested.md.*nest.*parts.md.*nested.*wide.md.*aliases",
        )
    ],
    "A transcript's line": [Case("", transcript, "exit 1.*:2.*too large.*:3.*:4.*not JSON")],
    "A hook's input": [Case("", lambda at: at.cairn("hook", "stop", stdin=flood(b"x")), "exit 0.*(16 MiB|gave up)")],
    "A client's settings": [
        Case("SETTINGS_BYTES_MAX", installing("claude-code", ".claude.json", b"{", HUGE), "exit [12].*128 MiB"),
        Case("", installing("continue", ".continue/config.yaml", MERGES.encode()), "exit [12].*aliases"),
    ],
    "A log": [Case("", lambda at: at.cairn("lessons", "-", stdin=flood(b"x")), "exit 0.*last 8 MiB")],
    "An import": [
        Case("IMPORT_BYTES_MAX", importing(EXPORT), "exit 2.*Line 2 is longer"),
        Case("IMPORT_BYTES_MAX", importing(b""), "exit 2.*larger than"),
    ],
    "A backup": [
        Case("", restoring(packed("name", HUGE, tarfile.GNUTYPE_LONGNAME)), "exit 2.*header"),
        Case("", restoring(BACKUP + packed("workspaces/default/cairn.db", 2**60)), "exit 2.*free"),
    ],
}

# These bound work or an answer, and no one input is over them. Each with a test that reaches it in process.
ELSEWHERE = {
    "DERIVED_MAX": "engine/test_graph.py::test_deriving_is_bounded_and_says_so",
    "NEIGHBOURS_MAX": "engine/test_graph.py::test_a_walk_is_bounded_and_says_so",
    "Relations that one write derives": "engine/test_graph.py::test_deriving_is_bounded_and_says_so",
    "QUEUE_WRITES_MAX": "engine/test_queue.py::test_the_queue_is_bounded_and_keeps_room_for_single_writes",
    "QUEUE_BYTES_MAX": "engine/test_queue.py::test_the_queue_is_bounded_in_bytes",
    "GROUP_WRITES_MAX": "engine/test_queue.py::test_single_writes_go_first_but_bulk_work_is_not_starved",
    "CURSORS_A_PAGE": "limits/test_work.py::test_a_page_of_cursors_is_bounded",
    "SHOWN_PENDING_MAX": "limits/test_work.py::test_what_waits_for_the_writer_is_bounded_and_the_loss_is_told",
    "TIDY_EXAMINED_MAX": "limits/test_work.py::test_a_page_of_tidy_examines_only_so_much",
    "A pod": "engine/test_pods.py::test_a_pod_counts_its_facts_and_shows_the_newest",
    "A page of `accesses`": "team/test_access_log.py::test_filters_and_pages",
}
