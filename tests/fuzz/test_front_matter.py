"""A document's header."""

import tomlkit
import yaml
from hypothesis import strategies as st

from cairn.contract.parse import parse_request
from cairn.ingest.cleaning import cleaned
from cairn.ingest.documents.front_matter import part
from cairn.ingest.documents.page import Page
from tests.fuzz.drawing import fuzzed, texts

SYNTAX = [
    *"\n\n []{},\"'#|>?!%\\",
    ": ",
    " = ",
    "\n- ",
    "\n  ",
    "&a ",
    "*a",
    "<<",
    "~",
    "---",
    "...",
    "+++",
    "\\ud800",
    "a",
]
NAMES = ["title", "tags", "date", "type", "author", "status", "generated", "verified", "sources", "stale_after"]
VALUES = [*SYNTAX, "2026-03-01", "0001-01-01", "T00:00+01:00", "superseded by [x](y)", "Concept", "{at: ", "{by: "]
FENCES = st.sampled_from(["---", "+++"])
LINES = st.tuples(st.sampled_from(NAMES), st.sampled_from([": ", " = ", ":\n- "]), texts(VALUES, 5)).map("".join)
HEADERS = st.lists(LINES | texts(SYNTAX, 5), max_size=4).map("\n".join)
SCALARS = texts([*SYNTAX, "no", "null", "1.0"], 4)
FIELDS = st.dictionaries(st.sampled_from(NAMES), SCALARS | st.lists(SCALARS, max_size=2), min_size=1, max_size=3)


@fuzzed(FENCES, HEADERS, texts(SYNTAX))
def test_no_header_costs_the_body_or_the_note(fence, header, rest):
    body = f"\n# Heading\n{rest}"
    text = f"{fence}\n{header}\n{fence}\n{body}"
    fields, kept, fault = part(text)
    assert kept.endswith(body) and text.endswith(kept)
    assert fields or fault or kept == text or not text.removesuffix(kept).strip().strip("-+.").strip()
    note = cleaned(Page("/docs/adr/0001-a.md", "adr/0001-a.md", text, None, "/docs").note)
    assert parse_request({"kind": "remember", "idempotencyKey": "k", "note": note})["note"]["text"]


@fuzzed(FIELDS, FENCES, texts(SYNTAX))
def test_what_a_library_wrote_is_read_back(fields, fence, body):
    # tomlkit writes the escape character as only TOML 1.1 has it.
    header = yaml.safe_dump(fields) if fence == "---" else tomlkit.dumps(fields)
    if fence == "---" or "\\e" not in header:
        assert part(f"{fence}\n{header}{fence}\n{body}") == (fields, body, None)
