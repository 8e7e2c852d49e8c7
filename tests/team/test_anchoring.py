"""Stamps from a real `openssl ts` authority, and what `verify` makes of a store that was changed after them."""

import signal
from contextlib import closing

import apsw
import pytest

from cairn.contract.errors import CairnError
from cairn.contract.times import DAY_MS, now_ms
from cairn.memory import maintenance
from cairn.memory.audit.stamps import load_certificates
from cairn.memory.audit.statements import present
from cairn.memory.audit.verifying import verify
from cairn.memory.ledger import Ledger
from cairn.memory.restoring import begin_epoch
from cairn.service.anchoring import Authority, keep
from cairn.store import log
from tests.support.authority import LocalAuthority
from tests.support.machine import CAIRN, until
from tests.support.requests import asserting
from tests.support.team import Team
from tests.team.test_access_log import record

READ = ("ana", "read", ["f-0001"])


@pytest.fixture(scope="module")
def _authority(tmp_path_factory):
    with closing(LocalAuthority(tmp_path_factory.mktemp("authority"))) as made:
        yield made


@pytest.fixture
def tsa(_authority):
    _authority.answer = _authority.sign
    return _authority


def stamp(paths, tsa, certificate=None, at=None):
    authority = Authority(tsa.url, load_certificates(certificate or tsa.ca))
    made = authority.stamp(present(paths, "default", at or now_ms())[0])
    keep(paths, "default", made)
    return made


def report(paths, tsa, *given):
    return verify(paths, None, 90, load_certificates(tsa.ca), list(given))[0]


def edit(path, sql):
    with closing(apsw.Connection(str(path))) as db:
        db.execute(sql)


def tell(engine, count):
    for _ in range(count):
        engine.tell(entity=f"repo:{engine.position}")


def rewrite(path, change):
    """As somebody who can write the file would: every later hash and every table is made to fit."""
    with closing(apsw.Connection(str(path))) as db:
        records = list(log.records(db))
        db.config(apsw.SQLITE_DBCONFIG_ENABLE_TRIGGER, 0)
        db.execute("DELETE FROM events; DELETE FROM receipts")
        previous, is_same = log.Head().hash, True
        for was in records:
            if event := change(was.event()):
                is_same = is_same and event == was.event()
                log.insert(db, sealed := was if is_same else log.seal(event, previous))
                previous = sealed.hash
    maintenance.rebuild(path)
    assert maintenance.verify(path).findings == []


def by_another(position):
    return lambda event: event._replace(actor="eve") if event.position == position else event


def up_to(position):
    return lambda event: event if event.position <= position else None


@pytest.mark.parametrize(
    ("change", "finding"),
    [
        (by_another(1), "the log was rewritten: it differs at event 1."),
        (by_another(3), "the log was rewritten: it differs at event 3."),
        (by_another(38), "the log was rewritten: it differs from one of events 37 to 38."),
        (up_to(3), "Event 4 is missing: the log was cut after the stamp of"),
    ],
)
def test_a_rewritten_or_cut_log_is_named_as_narrowly_as_the_stamps_allow(engine, tsa, change, finding):
    for count in (4, 64):
        tell(engine, count)
        stamp(engine.paths, tsa)
    assert report(engine.paths, tsa)[4:] == (2, [], [])
    rewrite(engine.paths.main, change)
    [found] = report(engine.paths, tsa).findings
    assert finding in found


def test_a_stamp_kept_elsewhere_shows_a_replaced_access_log_but_allows_retention(engine, tsa):
    paths, now = engine.paths, now_ms()
    record(paths, (now - 100 * DAY_MS, READ))
    old = stamp(paths, tsa)
    record(paths, (now - 2000, READ), (now - 1000, READ))
    recent = stamp(paths, tsa)
    assert report(paths, tsa, old, recent)[4:] == (2, [], [])
    paths.access().unlink()
    assert report(paths, tsa).findings == []
    assert report(paths, tsa, old).findings[0].startswith("Link 1 is missing: the access log was cut")
    # A history made up to look old, and then pruned in the ordinary way.
    record(paths, *[(now - 100 * DAY_MS + step, READ) for step in range(9)], (now, READ))
    assert report(paths, tsa).findings == []
    assert "the access log was rewritten" in report(paths, tsa, recent).findings[0]


def test_stamped_events_that_a_restore_lost_are_reported_as_that(engine, tsa):
    paths = engine.paths
    tell(engine, 5)
    record(paths, (now_ms() - 2000, READ), (now_ms() - 1000, READ))
    stamp(paths, tsa, at=now_ms() - 500)
    rewrite(paths.main, up_to(3))
    edit(paths.access(), "DELETE FROM links WHERE position = 2; DELETE FROM lookup WHERE rowid = 2")
    begin_epoch(paths, "default", now_ms(), "Restored.")
    found = report(paths, tsa)
    assert found.findings == []
    assert "lost stamped events 4 to 5 of the log" in found.notices[0]
    assert "lost stamped links up to 2 of the access log" in found.notices[1]
    # It excuses nothing that came before it.
    rewrite(paths.main, by_another(2))
    assert "it differs at event 2" in report(paths, tsa).findings[0]


