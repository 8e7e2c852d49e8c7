import re

from playwright.sync_api import expect

from tests.browser.site import HOSTILE, PHONE
from tests.support.requests import step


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
