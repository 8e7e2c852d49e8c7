from playwright.sync_api import expect

from tests.browser.site import HOSTILE, PHONE
from tests.support.requests import asserting, noting, recalling, told, values


def item(page, name):
    return page.locator(f".inbox-item[data-id='{name}']")


def tell(site, *given, **fields):
    return site.send(asserting(*given, **fields), agent="codex")["fact"]


def tab(page, label, count):
    return page.get_by_role("button", name=f"{label} {count}", exact=True)


def test_one_key_decides_a_dispute_and_one_undoes_it(site):
    older, newer = (tell(site, "make test", attribute=name)["id"] for name in ("one", "two"))
    tell(site, "tox", "dispute", attribute="one")
    last = tell(site, HOSTILE, "dispute", attribute="two")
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
    tell(site, "alone", attribute="one", **gone)
    tell(site, "beside", "add", attribute="two", **gone)
    tell(site, "fresh", "add", attribute="two", provenance=told(by="bo"))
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
    tell(site, attribute="three")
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
