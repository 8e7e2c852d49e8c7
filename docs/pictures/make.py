"""Remake the screenshots and the tour in this folder. Needs chromium, and looks as committed with the font Inter."""

import io
import os
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import urlencode

from PIL import Image
from playwright.sync_api import Browser, Page, sync_playwright

import cairn
from docs.pictures import story
from tests.support.machine import Machine, until

HERE = Path(__file__).parent
_SIZE = {"width": 1440, "height": 860}
_TOUR_WIDTH = 1080


def _picture(page: Page) -> Image.Image:
    # Long enough for what a page asks for late, such as the inbox's count.
    page.wait_for_timeout(2000)
    page.wait_for_function("() => !document.querySelector('.skeleton, [aria-busy=true]')")
    return Image.open(io.BytesIO(page.screenshot())).convert("RGB")


def _pictures(browser: Browser, url: str, ids: dict[str, str], past: str) -> dict[str, Image.Image]:
    """In the order of the tour."""
    scenes = {
        "table": ("/", {}, "", "light"),
        "beliefs": ("/", {"open": ids["repo:demo/shop runtime"]}, "", "light"),
        "past": ("/", {"knownAt": past}, "", "light"),
        "inbox": ("/", {"view": "inbox"}, "", "light"),
        "search": ("/", {"view": "search", "q": "roll back a deploy"}, "", "light"),
        "lessons": ("/", {"view": "lessons"}, "", "light"),
        "graph": ("/", {"view": "graph", "entity": "service:demo-checkout", "hops": 2}, "", "dark"),
        "overview": ("/", {"view": "overview"}, "", "dark"),
        "canvas": ("/canvas", {}, "t", "dark"),
    }
    found = {}
    for name, (path, query, keys, theme) in scenes.items():
        with closing(browser.new_page(viewport=_SIZE, color_scheme=theme, locale="en-GB", timezone_id="UTC")) as page:
            page.goto(f"{url}{path}?{urlencode(query)}")
            found[name] = _picture(page)
            if keys:
                page.keyboard.type(keys)
                page.wait_for_timeout(1000)
                page.reload()
                found[name] = _picture(page)
    return found


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("The pictures need chromium: apt install chromium.")
    with tempfile.TemporaryDirectory() as scratch, closing(Machine(Path(scratch))) as machine:
        ids = story.build(machine.paths)
        # With the real model, fetched as this user would.
        hub = {name: value for name, value in os.environ.items() if name.startswith(("HF_", "SSL_", "REQUESTS_"))}
        url = machine.dev(CAIRN_SEMANTIC="on", **hub).url
        with cairn.Client(url) as client:
            until(lambda: not client.stats()["indexing"]["pending"], what="the model and the lessons", pause=0.5)
            past = client.read(ids["service:demo-search index.refresh"])["fact"]["assertedAt"]
        with sync_playwright() as playwright, closing(playwright.chromium.launch(executable_path=chromium)) as browser:
            pictures = _pictures(browser, url, ids, past)
    for name in ("beliefs", "inbox", "search", "graph", "overview", "canvas"):
        pictures[name].save(HERE / f"{name}.png", optimize=True)
    size = (_TOUR_WIDTH, _TOUR_WIDTH * _SIZE["height"] // _SIZE["width"])
    first, *rest = (picture.resize(size, Image.Resampling.LANCZOS).quantize() for picture in pictures.values())
    first.save(HERE / "tour.gif", save_all=True, append_images=rest, duration=2400, loop=0)


if __name__ == "__main__":
    main()
