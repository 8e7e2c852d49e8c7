"""Facts on the desk: beliefs, the inbox and the graph."""

import re

from playwright.sync_api import expect

from tests.browser.site import HOSTILE, PHONE, STORAGE, TOKEN
from tests.support.requests import asserting, inferred, noting, recalling, step, told, values

PLACES = "nodes => nodes.map((node) => [node.dataset.node, node.getAttribute('transform')])"


def tell(site, *given, **fields):
    return site.send(asserting(*given, **fields))["fact"]["id"]


def item(page, name):
    return page.locator(f".inbox-item[data-id='{name}']")


def tell_as_codex(site, *given, **fields):
    return site.send(asserting(*given, **fields), agent="codex")["fact"]


def tab(page, label, count):
    return page.get_by_role("button", name=f"{label} {count}", exact=True)


def link(site, origin, *targets):
    steps = [{"kind": "define", "name": name, "class": "Service"} for name in (origin, *targets)]
    steps += [{"kind": "link", "from": origin, "type": "DEPENDS_ON", "to": to, "provenance": told()} for to in targets]
    site.send({"kind": "batch", "requests": steps})


def test_the_table_filters_sorts_pages_and_follows_without_moving(site):
    site.send({"kind": "batch", "requests": [step(f"v{n}", entity=f"host:{n:02}") for n in range(55)]})
    tell(site, HOSTILE, entity="zebra")
    page = site.open()
    rows = page.locator("tbody tr")
    expect(rows.first).to_contain_text(HOSTILE)
    expect(page.get_by_text("1–50 of 56 beliefs")).to_be_visible()
    expect(caveat := page.get_by_text("cannot see your code")).to_be_hidden()

    tell(site, "plain", entity="zebra", evidence=[{"path": "Makefile"}])
    expect(rows.first).to_contain_text("not live")
    page.get_by_role("button", name="1 new").click()
    expect(rows.first).to_contain_text("plain")
    expect(caveat).to_be_visible()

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


def test_one_key_decides_a_dispute_and_one_undoes_it(site):
    older, newer = (tell_as_codex(site, "make test", attribute=name)["id"] for name in ("one", "two"))
    tell_as_codex(site, "tox", "dispute", attribute="one")
    last = tell_as_codex(site, HOSTILE, "dispute", attribute="two")
    page = site.open(view="inbox")
    expect(item(page, newer)).to_be_focused()
    expect(item(page, newer)).to_contain_text(HOSTILE)
    page.keyboard.type("ba")
    expect(tab(page, "Disputes", 0)).to_be_visible()
    assert values(site.send(recalling())) == ["make test", HOSTILE]
    page.keyboard.type("uu")
    expect(tab(page, "Disputes", 2)).to_be_visible()
    expect(item(page, newer)).to_be_focused()

    site.send({"kind": "retract", "factId": last["id"], "reason": "wrong"})
    expect(item(page, newer)).to_contain_text("Decided elsewhere")
    past = site.open(options=PHONE, view="inbox", knownAt=last["assertedAt"])
    expect(tab(past, "Disputes", 2)).to_be_visible()
    expect(item(past, older).get_by_role("button", name="Keep A")).to_be_disabled()
    assert past.evaluate("document.querySelector('main').scrollWidth <= innerWidth")


def test_a_selection_is_decided_and_undone_as_one(site):
    gone = {"validity": {"kind": "expires", "at": "2021-01-01"}, "validFrom": "2020-01-01"}
    tell_as_codex(site, "alone", attribute="one", **gone)
    tell_as_codex(site, "beside", "add", attribute="two", **gone)
    tell_as_codex(site, "fresh", "add", attribute="two", provenance=told(by="bo"))
    site.send(noting("The cache is slow"), agent="codex")
    page = site.open(view="inbox")
    expect(page.locator(".inbox-item").first).to_contain_text("It expired")
    page.keyboard.type("xjxa")
    expect(tab(page, "Stale", 0)).to_be_visible()
    renewed = site.send(recalling())
    assert sorted(values(renewed)) == ["alone", "beside", "fresh"]
    page.keyboard.type("u")
    expect(tab(page, "Stale", 2)).to_be_visible()

    tab(page, "Unreviewed", 2).click()
    expect(page.get_by_text("The cache is slow")).to_be_visible()
    page.keyboard.type("Xa")
    expect(tab(page, "Unreviewed", 0)).to_be_visible()
    tell_as_codex(site, attribute="three")
    page.get_by_role("button", name="1 new").click()
    expect(page.locator(".inbox-item")).to_have_count(1)


def test_an_adopted_rule_is_in_the_brief_and_a_relation_is_confirmed(site):
    for pull in range(3):
        site.send(noting("Use the logger instead of print.", type="review-comment", thread=f"pull/{pull}"))
    site.send(noting("The checkout service depends on ledger."))
    page = site.open(view="inbox", tab="rules")
    page.get_by_role("button", name="Adopt").click()
    expect(tab(page, "Rules", 0)).to_be_visible()
    assert "Use the logger" in site.send({"kind": "brief", "reviewedOnly": True})["text"]
    page.keyboard.type("h")
    expect(page.locator(".inbox-passage")).to_contain_text("depends on ledger")
    page.get_by_role("button", name="Confirm").click()
    expect(tab(page, "Relations", 0)).to_be_visible()
    assert site.send({"kind": "proposals"})["counts"]["confirmed"] == 1


def test_a_hub_is_found_explored_and_grows_without_moving(site):
    link(site, "hub", *(f"part-{n}" for n in range(40)))
    link(site, HOSTILE, "hub")
    site.send(step(entity="loose"))
    page = site.open(view="graph")
    page.get_by_label("Find an entity").fill("hub")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="32 more").press("Enter")
    expect(page.get_by_role("button", name="8 more")).to_be_attached()

    before = dict(page.locator(".graph-node").evaluate_all(PLACES))
    link(site, "newcomer", "hub")
    expect(page.get_by_label("newcomer, Service")).to_be_attached()
    after = dict(page.locator(".graph-node").evaluate_all(PLACES))
    assert before.items() < after.items()
    assert len(set(after.values())) == len(after)
    relations = page.get_by_role("region", name="Relations").get_by_role("heading")
    expect(relations).to_have_text("Relations 41")
    page.get_by_role("button", name="Show what has changed").press("Enter")
    expect(relations).to_have_text("Relations 42")

    title = page.locator(".graph-about h2")
    page.get_by_label(f"{HOSTILE}, Service").press("Enter")
    expect(title).to_have_text(HOSTILE)
    page.go_back()
    expect(title).to_have_text("hub")
    page.get_by_label("Find an entity").fill("loose")
    page.keyboard.press("Enter")
    expect(page.get_by_role("region", name="Facts")).to_contain_text("make test")
