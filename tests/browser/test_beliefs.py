import re

from playwright.sync_api import expect

from tests.browser.site import HOSTILE, PHONE, STORAGE, TOKEN
from tests.support.requests import asserting, inferred, recalling, step


def tell(site, *given, **fields):
    return site.send(asserting(*given, **fields))["fact"]["id"]


def test_the_table_filters_sorts_pages_and_follows_without_moving(site):
    site.send({"kind": "batch", "requests": [step(f"v{n}", entity=f"host:{n:02}") for n in range(55)]})
    tell(site, HOSTILE, entity="zebra")
    page = site.open()
    rows = page.locator("tbody tr")
    expect(rows.first).to_contain_text(HOSTILE)
    expect(page.get_by_text("1–50 of 56 beliefs")).to_be_visible()

    tell(site, "plain", entity="zebra")
    expect(rows.first).to_contain_text("not live")
    page.get_by_role("button", name="1 new").click()
    expect(rows.first).to_contain_text("plain")

    page.get_by_role("button", name="Entity").click()
    expect(rows.first).to_contain_text("host:00")
    expect(page.get_by_role("button", name="Entity")).to_be_focused()
    page.keyboard.press("]")
    expect(rows).to_have_count(6)
    page.reload()
    expect(rows.first).to_contain_text("host:50")
    page.keyboard.press("f")
    page.keyboard.type("V54")
    expect(rows).to_have_count(1)
    for key in ("Escape", "j", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("complementary")).to_contain_text("host:54")
    page.get_by_role("button", name="Stale").click()
    expect(page.get_by_text("No belief matches")).to_be_visible()


def test_the_panel_draws_history_and_ties_and_travels_on_a_phone(site):
    old = tell(site, "make test", evidence=[{"path": "Makefile", "quote": HOSTILE}])
    above = tell(site, "needs make", attribute="ci", provenance=inferred(old))
    tell(site, "just test")
    page = site.open(options=PHONE, open=above)
    panel = page.get_by_role("complementary")
    expect(panel).to_contain_text("was superseded by another value")
    panel.get_by_role("region", name="Rests on", exact=True).get_by_role("link").click()
    expect(panel.get_by_role("region", name="Evidence")).to_contain_text(HOSTILE)
    expect(panel.get_by_role("region", name="What rests on it")).to_contain_text("needs make")
    expect(panel.get_by_role("figure").get_by_role("link")).to_have_text(["make test", "make test", "just test"])
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    panel.get_by_role("button", name="Known on").first.click()
    expect(panel.get_by_role("button", name="Supersede")).to_be_disabled()
    expect(page.locator("tbody")).not_to_contain_text("just test")
    page.goto(f"{site.url}/?open=f-999999")
    expect(panel).to_contain_text("There is no such fact")


def test_forms_keep_a_refused_draft_and_offer_the_remedy(site):
    tell(site, "80", entity="web", attribute="port")
    page = site.open()
    form, panel = page.get_by_role("dialog"), page.get_by_role("complementary")
    expect(page.locator("tbody tr")).to_have_count(1)
    page.keyboard.press("n")
    form.get_by_role("textbox", name="Entity").fill("web")
    form.get_by_label("Attribute").fill("cairn.port")
    form.get_by_role("combobox", name="Kind").select_option("quantity")
    for label, text in (("Amount", "8080"), ("Unit", "tcp"), ("By", "bo")):
        form.get_by_label(label, exact=True).fill(text)
    form.get_by_label("Stays fresh").select_option("ttl")
    form.get_by_role("button", name="Store").click()
    expect(form.locator("label:has([aria-invalid=true])")).to_contain_text(re.compile("Attribute.*reserved"))
    page.reload()
    page.get_by_role("button", name="New fact").click()
    form.get_by_label("Attribute").fill("port")
    page.keyboard.press("Enter")
    form.get_by_role("button", name="Replace it").click()
    expect(panel).to_contain_text("Stale 1 mo after")

    def live():
        return site.send(recalling())["beliefs"]

    assert live()[0]["current"]["value"] == {"kind": "quantity", "amount": 8080, "unit": "tcp"}
    page.keyboard.press("s")
    form.get_by_label("Amount").fill("9090")
    tell(site, "theirs", entity="web", attribute="port")
    page.keyboard.press("Enter")
    expect(form.get_by_role("alert")).to_contain_text("theirs")
    form.get_by_role("button", name="Replace it").click()
    expect(panel.locator(".fact-value")).to_have_text("9090 tcp")

    page.keyboard.press("c")
    form.get_by_role("checkbox").check()
    form.get_by_role("button", name="Confirm").click()
    expect(panel.locator(".fact-head")).to_contain_text("reviewed")
    for key, status in (("e", "ended"), ("r", "retracted")):
        page.keyboard.press(key)
        form.get_by_label("Reason").fill("moved")
        page.keyboard.press("Control+Enter")
        expect(panel.locator(".fact-head")).to_contain_text(status)
    assert [belief["current"]["value"]["text"] for belief in live()] == ["theirs"]
    page.get_by_role("button", name="Undo").last.click()
    expect(panel.locator(".fact-head")).to_contain_text("ended")

    page.get_by_role("button", name="New fact").click()
    for label, text in (("Entity", "web"), ("Attribute", "key"), ("Value", TOKEN)):
        form.get_by_role("textbox", name=label, exact=True).fill(text)
    page.keyboard.press("Control+Enter")
    expect(form.get_by_role("alert")).to_be_visible()
    form.get_by_label("Attribute").fill("token")
    expect(form.get_by_role("textbox", name="Value")).to_have_value(TOKEN)
    assert TOKEN not in page.evaluate(STORAGE)
