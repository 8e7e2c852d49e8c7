"""What holds for every view (the URL, themes, keys, phones, time travel, a server that goes away), and the console."""

import json
import re
import subprocess

import pytest
from playwright.sync_api import expect

from tests.browser.site import HOSTILE, PHONE, STORAGE, TOKEN
from tests.support.requests import asserting, remembering

VIEWS = ["Beliefs", "Inbox", "Search", "Notes", "Lessons", "Graph", "Activity", "Overview", "Console"]
GROUND = "getComputedStyle(document.body).backgroundColor"
EXAMPLES = """async () => {
  const { kindsOf, exampleText, prepared } = await import(document.querySelector("link[href$='console/view.css']")
    .href.replace("view.css", "requests.js"));
  const kinds = kindsOf(await (await fetch("/openapi.json")).json());
  return [...kinds.values()].map((k) => [k.name, k.example && prepared(exampleText(k), kinds, k.name).body]);
}"""


def settled(page, view):
    expect(page.get_by_role("heading", level=1, name=view)).to_be_visible()
    expect(page.locator(".skeleton")).to_have_count(0)


def test_an_empty_store_shows_how_to_connect_and_the_desk_outlives_a_restart(own_site):
    page = own_site.open()
    expect(page.get_by_text(f"claude mcp add --transport http cairn {own_site.url}/mcp")).to_be_visible()
    page.keyboard.press("4")
    settled(page, "Notes")
    expect(page.get_by_text("Nothing is remembered yet")).to_be_visible()
    own_site.send(asserting("the first fact"))
    expect(page.get_by_text("No notes here yet")).to_be_visible()

    own_site.kill()
    expect(page.locator(".connection")).to_have_text("Reconnecting")
    page.keyboard.press("1")
    expect(page.get_by_role("alert")).to_contain_text("Cairn cannot be reached")
    own_site.start_again()
    own_site.send(asserting("written after the restart"))
    expect(page.locator(".connection")).to_have_text("Live")
    expect(page.get_by_role("main")).to_contain_text(re.compile("written after the restart|1 new"))


def test_both_times_are_chosen_in_the_bar_and_follow_from_view_to_view(site):
    site.send(asserting("in spring", validFrom="2020-03-01"))
    site.send(asserting("in autumn", validFrom="2020-09-01"))
    page = site.open()
    main, banner = page.get_by_role("main"), page.locator(".banner.past[role=status]")
    expect(main).to_contain_text("in autumn")
    expect(banner).to_be_hidden()

    def travel(axis, time):
        page.get_by_role("button", name=axis).click()
        page.get_by_label(axis).fill(time)
        page.get_by_role("button", name="Go", exact=True).click()

    travel("True on", "2020-06-01T00:00")
    expect(main).to_contain_text("in spring")
    expect(banner).to_contain_text("true on 1 Jun 2020, 00:00, as known now")
    travel("Known on", "2021-01-01T00:00")
    expect(main).not_to_contain_text("in spring")
    for number, view in enumerate(VIEWS, 1):
        page.keyboard.press(str(number))
        settled(page, view)
        expect(main.get_by_role("alert")).to_have_count(0)
    page.reload()
    expect(banner).to_contain_text("as known on 1 Jan 2021")
    page.get_by_role("link", name="Canvas").click()
    expect(page).to_have_url(re.compile("/canvas.*knownAt=2021"))
    layout_note = page.get_by_text("Only the layout can change")
    expect(layout_note).to_be_visible()
    page.get_by_role("button", name="Return to now").click()
    expect(banner).to_be_hidden()
    expect(layout_note).to_be_hidden()


def test_the_keyboard_reaches_commands_records_and_help(site):
    fact = site.send(asserting("found by its id"))["fact"]["id"]
    page = site.open()
    settled(page, "Beliefs")
    page.keyboard.press("Control+k")
    expect(page.get_by_role("dialog")).to_be_visible()
    page.keyboard.type(fact)
    page.keyboard.press("Enter")
    expect(page.get_by_role("complementary")).to_contain_text("found by its id")
    page.keyboard.press("Escape")
    expect(page.get_by_role("complementary")).to_be_hidden()
    page.keyboard.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Go to Inbox")
    page.keyboard.press("Escape")
    expect(page.locator("dialog")).to_have_count(0)
    page.keyboard.press("/")
    page.keyboard.type("1/2?")
    page.keyboard.press("Enter")
    settled(page, "Search")
    expect(page.get_by_label("Search memory")).to_have_value("1/2?")
    page.go_back()
    settled(page, "Beliefs")


@pytest.mark.parametrize("system", ["light", "dark"])
def test_the_theme_follows_the_system_until_it_is_switched(site, system):
    page = site.open(options={"color_scheme": system})
    first = page.evaluate(GROUND)
    assert (int(re.search(r"\d+", first)[0]) > 128) == (system == "light")
    page.get_by_role("button", name="Switch theme").click()
    page.reload()
    assert page.evaluate(GROUND) != first


def test_no_view_is_wider_than_a_phone(site):
    site.send(asserting("long" * 200))
    site.send(remembering("wide" * 200))
    page = site.open(options=PHONE)
    for view in VIEWS:
        page.get_by_role("navigation").get_by_role("link", name=view).tap()
        settled(page, view)
        widths = page.evaluate("[document.documentElement, document.querySelector('main')].map((e) => e.scrollWidth)")
        assert max(widths) <= PHONE["viewport"]["width"], view


def test_every_kind_has_an_example_that_is_valid(site):
    page = site.open(view="console", validAt="2026-01-01T00:00:00Z")
    expect(page.get_by_label("Request", exact=True)).to_be_visible()
    examples = dict(page.evaluate(EXAMPLES))
    assert [name for name, body in examples.items() if not body] == []
    assert {"project": site.project, "validAt": "2026-01-01T00:00:00Z"}.items() <= json.loads(
        examples["recall"]
    ).items()
    answers = {name: site.post(json.loads(body)) for name, body in examples.items()}
    # It names a token that was never made.
    assert answers.pop("revoke-token").json()["error"]["message"].startswith("tokenId: is not the id of a token")
    assert {name: answer.json() for name, answer in answers.items() if answer.status_code != 200} == {}


def test_a_draft_is_kept_sent_replayed_and_survives_a_shell(site):
    text = f'it\'s $HOME `pwd` \\n "é" ! {HOSTILE}'
    page = site.open(view="console", kind="remember")
    editor = page.get_by_label("Request", exact=True)
    editor.fill(json.dumps({"kind": "remember", "project": site.project, "note": {"text": text}}, ensure_ascii=False))
    page.reload()
    command = page.locator(".console-curl pre").text_content()
    note = json.loads(subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout)["note"]
    assert site.send({"kind": "read", "id": note["id"]})["note"]["text"] == text

    page.get_by_role("button", name="Back to the example").click()
    page.reload()
    editor.press("Control+Enter")
    status = page.locator(".console-status")
    expect(status).to_contain_text("200 remembered")
    page.get_by_role("button", name="Replay").click()
    expect(status).to_contain_text("Idempotent-Replayed")
    editor.press("Control+Enter")
    expect(status).to_contain_text("200 remembered")
    expect(status).not_to_contain_text("Idempotent-Replayed")

    editor.fill(json.dumps({"kind": "remember", "note": {"text": TOKEN}}))
    editor.press("Control+Enter")
    expect(status).to_contain_text("422 secret-detected")
    editor.press("Space")
    assert TOKEN in editor.input_value()
    assert TOKEN not in page.evaluate(STORAGE)
