from playwright.sync_api import expect

from tests.browser.site import HOSTILE
from tests.support.requests import step, told

PLACES = "nodes => nodes.map((node) => [node.dataset.node, node.getAttribute('transform')])"


def link(site, origin, *targets):
    steps = [{"kind": "define", "name": name, "class": "Service"} for name in (origin, *targets)]
    steps += [{"kind": "link", "from": origin, "type": "DEPENDS_ON", "to": to, "provenance": told()} for to in targets]
    site.send({"kind": "batch", "requests": steps})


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
