"""The access log on the desk."""

from playwright.sync_api import expect

from tests.browser.site import HOSTILE
from tests.support.requests import asserting, recalling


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
