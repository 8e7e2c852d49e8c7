"""The desk and the canvas on a server that requires tokens."""

import json
import threading
from contextlib import closing
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
from playwright.sync_api import expect

from tests.browser.site import HOSTILE, PHONE, STORAGE, Site
from tests.support.requests import asserting, code, key, recalling, remembering, values
from tests.support.team import Team

FORGE = """async ([url, body]) => {
  const sent = { method: "POST", credentials: "include", mode: "no-cors", body };
  await fetch(url + "/api/cairn", sent).catch(() => {});
}"""
TAKES_KEY = "key => !document.body.dispatchEvent(new KeyboardEvent('keydown', {key, bubbles: true, cancelable: true}))"


@pytest.fixture(scope="module")
def team(shared_machine):
    return Team(shared_machine)


@pytest.fixture
def site(browser, team):
    with closing(Site(browser, team.machine, team.process, None)) as opened:
        yield opened
    assert opened.problems == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def sign_in(page, secret):
    page.get_by_label("Token", exact=True).fill(secret)
    press(page, "Sign in")
    expect(page.get_by_role("group", name="Signed in")).to_be_visible()
    return page


def test_a_sign_in_opens_the_page_asked_for_and_leaves_nothing_when_it_ends(site, team):
    ana, bo = team.mint("ana", workspace=team.workspace("north")), team.token("bo", workspace=team.workspace("south"))
    fact = team.ask(ana["secret"], asserting("only in the north"))["fact"]["id"]
    page = site.open(open=fact)
    page.get_by_label("Token", exact=True).fill("not a token")
    press(page, "Sign in")
    expect(page.get_by_role("alert")).to_be_visible()
    sign_in(page, ana["secret"])
    expect(page.get_by_role("complementary")).to_contain_text("only in the north")
    expect(page.get_by_role("group", name="Signed in")).to_contain_text("ananorth")
    expect(page.get_by_role("link", name="Administration")).to_have_count(0)
    press(page, "Supersede")
    expect(page.get_by_label("By", exact=True)).to_have_value("ana")
    page.get_by_label("By", exact=True).fill("a northern draft")
    assert "a northern draft" in page.evaluate(STORAGE)
    assert ana["secret"] not in page.evaluate(STORAGE) + page.evaluate("document.cookie") + page.url

    team.operate({"kind": "revoke-token", "tokenId": ana["token"]["id"]})
    expect(page.get_by_text("Your sign-in has ended")).to_be_visible()
    assert "north" not in page.content()
    sign_in(page, bo)
    assert "north" not in page.evaluate(STORAGE)
    expect(page.get_by_role("main")).to_contain_text('--header "Authorization: Bearer $CAIRN_TOKEN"')

    other = page.context.new_page()
    other.goto(f"{site.url}/?view=console")
    expect(other.locator(".console-curl")).to_contain_text('-H "Authorization: Bearer $CAIRN_TOKEN"')
    other.get_by_label("Request", exact=True).fill("a southern draft")
    press(page, "Sign out")
    for tab in (page, other):
        expect(tab.get_by_role("heading", name="Sign in to Cairn")).to_be_visible()
        assert "south" not in tab.evaluate(STORAGE)


def test_a_link_signs_in_once_and_another_site_cannot_use_the_cookie(site, team, tmp_path):
    reader = team.token("cy", "read", team.workspace("linked"))
    link = team.operate({"kind": "create-sign-in", "owner": "cy", "rights": "write", "workspace": "linked"})
    page, late = site.open(), site.open()
    page.goto(f"{site.url}/#sign-in={link['code']}")
    expect(page.get_by_role("group", name="Signed in")).to_contain_text("cy")
    assert link["code"] not in page.url
    late.goto(f"{site.url}/#sign-in={link['code']}")
    expect(late.get_by_role("alert")).to_be_visible()
    expect(late.get_by_label("Token", exact=True)).to_be_visible()

    # Another port is the same site to SameSite, so the browser does send the cookie.
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        foreign = page.context.new_page()
        foreign.goto(f"http://127.0.0.1:{server.server_port}/")
        with foreign.expect_response("**/api/cairn") as forged:
            foreign.evaluate(FORGE, [site.url, json.dumps(asserting("forged"))])
        server.shutdown()
    assert forged.value.status == 403
    assert values(team.ask(reader, recalling())) == []


