"""How soon the desk and the canvas show something, and how smoothly pods move: a large store against the demo."""

import argparse
import shutil
import statistics
import sys
import tempfile
from contextlib import closing, contextmanager
from itertools import pairwise
from pathlib import Path

from playwright.sync_api import sync_playwright

import cairn
from bench import harness, team_store
from cairn.harness import demo
from cairn.store.paths import StorePaths
from tests.support.machine import Machine
from tests.support.requests import asserting, key

FIRST = {"first rows": ("/", "main tbody tr a"), "first pods": ("/canvas", ".pod h2")}
# Timed in the page, from the start of the navigation to the frame that has it.
_WATCH = """window.shown = new Promise((resolve) => {
    const look = () => (document.querySelector(%r) ? resolve(performance.now()) : requestAnimationFrame(look));
    look();
    setTimeout(() => resolve(null), 120000);
})"""
_COUNT_REQUESTS = """{ const plain = fetch; window.asking = 0;
    window.fetch = (...given) => { window.asking += 1; return plain(...given).finally(() => { window.asking -= 1; }); };
}"""
_RECORD = """() => { const times = window.times = [];
    const tick = (time) => { times.push(time); if (times === window.times) requestAnimationFrame(tick); };
    requestAnimationFrame(tick); }"""


@contextmanager
def served(store):
    """`cairn dev`, just started."""
    with tempfile.TemporaryDirectory() as scratch:
        server = Machine(Path(scratch)).dev(CAIRN_HOME=str(store))
        try:
            yield server.url
        finally:
            server.terminate()
            server.wait()


def new_page(browser):
    return closing(browser.new_page(viewport={"width": 1360, "height": 850}))


def first_ms(browser, url, path, selector):
    """With nothing in the browser's cache."""
    with new_page(browser) as page:
        page.add_init_script(_WATCH % selector)
        page.add_init_script(_COUNT_REQUESTS)
        page.goto(url + path)
        if (shown := page.evaluate("window.shown")) is None:
            sys.exit(f"{path} never showed {selector}.")
        # What the page still asks for would slow the next one.
        page.wait_for_function("() => !window.asking && !document.querySelector('[aria-busy=true]')")
        return shown


def frames_ms(page, start, steps):
    """Between frames, while the mouse drags from `start`."""
    page.mouse.move(*start)
    page.mouse.down()
    page.evaluate(_RECORD)
    page.mouse.move(start[0] + 300, start[1] + 200, steps=steps)
    page.mouse.move(*start, steps=steps)
    times = page.evaluate("() => { const { times } = window; window.times = null; return times; }")
    page.mouse.up()
    return sorted(later - earlier for earlier, later in pairwise(times))


def motion(browser, url, steps):
    with cairn.Client(url) as client:
        total = client.request({"kind": "pods", "limit": 1, "project": "*"})["total"]
    with new_page(browser) as page:
        page.goto(f"{url}/canvas")
        page.locator(".pod").nth(total - 1).wait_for(state="attached")
        pod, found = page.locator(".pod").first, {}
        for view in ("close up", "all in sight"):
            pod.hover()
            box = pod.bounding_box()
            found[f"dragging, {view}"] = frames_ms(page, (box["x"] + box["width"] / 2, box["y"] + 5), steps)
            page.get_by_text("Saved", exact=True).wait_for()
            found[f"panning, {view}"] = frames_ms(page, (5, 70), steps)
            page.keyboard.press("f")
        return found


def write(url):
    """Which makes the server count again."""
    with cairn.Client(url) as client:
        client.request(asserting(attribute=key()))


def measure(browser, store, runs):
    print(f"Measuring the {store.name} store.", file=sys.stderr)
    firsts = {}
    for name, target in FIRST.items():
        with served(store) as url:
            firsts[f"{name}, just started"] = first_ms(browser, url, *target)
            firsts[f"{name}, warm"] = statistics.median(first_ms(browser, url, *target) for _ in range(runs))
            write(url)
            firsts[f"{name}, after a write"] = first_ms(browser, url, *target)
    with served(store) as url:
        return firsts, motion(browser, url, steps=12 * runs)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", nargs="?", type=Path, help="A folder that bench.team_store filled. It is copied.")
    parser.add_argument("--facts", type=int, default=100_000, help="Without a folder, a store of so many is built.")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    chromium = shutil.which("chromium") or sys.exit("This benchmark needs chromium: apt install chromium.")
    print(harness.machine())
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        small, large = Path(scratch, "demo"), Path(scratch, "large")
        if options.store:
            shutil.copytree(options.store, large, ignore=shutil.ignore_patterns("*.sock", "canvas.json"))
        else:
            team_store.build(StorePaths.in_home(large), options.facts)
        with served(small) as url, cairn.Client(url, project=demo.PROJECT, session=demo.SESSION) as client:
            demo.load(client)
        with closing(playwright.chromium.launch(executable_path=chromium)) as browser:
            # A browser's first page is slow, which would flatter the ratio.
            with served(small) as url:
                first_ms(browser, url, *FIRST["first pods"])
            (firsts, frames), (large_firsts, large_frames) = (measure(browser, s, options.runs) for s in (small, large))
    print(f"{'ms':<28}{'demo':>13}{'large':>13}  ratio (target: at most 2)")
    for name, time in firsts.items():
        print(f"{name:<28}{time:13.0f}{large_firsts[name]:13.0f}  {large_firsts[name] / time:5.2f}")
    print("ms a frame: median / 95th percentile")
    for name in frames:
        both = (frames[name], large_frames[name])
        cells = [f"{statistics.median(each):.0f} / {each[len(each) * 95 // 100]:.0f}" for each in both]
        print(f"{name:<28}{cells[0]:>13}{cells[1]:>13}")


if __name__ == "__main__":
    main()
