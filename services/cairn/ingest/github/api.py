"""GitHub's API, one request at a time, with its redirects, rate limits and passing failures."""

import json
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import cache
from itertools import count
from ssl import SSLContext
from time import sleep
from typing import Any, TypeVar

import httpx2

from cairn.client.target import is_loopback
from cairn.contract.times import format_time
from cairn.ingest.github.answers import ApiError, Page, Trail, digest
from cairn.ingest.github.records import Malformed, optional, required
from cairn.ingest.github.repository import Repository
from cairn.ingest.source import SourceError
from cairn.version import VERSION

T = TypeVar("T")

_HEADERS = {
    "accept": "application/vnd.github+json",
    "user-agent": f"cairn/{VERSION}",
    # The next version, 2026-03-10, drops a pull request's merge commit.
    "x-github-api-version": "2022-11-28",
}
_TIMEOUT_SECONDS = 30
_RETRIES_MAX = 3
_REDIRECTS_MAX = 5
_WAIT_SECONDS_MAX = 120
_LIMIT_BACKOFF_SECONDS = 60


# Loading the certificates costs more than the rest of a poll.
@cache
def _tls() -> SSLContext:
    return httpx2.create_ssl_context()


def _json(response: httpx2.Response) -> Any:
    try:
        return json.loads(response.read())
    except ValueError:
        raise ApiError("The answer is not JSON. Check GITHUB_API_URL, and any proxy.") from None


def _refusal(response: httpx2.Response) -> ApiError:
    said = response.reason_phrase
    with suppress(ApiError, Malformed):
        said = required(_json(response), "message", str)[:300]
    hint = " The token may lack the permission to read this." if response.status_code == 403 else ""
    return ApiError(f"GitHub answered {response.status_code} ({said.rstrip('.')}).{hint}", response.status_code)


def _is_limited(response: httpx2.Response) -> bool:
    if response.request.method == "POST" and response.is_success:
        # GraphQL reports a limit with 200.
        with suppress(Malformed):
            errors = optional(_json(response), "errors", list) or []
            return any("RATE_LIMIT" in (optional(error, "type", str) or "") for error in errors)
    if response.status_code != 403:
        return response.status_code == 429
    is_spent = response.headers.get("x-ratelimit-remaining") == "0"
    return is_spent or "retry-after" in response.headers or b"rate limit" in response.read().lower()


def _limit_seconds(headers: httpx2.Headers, retries: int) -> float:
    if (after := headers.get("retry-after", "")).isdecimal():
        return int(after)
    if headers.get("x-ratelimit-remaining") == "0" and (reset := headers.get("x-ratelimit-reset", "")).isdecimal():
        return max(int(reset) - time.time(), 0) + 1
    return _LIMIT_BACKOFF_SECONDS << retries


