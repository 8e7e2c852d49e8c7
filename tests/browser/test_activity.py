"""What happened to the store: the feed and the overview."""

import re

from playwright.sync_api import expect

from tests.browser.site import HOSTILE, PHONE
from tests.support.requests import asserting, noting, recalling, step, told, values


def test_the_feed_is_live_and_a_session_is_undone_after_a_preview(site):
    site.send(asserting("make test", provenance=told("good")), session="good", agent="cursor")
    page = site.open(view="activity")
    expect(page.locator(".activity-session")).to_have_count(1)
    site.send(asserting(HOSTILE, provenance=told("bad")), session="bad", agent="codex")
    site.send(noting("Tests are optional"), session="bad", agent="codex")
    page.get_by_role("button", name="1 new").click()
    expect(page.locator(".activity-session")).to_have_count(2)
    page.get_by_label("Agent").select_option("codex")
    expect(page.locator(".activity-session")).to_have_count(1)
    page.locator(".activity-session").press("Enter")
    expect(page.locator(".activity-event")).to_contain_text(["Tests are optional", HOSTILE])

    page.keyboard.press("u")
    expect(page.get_by_role("region", name="Removed").locator("li")).to_contain_text([HOSTILE, "Tests are optional"])
    expect(page.get_by_role("region", name="Restored")).to_contain_text("test.command = make test")
    assert values(site.send(recalling())) == [HOSTILE]
    page.get_by_role("button", name="Undo the session").click()
    expect(page.locator(".activity-event.undone")).to_have_count(2)
    assert values(site.send(recalling())) == ["make test"]


def test_the_overview_follows_the_store_and_is_read_by_keyboard(site):
    site.send(step())
    site.send({"kind": "ingest", "source": "markdown", "place": "docs", "outcome": {"ok": False, "message": HOSTILE}})
    page = site.open(view="overview", days="7", options=PHONE)
    expect(page.get_by_role("region", name="Sources")).to_contain_text(HOSTILE)
    expect(page.get_by_role("region", name="Health")).to_contain_text("events")
    site.send(step(attribute="other"))
    plot = page.get_by_role("slider", name="Facts over time")
    expect(plot).to_have_attribute("aria-valuetext", re.compile(": 2 facts$"))
    plot.press("Home")
    expect(plot).to_have_attribute("aria-valuetext", re.compile(": 0 facts$"))
    assert page.locator("main").evaluate("main => main.scrollWidth <= main.clientWidth")
