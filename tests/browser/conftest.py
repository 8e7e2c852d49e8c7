import os
import shutil
from contextlib import closing

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.chromium import FLAGS, undisturbed
from tests.browser.site import Site

# The machine is shared with other workers, and nothing here is timed.
expect.set_options(timeout=20_000)


def pytest_collection_modifyitems(items):
    for item in items:
        if "browser" in item.fixturenames:
            item.add_marker(pytest.mark.browser)


# Not for the session: Playwright keeps an event loop running, which other files' asyncio tests cannot share.
# So each file pays three seconds for it and a server: add tests to a file, not a file for each view.
@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        if os.environ.get("CI"):
            pytest.fail("Browser tests must run in CI, but chromium is not on PATH.", pytrace=False)
        pytest.skip("chromium is not on PATH")
    path = undisturbed(path, tmp_path_factory.mktemp("browser"))
    with sync_playwright() as driver, closing(driver.chromium.launch(executable_path=path, args=FLAGS)) as launched:
        yield launched


@pytest.fixture(scope="module")
def _shared_server(shared_machine):
    return shared_machine.dev()


def _visited(site):
    with closing(site):
        yield site
    assert site.problems == []


@pytest.fixture
def site(browser, shared_machine, _shared_server, request):
    """One server for the file, and a project for the test."""
    yield from _visited(Site(browser, shared_machine, _shared_server, f"example.com/tests/{request.node.name}"))


@pytest.fixture
def own_site(browser, machine):
    """An empty store and a server of its own, which costs two seconds more."""
    yield from _visited(Site(browser, machine, machine.dev(), None))