def test_a_moved_workspace_keeps_its_stamps(engine, tsa):
    paths = engine.paths
    tell(engine, 2)
    statement = present(paths, "default", now_ms() - 500)[0]._replace(workspace="acme")
    keep(paths, "default", made := Authority(tsa.url, load_certificates(tsa.ca)).stamp(statement))
    assert "is not about this workspace" in report(paths, tsa).findings[0]
    begin_epoch(paths, "default", now_ms(), "Moved.")
    assert [each[4:] for each in verify(paths, None, 90, load_certificates(tsa.ca), [made])] == [(1, [], [])]
    rewrite(paths.main, by_another(2))
    assert "it differs at event 2" in report(paths, tsa).findings[0]


def test_a_reply_is_checked_before_it_is_kept_and_again_by_verify(engine, tsa):
    paths, at = engine.paths, now_ms()
    tell(engine, 1)
    with pytest.raises(CairnError, match="is not signed under the given certificate"):
        stamp(paths, tsa, tsa.folder / "other.pem")
    earlier = Authority(tsa.url, load_certificates(tsa.ca)).stamp(present(paths, "default", at)[0])
    for reply, when, cause in [
        (earlier.reply, at, "its nonce differs"),
        (earlier.reply, at + 1, "is for another statement"),
        (tsa.sign(b"nonsense"), at, "is a refusal"),
        (b"<html>", at, "is not an RFC 3161 reply"),
        (None, at, "answered with status 503"),
    ]:
        tsa.answer = lambda query, reply=reply: reply
        with pytest.raises(CairnError, match=cause):
            stamp(paths, tsa, at=when)
    assert not paths.access().exists()
    keep(paths, "default", earlier)
    assert "signatures were not checked" in verify(paths, None, 90, None, [])[0].notices[0]
    [other] = verify(paths, None, 90, load_certificates(tsa.folder / "other.pem"), [])
    assert "is not signed under" in other.findings[0]
    edit(paths.access(), "UPDATE stamps SET statement = replace(statement, '[[1,', '[[2,')")
    assert "is for another statement" in report(paths, tsa).findings[0]


def test_every_workspace_is_stamped_on_a_schedule_and_verifies_after_a_purge(machine, tsa):
    team = Team(machine)
    secret = team.token("ana", "admin", team.workspace("other"))
    team.ask(secret, asserting())
    assert "There is no default" in machine.run("anchor", expect=2).err
    machine.env |= {"CAIRN_TSA_URL": tsa.url, "CAIRN_TSA_CERT": str(tsa.ca)}
    tsa.answer = lambda query: None
    anchor = machine.start(CAIRN, "anchor", "--every", "1s", "--out", "stamps")
    until(lambda: "status 503" in anchor.log.read_text(), what="the outage")
    tsa.answer = tsa.sign
    until(lambda: anchor.log.read_text().count(": wrote") == 2, what="both stamps")
    anchor.send_signal(signal.SIGTERM)
    assert anchor.wait(60) == 0
    file = min((machine.work / "stamps").glob("other-*.tsr"))
    checked = tsa.openssl("ts", "-verify", "-data", file.with_suffix(".json"), "-in", file, "-CAfile", tsa.ca)
    assert b"Verification: OK" in checked
    assert team.ask(secret, {"kind": "accesses"})["stamps"][0]["events"] == 1
    assert machine.json("audit", "--id", "f-0001", "--workspace", "other")["entries"][0]["actor"] == "ana"
    assert machine.json("purge", "f-0001", "--yes", "--workspace", "other")["erased"]["facts"] == 1
    verified = machine.json("verify", "--stamps", "stamps")
    assert [(each["workspace"], bool(each["stamps"])) for each in verified["workspaces"]] == [
        ("default", True),
        ("other", True),
    ]
    assert "The last purge was by" in verified["workspaces"][1]["notices"][0]
    team.operate({"kind": "delete-workspace", "workspace": "other"})
    assert "other: It was stamped, but is gone" in machine.run("verify", "--stamps", "stamps", expect=1).out


def test_rebuild_and_export_take_a_workspace(machine, engine):
    tell(engine, 2)
    machine.paths.database("other").parent.mkdir(parents=True)
    engine.reader.execute("VACUUM INTO ?", (str(machine.paths.database("other")),))
    Ledger(machine.paths).close()
    assert "from 2 events" in machine.run("rebuild", "--workspace", "other").out
    assert "Exported 2 events" in machine.run("export", "--workspace", "other").err
    assert "This store has: default, other" in machine.run("export", "--workspace", "../other", expect=2).err
