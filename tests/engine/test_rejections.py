import pytest

from cairn.contract.decode import decode_json
from cairn.contract.errors import Rejected
from cairn.contract.times import format_time, parse_time
from tests.support.requests import asserting, key, recalling, step, told


def without(request, name):
    return {field: value for field, value in request.items() if field != name}


def batch(*steps):
    return {"kind": "batch", "idempotencyKey": key(), "requests": list(steps)}


def nested(depth):
    return [nested(depth - 1)] if depth else 1


INVALID = [
    ([], "body: must be a JSON object"),
    ({}, "kind: is required"),
    ({"kind": "wibble"}, "kind: 'wibble' is not known"),
    ({"kind": ["assert"]}, "kind: "),
    ({"kind": "recal"}, "did you mean 'recall'"),
    ({"kind": "stats", "actor": "root"}, "actor: is not a known field"),
    ({"kind": "stats", "workspace": "other"}, "workspace: is not a known field"),
    ({"kind": "recall", "query": "all"}, "query: must be an object whose kind is one of: all, "),
    ({"kind": "recall"}, "query: is required: an object whose kind is one of: all, "),
    ({"kind": "recall", "entity": "e"}, "entity: is not a known field here; it belongs in query"),
    (asserting() | {"attribute": "a"}, "attribute: is not a known field here; it belongs in draft"),
    ({"kind": "search", "query": "x", "tags": ["a"]}, "tags: is not a known field here; it belongs in filter"),
    ({"kind": "recall", "query": {"kind": "exact", "entity": "e"}}, "query.attribute: is required"),
    (recalling(limit=0), "limit: must be greater than or equal to 1"),
    (recalling(limit="5"), "limit: must be a whole number"),
    (recalling(limit=True), "limit: must be a whole number"),
    (recalling(validAt="2026-03-01T09:30:00"), "validAt: has no UTC offset"),
    (recalling(knownAt="2026-02-30"), "knownAt: is not a real time"),
    (recalling(knownAt="0001-01-01T00:00:00+01:00"), "knownAt: is not a real time"),
    (recalling(validAt="yesterday"), "validAt: is not a time"),
    (without(asserting(), "idempotencyKey"), "idempotencyKey: is required"),
    ({"kind": "undo", "session": "s", "reason": "r"}, "idempotencyKey: is required"),
    (asserting(on="replace"), "onConflict: must be 'fail', 'supersede', 'add' or 'dispute'"),
    (asserting(valid_untill="2030-01-01"), "draft.valid_untill: is not a known field; did you mean 'valid"),
    (asserting(valid_to=None), "did you mean 'validTo'"),
    (asserting(" \n\u200b"), "draft.value.text: must not be blank"),
    (asserting(entity=""), "draft.entity: must not be blank"),
    (asserting(entity="a\nb"), "draft.entity: must be one line"),
    (asserting(attribute="cairn.class"), "draft.attribute: names that begin with 'cairn.' are reserved"),
    (asserting("\ud83d"), "draft.value.text: is not valid Unicode"),
    (asserting(**{"\ud83d": 1}), "draft: is not valid Unicode"),
    (asserting({"kind": "json", "json": {}}), "draft.value.kind: 'json' is not known"),
    (asserting({"kind": "flag", "flag": "yes"}), "draft.value.flag: must be true or false"),
    (asserting({"kind": "quantity", "amount": 10**30, "unit": "x"}), "draft.value.amount: is too large"),
    (asserting({"kind": "quantity", "amount": float("inf"), "unit": "x"}), "draft.value.amount: is too large"),
    (asserting(confidence=1.5), "draft.confidence: must be from 0 to 1"),
    (asserting(validity={"kind": "expires", "at": "soon"}), "draft.validity.at: is not a time"),
    (asserting(validity={"kind": "ttl", "staleAfterSeconds": -1}), "draft.validity.staleAfterSeconds: must be from"),
    (asserting(validFrom="2031-01-01", validTo="2029-01-01"), "draft.validTo: must be later than validFrom"),
    (asserting(validTo="2020-01-01"), "draft.validTo: must be later than validFrom, which defaults to now"),
    (asserting(provenance=without(told(), "session")), "draft.provenance.session: is required"),
    (asserting(provenance={"kind": "inferred", "from": []}), "draft.provenance.from: must not be empty"),
    (asserting(evidence=[{"path": "../other/file"}]), "draft.evidence[0].path: must be relative"),
    (asserting(evidence=[{"path": "a", "lines": [5, 2]}]), "draft.evidence[0].lines: must be [first, last]"),
    (batch(), "requests: must not be empty"),
    (batch(step(), asserting()), "requests[1].idempotencyKey: belongs on the batch"),
    (batch(recalling()), "requests[0].kind: 'recall' is not known here"),
]

TOO_LARGE = [
    (asserting("é" * 8193), "draft.value.text: is 16,386 bytes; the limit is 16,384"),
    (asserting(entity="e" * 513), "draft.entity: has 513 characters; the limit is 512"),
    (batch(*[step()] * 501), "requests: has 501 items; the limit is 500"),
    ({"kind": "stats", "deep": nested(32)}, "nested more than 32 deep"),
]


@pytest.mark.parametrize(
    ("code", "request_", "message"),
    [("invalid-request", *case) for case in INVALID] + [("too-large", *case) for case in TOO_LARGE],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_names_the_field_and_the_cause_and_writes_nothing(engine, code, request_, message):
    error = engine.send(request_)["error"]
    assert message in error["message"]
    assert error["code"] == code
    assert engine.position == 0
    assert engine.reader.execute("SELECT count(*) FROM receipts").get == 0


def test_what_is_just_within_the_limits_is_stored(engine):
    engine.tell("é" * 8192, entity="é" * 512)
    assert len(engine.write("batch", requests=[step(entity=f"e{n}") for n in range(500)])["responses"]) == 500


def test_a_malformed_step_gives_its_index(engine):
    assert engine.send(batch(step(), step(entity=" ")))["error"]["index"] == 1


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b" ", "is empty"),
        (b'{"kind": "stats",}', "is not JSON"),
        (b'{"kind": "caf\xe9"}', "is not valid UTF-8 at byte 13"),
        (b'{"a": 1, "a": 2}', "'a' is given twice"),
        (b'{"a": NaN}', "NaN is not a JSON number"),
        (b'{"a": ' + b"1" * 5000 + b"}", "too many digits"),
        (b"[" * 200_000, "nested more than"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_json_is_explained(raw, message):
    with pytest.raises(Rejected, match=message):
        decode_json(raw)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_json_is_read_however_it_was_saved(encoding):
    assert decode_json('{"a":\r\n "Größe 🙂"}'.encode(encoding)) == {"a": "Größe 🙂"}


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("2026-03-01", "2026-03-01T00:00:00.000Z"),
        ("2026-03-01T05:45:00+05:45", "2026-03-01T00:00:00.000Z"),
        ("2026-03-01t00:00:00.123456789z", "2026-03-01T00:00:00.123Z"),
        ("2016-12-31 23:59:60Z", "2016-12-31T23:59:59.999Z"),
        ("1969-12-31T23:59:59.9995Z", "1969-12-31T23:59:59.999Z"),
    ],
)
def test_times_come_back_in_utc(written, meant):
    assert format_time(parse_time(written)) == meant
