"""Workspaces and offboarding, through the command line and a real server."""

import json
from pathlib import Path

import httpx2
import pytest

from tests.support.machine import post, until
from tests.support.requests import asserting, key, noting, recalling, values
from tests.support.team import Team, bearer


@pytest.fixture(scope="module")
def team(shared_machine):
    return Team(shared_machine)


def held_files(process, folder):
    names = [str(link.resolve()) for link in Path(f"/proc/{process.pid}/fd").glob("*")]
    return [name for name in names if name.startswith(str(folder))]


def test_a_deleted_workspace_leaves_nothing_and_its_name_starts_empty(team):
    paths, search = team.machine.paths, {"kind": "search", "query": "marmalade", "session": "s"}
    old = team.token("ana", "admin", team.workspace("gone"))
    team.ask(old, asserting("marmalade"))
    team.ask(old, noting("The marmalade is kept cold.") | {"idempotencyKey": key()})
    assert httpx2.put(
        f"{team.url}/api/cairn/canvas", json={"version": 1, "pods": {}}, headers=bearer(old), trust_env=False
    ).is_success
    assert len(team.ask(old, {"kind": "beliefs"})["beliefs"]) == 1
    assert len(team.ask(old, search)["hits"]) == 2
    assert team.ask(old, {"kind": "delete-workspace", "workspace": "gone"})["tokensRevoked"] == 1
    assert team.post(old, recalling()).status_code == 401
    until(lambda: not held_files(team.process, paths.workspaces_folder / ".deleted"), what="the files to close")
    assert not [path for path in paths.workspaces_folder.iterdir() if path.name.startswith(("gone", "."))]

    new = team.token("bo", "write", team.workspace("gone"))
    assert team.post(old, recalling()).status_code == 401
    assert team.ask(new, search)["hits"] == []
    assert team.ask(new, asserting("jam"))["fact"]["id"] == "f-0001"
    assert values(team.ask(new, {"kind": "beliefs"})) == ["jam"]
    assert "Cannot mine" not in team.process.log.read_text()


def test_only_an_administrator_of_default_reaches_other_workspaces(team):
    mine, theirs = team.token("ana", "admin", team.workspace("mine")), team.mint("bo", "admin")
    team.ask(mine, asserting("private"))
    assert [each["name"] for each in team.ask(mine, {"kind": "workspaces"})["workspaces"]] == ["mine"]
    assert [each["owner"] for each in team.ask(mine, {"kind": "tokens"})["tokens"]] == ["ana"]
    for request in (
        {"kind": "create-token", "owner": "ana", "rights": "admin"},
        {"kind": "create-sign-in", "owner": "ana", "rights": "admin"},
        {"kind": "offboard", "owner": "bo"},
        *({"kind": kind} for kind in ("tokens", "create-workspace", "delete-workspace")),
    ):
        assert {team.post(mine, request | {"workspace": name}).status_code for name in ("default", "absent")} == {403}
    assert team.post(mine, {"kind": "revoke-token", "tokenId": theirs["token"]["id"]}).status_code == 400
    assert post(team.url, recalling(), headers=bearer(mine) | {"Cairn-Workspace": "default"}).status_code == 403
    visit = post(team.url, recalling(), headers=bearer(theirs["secret"]) | {"Cairn-Workspace": "mine"})
    assert values(visit.json()) == ["private"]
    for name in ("../up", "Upper", ".hidden", "a/b", "a\n", "default", "mine"):
        assert team.post(theirs["secret"], {"kind": "create-workspace", "workspace": name}).status_code == 400


def test_the_commands_work_on_the_socket_and_against_a_remote_server(team):
    machine = team.machine
    remote = {
        "CAIRN_URL": team.url,
        "CAIRN_TOKEN": machine.run("token", "create", "root", "--rights=admin").out.strip(),
    }
    machine.run("workspace", "create", "payments", **remote)
    team.ask(team.token("cy", "write", "payments"), asserting("ledger"))
    machine.run("workspace", "export", "payments", "out.jsonl", **remote)
    exported = (machine.work / "out.jsonl").read_text()
    assert "ledger" in exported
    assert all(json.loads(line) for line in exported.splitlines())
    assert "--yes" in machine.run("workspace", "delete", "payments", expect=2, **remote).err
    assert machine.paths.has("payments")


def test_offboarding_lists_what_rests_on_one_word_and_revokes(team):
    team.workspace("leaving")
    ana, bo = (team.token(name, "write", "leaving") for name in ("ann", "bob"))

    def stored(secret, entity, **provenance):
        request = asserting(entity=entity)
        request["draft"]["provenance"] = {"session": "s", **provenance}
        return team.ask(secret, request)["fact"]["id"]

    def confirm(secret, fact):
        seen = {"kind": "observed", "command": "ls", "session": "s"}
        request = {"kind": "confirm", "factId": fact, "provenance": seen, "idempotencyKey": key()}
        assert team.ask(secret, request)["kind"] == "confirmed"

    alone, backed, wrong = (stored(ana, name, kind="observed", command="ls") for name in "abc")
    confirm(ana, alone)
    confirm(bo, backed)
    team.ask(ana, {"kind": "retract", "factId": wrong, "reason": "No.", "session": "s", "idempotencyKey": key()})
    told = stored(bo, "d", kind="told", by="ann")
    note = team.ask(ana, noting("Mind the gap.") | {"idempotencyKey": key()})["note"]["id"]
    first = stored(bo, "e", kind="inferred", **{"from": [alone]})
    second = stored(bo, "f", kind="inferred", **{"from": [first]})
    stored(bo, "g", kind="inferred", **{"from": [backed]})
    link = team.operate({"kind": "create-sign-in", "owner": "ann", "rights": "read"})["code"]

    preview = team.operate({"kind": "offboard", "owner": "ann", "dryRun": True})
    listed = {item["id"]: item["reason"] for item in preview["resting"]}
    assert listed == {alone: "stored", told: "told", first: "inferred", second: "inferred", note: "note"}
    assert team.post(ana, recalling()).status_code == 200
    printed = team.machine.run("offboard", "ann").out
    assert "Revoked 1 token and 1 sign-in" in printed
    assert "Mind the gap." in printed
    assert "its own ids" in printed
    assert [team.post(secret, recalling()).status_code for secret in (ana, bo)] == [401, 200]
    assert httpx2.post(f"{team.url}/api/session", json={"code": link}, trust_env=False).status_code == 401