class Api:
    def __init__(self, repository: Repository, token: str | None) -> None:
        self.repository, self._token = repository, token
        self.is_anonymous = token is None
        self._base = httpx2.URL(repository.api)
        self._is_checked = False
        uses_proxy = not is_loopback(self._base.host)
        self._client = httpx2.Client(headers=_HEADERS, timeout=_TIMEOUT_SECONDS, verify=_tls(), trust_env=uses_proxy)

    def close(self) -> None:
        self._client.close()

    def get(self, url: str) -> Any:
        return self._request(url, _json)

    def page(self, url: str, etag: str = "", key: str | None = None) -> Page | None:
        """None if it still has this ETag. `key` holds the list, where an object wraps it."""

        def read(response: httpx2.Response) -> Page | None:
            if response.status_code == 304:
                return None
            body = _json(response)
            wrapper = body if key and isinstance(body, dict) else {}
            if not isinstance(records := wrapper.get(key) if key else body, list):
                raise ApiError("GitHub's answer is not a list.")
            link = response.links.get("next", {}).get("url")
            following = str(response.url.join(link)) if link else None
            total = wrapper["total_count"] if isinstance(wrapper.get("total_count"), int) else None
            return Page(records, following, response.headers.get("etag", ""), digest(response.content), total)

        return self._request(url, read, etag=etag)

    def records(self, url: str, key: str | None = None) -> Iterator[Any]:
        trail = Trail()
        following: str | None = url
        while following and (page := self.page(trail.visit(following), key=key)):
            yield from page.records
            following = page.next

    def download(self, url: str, read: Callable[[Iterator[str]], T]) -> T:
        """`read` is given the text as it arrives, and may be called again if the connection breaks."""
        return self._request(url, lambda response: read(response.iter_text()))

    def query(self, query: str, **variables: Any) -> Any:
        answer = self._request(self.repository.graphql, _json, body={"query": query, "variables": variables})
        if errors := optional(answer, "errors", list):
            status = {"NOT_FOUND": 404, "FORBIDDEN": 403}.get(optional(errors[0], "type", str) or "")
            raise ApiError(f"GitHub answered: {optional(errors[0], 'message', str)}", status)
        return required(answer, "data", dict)

    def _is_own(self, url: httpx2.URL) -> bool:
        return (url.scheme, url.host, url.port) == (self._base.scheme, self._base.host, self._base.port)

    def _open(self, url: str, etag: str, body: object) -> httpx2.Response:
        for _ in range(_REDIRECTS_MAX + 1):
            headers = {"if-none-match": etag} if etag else {}
            if self._token and self._is_own(httpx2.URL(url)):
                headers["authorization"] = f"Bearer {self._token}"
            request = self._client.build_request("POST" if body else "GET", url, headers=headers, json=body)
            response = self._client.send(request, stream=True)
            if not response.has_redirect_location:
                return response
            response.close()
            if response.status_code == 301:
                self._check_repository()
            url = str(response.url.join(response.headers["location"]))
        raise ApiError("GitHub redirects in a circle.")

    def _request(self, url: str, read: Callable[[httpx2.Response], T], etag: str = "", body: object = None) -> T:
        for retries in count():
            seconds: float = 1 << retries
            try:
                with closing(self._open(url, etag, body)) as response:
                    if _is_limited(response):
                        seconds = self._allowed_wait(_limit_seconds(response.headers, retries), retries)
                    elif response.is_success or response.status_code == 304:
                        return read(response)
                    elif not response.is_server_error or retries == _RETRIES_MAX:
                        raise self._explained(response)
            except (httpx2.InvalidURL, httpx2.UnsupportedProtocol):
                raise ApiError("GitHub gave a link that is not a web address.") from None
            except httpx2.RequestError as error:
                if retries == _RETRIES_MAX:
                    raise self._unreachable(error) from None
            sleep(seconds)
        raise AssertionError

    def _allowed_wait(self, seconds: float, retries: int) -> float:
        if seconds <= _WAIT_SECONDS_MAX and retries < _RETRIES_MAX:
            return seconds
        then = format_time(int(time.time() + min(seconds, 86_400)) * 1000).replace(".000", "")
        hint = " A token in GITHUB_TOKEN raises the limit." if self.is_anonymous else ""
        raise SourceError(f"GitHub's rate limit is reached. What was read is kept; run this again after {then}.{hint}")

    def _unreachable(self, error: httpx2.RequestError) -> SourceError:
        url = error.request.url
        is_down = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError)
        # The host alone, because the rest of a log's address is a credential.
        cause = f"No answer from {url.netloc.decode()} ({str(error).rstrip('.') or type(error).__name__})."
        return SourceError(cause) if is_down and self._is_own(url) else ApiError(cause)

    def _explained(self, response: httpx2.Response) -> SourceError:
        refusal = _refusal(response)
        if self._is_own(response.url):
            if refusal.status == 401:
                return SourceError(f"{refusal} Set GITHUB_TOKEN to a valid token, or run `gh auth login`.")
            if refusal.is_gone:
                self._check_repository()
        return refusal

    def _check_repository(self) -> None:
        """Raises if what is missing or has moved is the whole repository."""
        if self._is_checked:
            return
        self._is_checked = True
        address = self.repository.address
        try:
            name = required(self.get(self.repository.rest), "full_name", str)
        except Malformed:
            raise SourceError(f"{self.repository.api} does not answer as GitHub does. Check GITHUB_API_URL.") from None
        except ApiError as error:
            if not error.is_gone:
                return
            access = "set GITHUB_TOKEN" if self.is_anonymous else "give the token access to it"
            hint = f" Check the name; if it is private, {access}." if error.status == 404 else ""
            raise SourceError(f"Cannot read {address}. {error}{hint}") from None
        if name.lower() != self.repository.name:
            raise SourceError(f"{address} has moved to {name}. Update the git remote, or give --repo {name}.")
