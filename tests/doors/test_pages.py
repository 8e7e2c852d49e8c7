"""The files of the desk and the canvas, over HTTP."""

import http.client
from urllib.parse import urlsplit

import httpx2
import pytest


@pytest.fixture(scope="module")
def client(shared_machine):
    with httpx2.Client(base_url=shared_machine.dev().url, trust_env=False) as opened:
        yield opened


@pytest.mark.parametrize("path", ["/", "/canvas", "/web/lib/dom.js", "/canvas/web/lib/dom.js", "/web/mark.svg"])
def test_every_file_comes_under_the_policy_and_is_sent_once(client, path):
    response = client.get(path)
    assert response.status_code == 200
    policy = response.headers["content-security-policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy
    assert client.get(path, headers={"If-None-Match": response.headers["etag"]}).status_code == 304


@pytest.mark.parametrize("name", ["../README.md", "%2e%2e/pyproject.toml", "lib", "a%00.js", "/etc/x.js"])
def test_nothing_else_is_served(client, name):
    # Not httpx2, which would resolve the dots itself.
    connection = http.client.HTTPConnection(urlsplit(str(client.base_url)).netloc)
    connection.request("GET", f"/web/{name}")
    with connection.getresponse() as response:
        assert (response.status, b"invalid-request" in response.read()) == (404, True)
    connection.close()
