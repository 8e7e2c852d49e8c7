"""Search, notes and lessons, and what happened to the store: the feed, the overview and the access log."""

import re

from playwright.sync_api import expect

from tests.browser.site import HOSTILE, PHONE
from tests.support.requests import asserting, noting, recalling, step, told, values

GUIDE = f"""# Guide

## Steps

- [x] **Build** it
- [ ] Ship on Sundays

| Name | Port |
|---|--:|
| web | 80 |

{HOSTILE} [bad](javascript:alert(1)) [docs](https://example.com/d) ![chart](https://example.com/c.png)
"""


def remember(site, text, **fields):
    return site.send({"kind": "remember", "note": {"text": text, **fields}})["note"]


def test_search_marks_what_matched_and_says_why(site):
    note = remember(site, f"🎉 Deploying calls getWalrusById {HOSTILE}")
    page = site.open(view="search")
    expect(page.get_by_text("Search what your agents know")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("deployed walrus\n")
    expect(page.locator(".search-passage mark")).to_have_text(["Deploying", "Walrus"])
    expect(page.locator(".search-passage")).to_contain_text(HOSTILE)
    expect(page.get_by_role("group", name="Why it ranks here")).to_contain_text("Keywords")
    remember(site, "A walrus is large")
    page.get_by_role("button", name="Show what has changed").click()
    expect(page.locator(".listing-row")).to_have_count(2)
    page.keyboard.press("Enter")
    expect(page.locator(".panel > header")).to_contain_text(note["id"])
    page.get_by_role("button", name="Facts").click()
    expect(page.get_by_text("Nothing matches")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("walrus tusks ivory arctic herd\n")
    page.get_by_role("button", name="All", exact=True).click()
    expect(page.get_by_text("No confident answer")).to_be_visible()


def test_a_note_is_read_compared_forgotten_and_brought_back(site):
    first = remember(site, GUIDE, source="guide.md")
    remember(site, GUIDE.replace("Sundays", "Mondays"), source="guide.md")
    page = site.open(view="notes", open=first["id"], options=PHONE)
    prose = page.locator(".note-prose")
    expect(prose.get_by_role("heading", name="Steps")).to_be_visible()
    expect(prose.get_by_role("checkbox", name="Done")).to_be_checked()
    expect(prose.get_by_role("cell")).to_have_text(["web", "80"])
    expect(prose).to_contain_text(HOSTILE)
    expect(prose.locator("a[rel=noreferrer]")).to_have_text(["docs", "[Image: chart]"])
    expect(prose.locator("img, script, a:not([rel])")).to_have_count(0)
    assert page.locator(".panel").evaluate("panel => panel.scrollWidth <= panel.clientWidth")
    page.get_by_role("button", name="Source").click()
    expect(page.locator(".note-source")).to_contain_text("- [x] **Build** it")
    page.get_by_label("Compare").select_option("1")
    expect(page.locator(".note-diff mark")).to_have_text(["Sundays", "Mondays"])
    page.keyboard.press("F")
    page.keyboard.type("Moved\n")
    expect(page.get_by_text("Forgotten: Moved")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("button", name="Forget")).to_be_visible()
    page.get_by_role("button", name="Source").click()
    page.get_by_role("button", name="Close").click()
    expect(page).not_to_have_url(re.compile("[?&](open|as|against)="))

    page.goto(f"{site.url}/?view=notes&open={first['id']}&knownAt={first['recordedAt']}")
    expect(prose).to_contain_text("Sundays")
    expect(page.get_by_role("button", name="Forget")).to_be_disabled()
    page.goto(f"{site.url}/?view=notes&open={first['id']}&knownAt=2001-01-01T00:00:00Z")
    expect(page.get_by_text("This note did not exist yet")).to_be_visible()


def test_a_write_that_fails_after_its_dialog_is_closed_is_still_reported(site):
    note = remember(site, "It stays")["id"]
    page = site.open(view="notes", open=note)
    page.get_by_role("button", name="Forget").click()
    page.get_by_label("Reason").fill("Moved")
    page.route("**/api/cairn", lambda route: route.abort())
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator(".toast")).to_contain_text(f"Forget {note}: The server did not answer.")


def test_notes_are_paged_and_filtered(site):
    notes = [{"kind": "remember", "note": {"text": f"Memo {n}", "source": f"m/{n}"}} for n in range(32)]
    site.send({"kind": "batch", "requests": notes})
    page = site.open(view="notes", source="m/")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator(".listing-row")).to_have_count(32)
    page.get_by_label("Source begins with").fill("m/3")
    expect(page.locator(".notes-link")).to_have_text(["Memo 31", "Memo 30", "Memo 3"])


def test_a_pasted_error_finds_its_fix(site):
    # An empty store would show the welcome instead.
    site.send(asserting())
    page = site.open(view="lessons")
    expect(page.locator(".state")).to_be_visible()
    remember(site, "Problem: KeyError: 'cart' in /srv/shop/views.py:12\nFix: create the cart on login")
    expect(page.locator(".lesson-answer")).to_contain_text("create the cart on login")
    page.keyboard.press("e")
    page.keyboard.type("KeyError: 'cart' in /home/me/views.py:80\n")
    expect(page.get_by_text("same error")).to_be_visible()
    page.locator("[data-item]").click()
    expect(page.locator(".note-lesson")).to_contain_text("create the cart on login")
    page.get_by_role("button", name="Decisions").click()
    expect(page.get_by_text("This has not been met before")).to_be_visible()


def test_the_feed_is_live_and_a_session_is_undone_after_a_preview(own_site):
    # It counts sessions, and what others wrote for every project would be among them.
    site = own_site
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


def test_an_administrator_finds_who_saw_a_fact(site):
    fact = site.send(asserting())["fact"]["id"]
    for _ in range(55):
        site.send(recalling())
    page = site.open(view="audit", id=fact)
    rows = page.locator(".audit-row")
    expect(rows).to_have_count(50)
    page.get_by_role("button", name="Show more").click()
    expect(rows.nth(50)).to_be_focused()
    rows.last.get_by_role("link", name="assert").click()
    expect(rows).to_have_count(1)
    expect(page.get_by_label("Request", exact=True)).to_have_value("assert")
    page.get_by_label("Who").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.get_by_text("No requests match")).to_be_visible()
    expect(page.get_by_text("None yet.")).to_be_visible()