def test_a_reader_is_told_why_and_cannot_move_pods(site, team):
    writer = team.token("di", workspace=team.workspace("read-only"))
    team.ask(writer, asserting())
    page = sign_in(site.open(), team.token("ed", "read", "read-only"))
    add = page.get_by_role("button", name="New fact")
    expect(add).to_be_disabled()
    expect(add).to_have_attribute("title", "Your token can read, but not make changes")
    assert not page.evaluate(TAKES_KEY, "n")
    page.get_by_role("link", name="Canvas").click()
    expect(page.get_by_role("button", name="Tidy")).to_be_disabled()
    pod = page.locator(".pod")
    pod.hover()
    before = pod.evaluate("pod => pod.style.translate")
    page.mouse.down()
    page.mouse.move(600, 600, steps=3)
    page.mouse.up()
    pod.press("ArrowRight")
    assert pod.evaluate("pod => pod.style.translate") == before


def test_an_administrator_makes_and_ends_workspaces_and_tokens(site, team):
    page = sign_in(site.open(view="admin", tab="workspaces", options=PHONE), team.token("root", "admin"))
    dialog = page.get_by_role("dialog")
    press(page, "New workspace")
    dialog.get_by_label("Name").fill("west")
    press(page, "Create")
    expect(page.get_by_role("link", name="Export west")).to_be_visible()

    def mint(owner):
        press(page, "Tokens")
        press(page, "New token")
        dialog.get_by_label("Owner").fill(owner)
        dialog.get_by_label("Label").fill(HOSTILE)
        dialog.get_by_label("Workspace").select_option("west")
        press(page, "Create")
        expect(dialog).to_contain_text(f"cairn join {site.url}")
        secret = dialog.locator(".admin-secret pre").text_content()
        press(page, "Done")
        expect(dialog).to_have_count(0)
        assert secret not in page.content() + page.evaluate(STORAGE)
        return secret

    fay, gus = mint("fay"), mint("gus")
    expect(page.get_by_role("main")).to_contain_text(HOSTILE)
    assert page.evaluate("document.querySelector('main').scrollWidth") <= PHONE["viewport"]["width"]
    team.ask(fay, asserting("on her word"))
    press(page, "Revoke " + team.ask(gus, {"kind": "whoami"})["tokenId"])
    press(page, "Revoke")
    expect(dialog).to_have_count(0)
    assert code(team.ask(gus, recalling())) == "unauthorized"

    press(page, "Offboarding")
    page.get_by_label("Who is leaving").fill("fay")
    press(page, "Preview")
    expect(page.get_by_role("main")).to_contain_text("on her word")
    assert values(team.ask(fay, recalling())) == ["on her word"]
    press(page, "Offboard")
    press(dialog, "Offboard")
    expect(page.get_by_role("main")).to_contain_text("fay has no token")
    assert code(team.ask(fay, recalling())) == "unauthorized"

    press(page, "Workspaces")
    with page.expect_download() as download:
        page.get_by_role("link", name="Export west").click()
    assert b"on her word" in download.value.path().read_bytes()
    press(page, "Delete west")
    press(page, "Delete")
    assert "west" in team.machine.paths.workspaces()
    dialog.get_by_label("to confirm").fill("west")
    press(page, "Delete")
    expect(page.get_by_role("link", name="Export west")).to_have_count(0)
    assert "west" not in team.machine.paths.workspaces()


def test_a_purge_is_previewed_and_leaves_every_open_page(site, team):
    admin = team.token("hal", "admin", team.workspace("erasing"))
    note = team.ask(admin, remembering("A private matter"))["note"]["id"]
    team.ask(admin, {"kind": "forget", "noteId": note, "reason": "Asked for", "purge": True, "idempotencyKey": key()})
    page = sign_in(site.open(view="admin", tab="erasure"), admin)
    onlooker = sign_in(site.open(view="activity", open=note), admin)
    expect(onlooker.get_by_role("complementary")).to_contain_text("A private matter")
    press(page, f"Erase {note}")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("This erases 0 facts and 1 note")
    assert team.ask(admin, {"kind": "read", "id": note})["note"]["text"] == "A private matter"
    dialog.get_by_label("to confirm").fill("erase")
    press(dialog, "Erase")
    expect(page.get_by_text("No requests")).to_be_visible()
    expect(dialog).to_contain_text("Erased 0 facts and 1 note")
    expect(onlooker.get_by_role("complementary")).to_contain_text("This was erased")
    expect(onlooker.get_by_role("main")).to_contain_text("Nothing is remembered yet")
    assert "A private matter" not in onlooker.content()
