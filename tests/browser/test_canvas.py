"""The canvas, by mouse, touch and keyboard, alone and with somebody else."""

import json
import re
from itertools import combinations

from playwright.sync_api import expect

from tests.browser.site import HOSTILE, PHONE
from tests.support.machine import until
from tests.support.requests import asserting, inferred, key, step, told

VIEW = {"x": "500", "y": "300", "zoom": "1"}
PAINTED = """() => { const sheet = document.querySelector('canvas');
    return sheet.getContext('2d').getImageData(0, 0, sheet.width, sheet.height).data.some(Boolean); }"""


def tell(site, by, value="make test", on="supersede", attribute=None):
    return site.send(asserting(value, on, attribute=attribute or key(), provenance=told(by=by)))["fact"]["id"]


def pod(page, name):
    return page.get_by_role("article", name=re.compile(f"^{name}, "))


def drag(page, name, dx, dy):
    pod(page, name).locator("h2").hover()
    box = pod(page, name).bounding_box()
    page.mouse.move(x := box["x"] + 100, y := box["y"] + 20)
    page.mouse.down()
    page.mouse.move(x + dx, y + dy, steps=3)
    page.mouse.up()


def lies_at(page, name, x, y):
    expect(pod(page, name)).to_have_css("translate", f"{x}px {y}px" if y else f"{x}px")


def saved(site):
    path = site.machine.paths.canvas()
    return json.loads(path.read_text())["pods"] if path.exists() else {}


def test_pods_hold_facts_as_text_and_lines_join_them(site):
    tell(site, "old", "1", attribute="port")
    premise = tell(site, "__proto__", HOSTILE, attribute="port")
    page = site.open("/canvas", **VIEW)
    expect(pod(page, "old")).to_contain_text("None of its facts holds")
    expect(pod(page, "__proto__").get_by_role("link")).to_contain_text(HOSTILE)
    expect(pod(page, "__proto__").get_by_role("link")).to_have_attribute("href", re.compile(f"^/\\?.*open={premise}"))
    assert page.evaluate(PAINTED)

    tell(site, HOSTILE, "3", "dispute", attribute="port")
    site.send(asserting(attribute="url", provenance=inferred(premise, session="s-7")))
    many = [step(attribute=f"a{number}", provenance=told(by="__proto__")) for number in range(30)]
    site.send({"kind": "batch", "requests": many, "idempotencyKey": key()})
    expect(pod(page, "__proto__")).to_contain_text("31 fresh")
    expect(page.get_by_role("heading", name=HOSTILE)).to_be_visible()
    lies_at(page, "old", 0, 0)
    drag(page, "__proto__", 40, 10)
    until(lambda: saved(site).get("__proto__") == {"x": 392, "y": 10})
    expect(page.locator(".pod.tied")).to_have_count(3)

    page.keyboard.press("Enter")
    opened = page.get_by_role("dialog")
    for line in ("Supersedes old", f"Disputed by {HOSTILE}", "Supports s-7"):
        expect(opened.get_by_role("button", name=line)).to_be_visible()
    opened.get_by_role("button", name="Show more").click()
    expect(opened.get_by_role("list", name="Facts").get_by_role("link")).to_have_count(31)
    opened.get_by_role("button", name="Supports s-7").click()
    expect(pod(page, "s-7")).to_be_focused()

    page.get_by_role("button", name="Known on").click()
    page.get_by_role("button", name="Yesterday").click()
    expect(page.get_by_text("No pods here")).to_be_visible()
    expect(page.get_by_text("pods can be moved")).to_be_visible()


def test_two_people_lose_no_move_even_over_a_restart(own_site):
    site = own_site
    one = site.open("/canvas", **VIEW)
    expect(one.get_by_text("Nothing is remembered yet")).to_be_visible()
    tell(site, "ana")
    tell(site, "bo")
    other = site.open("/canvas", **VIEW)
    drag(one, "ana", 0, 300)
    drag(other, "bo", 100, 50)
    lies_at(other, "ana", 0, 300)
    lies_at(one, "bo", 452, 50)

    site.kill()
    drag(one, "ana", 20, 0)
    drag(other, "bo", 20, 0)
    expect(one.get_by_role("alert")).to_contain_text("not saved yet")
    address = other.url
    other.goto("about:blank")
    site.start_again()
    other.goto(address)
    lies_at(other, "ana", 20, 300)
    lies_at(one, "bo", 472, 50)
    expect(one.get_by_role("alert")).to_be_hidden()
    assert saved(site) == {"ana": {"x": 20, "y": 300}, "bo": {"x": 472, "y": 50}}


def test_the_keyboard_finds_moves_tidies_and_undoes(site):
    names = [f"key-{number}" for number in range(6)]
    facts = [step(attribute=key(), provenance=told(by=name)) for name in names]
    site.send({"kind": "batch", "requests": facts, "idempotencyKey": key()})
    page = site.open("/canvas")
    expect(page.get_by_role("article")).to_have_count(6)
    page.keyboard.press("j")
    page.keyboard.press("Tab")
    expect(pod(page, "key-1")).to_be_focused()
    page.keyboard.type("/y-0\n")
    page.keyboard.press("Shift+ArrowRight")
    page.keyboard.press("ArrowDown")
    until(lambda: saved(site).get("key-0") == {"x": 80, "y": 16})

    page.keyboard.press("t")
    until(lambda: set(names) <= saved(site).keys())
    for one, other in combinations(map(saved(site).get, names), 2):
        assert abs(one["x"] - other["x"]) >= 280 or abs(one["y"] - other["y"]) >= 196
    page.keyboard.press("u")
    until(lambda: "key-1" not in saved(site))
    lies_at(page, "key-0", 80, 16)

    page.keyboard.press("-")
    page.wait_for_url(re.compile(r"zoom=0\.8(&|$)"))
    before = pod(page, "key-0").bounding_box()
    page.reload()
    expect(pod(page, "key-0")).to_have_class(re.compile("chosen"))
    assert all(abs(value - before[name]) < 2 for name, value in pod(page, "key-0").bounding_box().items())


def test_fingers_drag_and_pinch_on_a_phone(site):
    tell(site, "thumb")
    page = site.open("/canvas", PHONE, x="140", y="98", zoom="1")
    expect(pod(page, "thumb")).to_contain_text("1 fresh")
    screen = page.context.new_cdp_session(page)

    def touch(*steps):
        for kind, points in zip(("touchStart", "touchMove", "touchEnd"), (*steps, []), strict=True):
            fingers = [{"x": x, "y": y} for x, y in points]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})

    touch([(180, 430)], [(210, 480)])
    lies_at(page, "thumb", 30, 50)
    touch([(80, 450), (280, 450)], [(130, 450), (230, 450)])
    expect(page.get_by_title("Zoom to 100%")).to_have_text("50%")
    lies_at(page, "thumb", 30, 50)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
