import subprocess
import sys
from datetime import UTC, date, datetime

import pytest

import cairn
from cairn.checkout.project import find_project, remote_name
from cairn.client.target import Remote, find_target
from cairn.store.paths import StorePaths
from tests.support.requests import draft, ids, step, told


def test_every_method_reaches_the_server(machine):
    with cairn.Client(machine.dev().url, project="host/shop", session="s-9") as client:
        fact = client.assert_fact(draft("20", validFrom=date(2020, 1, 1)), on_conflict="fail", key="k")["fact"]
        with pytest.raises(cairn.Rejected) as caught:
            client.assert_fact(draft("22"), on_conflict="fail")
        assert (caught.value.code, caught.value.remedy["current"]) == ("conflict", fact)
        assert client.recall(valid_at=datetime(2019, 1, 1, tzinfo=UTC))["beliefs"] == []
        with pytest.raises(cairn.Rejected, match="ambiguous"):
            client.recall(valid_at=datetime(2019, 1, 1))

        client.batch([step(entity=f"e{n}") for n in range(500)])
        assert len(list(client.beliefs())) == client.stats()["facts"] == 501
        assert client.confirm(fact["id"], told())["confirmations"] == 1
        assert (
            client.end("f-0002", "done")["session"] == client.retract("f-0003", "no")["retraction"]["session"] == "s-9"
        )
        assert client.history("e0")["entries"][0]["status"] == "ended"
        assert client.changes(503)["events"][0]["kind"] == "retracted"
        assert client.undo("s-9", "a test")["voided"] == 504
        assert client.health()["ok"]

        note = client.remember({"text": "tea", "at": date(2020, 1, 1), "tags": ["drink"]}, key="n")["note"]["id"]
        assert client.revise(note, {"text": "coffee"}, if_version=1)["note"]["version"] == 2
        with pytest.raises(cairn.Rejected, match="is at version 2"):
            client.revise(note, {"text": "cocoa"}, if_version=1)
        assert client.read(note, version=1)["note"]["text"] == "tea"
        assert ids(client.recent({"tags": ["drink"], "since": date(2021, 1, 1)}, limit=1)) == [note]
        assert client.forget(note, "done")["noteId"] == note
        assert ids(client.search("tea coffee \ud83d")) == []
        past = client.search("tea", mode="keyword", group_by="thread", budget=500, valid_at=date(2021, 1, 1))
        assert (ids(past), past["notices"]) == ([note], [])


def test_connect_finds_the_folder_s_store_and_project(machine):
    shop = machine.repository("shop", "https://user:pw@github.com/acme/shop.git")
    (shop / ".cairn").mkdir()
    with cairn.connect(shop) as client:
        assert client.assert_fact(draft(), on_conflict="add")["fact"]["project"] == "github.com/acme/shop"
    assert machine.json("stats", cwd=shop)["facts"] == 1


def test_importing_the_client_loads_only_the_standard_library():
    script = """
import sys
before = set(sys.modules)
import cairn
print({name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).startswith("{'cairn'}")


@pytest.mark.parametrize(
    ("url", "name"),
    [
        ("git@github.com:acme/shop.git", "github.com/acme/shop"),
        ("ssh://git@GitHub.com:22/acme/shop.git/", "github.com/acme/shop"),
        ("ssh://git@ssh.github.com:443/acme/shop", "github.com/acme/shop"),
        ("https://user:p@ss@git.example.com:8443/a/b/c.git", "git.example.com/a/b/c"),
        ("/srv/git/shop.git", None),
        ("file:///srv/git/shop.git", None),
        (r"C:\code\shop", None),
    ],
)
def test_every_spelling_of_a_remote_is_one_project(url, name):
    assert remote_name(url) == name


def test_origin_names_the_project_and_a_new_repository_has_none(machine):
    machine.git("init")
    assert find_project(machine.work) is None
    machine.git("remote", "add", "fork", "git@github.com:me/shop.git")
    assert find_project(machine.work) == "github.com/me/shop"
    machine.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    assert find_project(machine.work) == "github.com/acme/shop"


def test_the_first_setting_in_the_contract_s_order_wins(machine, monkeypatch):
    def store(path):
        return StorePaths.at(machine.root / path)

    monkeypatch.setenv("HOME", str(machine.home))
    for name, blank in (("CAIRN_URL", " "), ("CAIRN_DB_PATH", ""), ("CAIRN_HOME", "${workspaceFolder}/.cairn")):
        monkeypatch.setenv(name, blank)
    assert find_target(machine.work) == store("home/.cairn/cairn.db")
    machine.paths.home.mkdir()
    (machine.paths.home / "client.json").write_text('{"url": "http://saved.test"}')
    assert find_target(machine.work) == Remote("http://saved.test")
    (machine.work / ".cairn").mkdir()
    assert find_target(machine.work / "deep" / "er") == store("work/.cairn/cairn.db")
    monkeypatch.setenv("CAIRN_HOME", str(machine.root / "named"))
    assert find_target(machine.work) == store("named/cairn.db")
    monkeypatch.setenv("CAIRN_DB_PATH", str(machine.root / "one.db"))
    assert find_target(machine.work) == store("one.db")
    monkeypatch.setenv("CAIRN_URL", "http://named.test")
    monkeypatch.setenv("CAIRN_TOKEN", "t")
    assert find_target(machine.work) == Remote("http://named.test", "t")
