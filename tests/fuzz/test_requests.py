"""A request's bytes, its fields, and the credentials in them."""

import copy
import json

import orjson
from hypothesis import strategies as st

from cairn.contract.decode import decode_json
from cairn.contract.errors import Rejected
from cairn.contract.parse import parse_request
from cairn.contract.secrets import find_secret, redact
from tests.fuzz.drawing import changes, fuzzed, mutate, texts
from tests.support.requests import asserting, noting, pushing, recalling, step

JSON = [*'{}[],:" \\-0.e', '"a"', '"a":', "1", "null", "NaN", "1e999", "\\ud800", "\\u0000", "9" * 5000]
FIELDS = ["kind", "text", "assert", "2026-01-01", "0000-01-01", "T23:59:60", "+23:59", "Z", "\ud800", "\0", "..", "f-1"]
AROUND = [*" \n\"'`=:@/\\<>{$-", "password", "token", "Bearer ", "://", "curl -u ", " is ", "aB3dE5gH", "[REDACTED]"]
# In halves, so that no scanner takes this file for a leak.
SECRETS = ["ghp" + "_" + "aB3dE5gH7j" * 4, "AKIA" + "Q7W2E9R4T6Y1U3I5", "sk-" + "ant-" + "aB3dE5gH7j" * 3]
CITED = [{"path": "a.py", "lines": [1, 2]}]
REQUESTS = [
    asserting(validFrom="2026-01-01", validTo="2027-01-01", confidence=0.5, evidence=CITED),
    {"kind": "batch", "idempotencyKey": "k", "requests": [step(), noting("x", metadata={"a": "b"}, tags=["c"])]},
    {"kind": "search", "query": "x", "filter": {"since": "2026-01-01", "ids": ["n-1"]}, "context": {"captured": CITED}},
    pushing("x"),
    recalling("exact", entity="a", attribute="b", limit=3),
]


@fuzzed(texts(JSON), st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32-be"]), st.binary(max_size=2))
def test_a_body_is_read_as_json_has_it_or_rejected(text, encoding, tail):
    for raw in (text.encode(encoding) + tail, f'{{"a":[{text}]}}'.encode(encoding)):
        try:
            assert decode_json(raw) == json.loads(raw)
        except Rejected as rejection:
            assert b'"body: ' in orjson.dumps(rejection.response())


@fuzzed(st.sampled_from(range(len(REQUESTS))), changes(texts(FIELDS + SECRETS[:1], 3)))
def test_a_request_is_fit_for_the_writer_or_rejected(index, changed):
    try:
        parsed = parse_request(mutate(copy.deepcopy(REQUESTS[index]), changed))
    except Rejected as rejection:
        assert SECRETS[0] not in orjson.dumps(rejection.response()).decode()
    else:
        sent = orjson.dumps(parsed)
        assert parse_request(orjson.loads(sent)) == parsed
        assert parsed["kind"] == "search" or SECRETS[0] not in sent.decode()


@fuzzed(texts(AROUND), st.sampled_from(SECRETS), texts(AROUND), st.sampled_from(" \n\"'="))
def test_a_credential_goes_whatever_is_around_it(before, secret, after, edge):
    text = f"Kept. {before}{edge}{secret}{edge}{after}"
    redacted = redact(text)
    assert find_secret(text) and not find_secret(redacted)
    assert redacted.startswith("Kept. ") and secret[-12:] not in redacted
