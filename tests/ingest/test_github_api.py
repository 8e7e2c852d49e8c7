"""Finding the repository and the token, and what the client does about limits, redirects and errors."""

import time

import pytest

from cairn.ingest.github.conversations import GitHub
from cairn.ingest.github.repository import find_repository
from cairn.ingest.source import Options, Piece, SourceError
from tests.support.github import HOME, REPO, TOKEN, Reply, hub_fixture, refusal, sign_out  # noqa: F401
from tests.support.sources import Reader


@pytest.fixture
def reader(hub, tmp_path):
    hub.issue("Totals are off")
    return Reader(GitHub, tmp_path, repo=REPO)


@pytest.mark.parametrize(
    "repo",
    [
        "Acme/Shop",
        "github.com/Acme/Shop",
        "https://www.github.com/Acme/Shop/pull/3?w=1",
        "https://ana:word@github.com/Acme/Shop.git",
        "git@github.com:Acme/Shop.git",
    ],
)
def test_ways_to_name_a_repository(hub, tmp_path, repo):
    source = GitHub(Options(tmp_path, repo=repo))
    assert (source.place, source.project) == (HOME, "github.com/Acme/Shop")


@pytest.mark.parametrize("repo", ["", "shop", "acme/shop/x", "acme/..", "../shop", "acme/sh op", "acme/shop?x", "é/é"])
def test_a_bad_name_is_refused(hub, tmp_path, repo):
    with pytest.raises(SourceError, match="must be owner/name"):
        GitHub(Options(tmp_path, repo=repo))


def test_the_default_is_the_remote_and_the_project_is_spelt_as_the_checkout_spells_it(hub, machine):
    folder = machine.repository("shop", "git@github.com:ACME/Shop.git")
    assert GitHub(Options(folder)).place == HOME
    assert GitHub(Options(folder)).project == GitHub(Options(folder, repo=REPO)).project == "github.com/ACME/Shop"
    assert GitHub(Options(folder, repo="acme/other")).project == "github.com/acme/other"


def test_the_remote_is_the_folders_own_inside_another_repositorys_git_hook(hub, machine, monkeypatch):
    folder = machine.repository("shop", "https://git.example.com/acme/shop")
    machine.git("remote", "add", "mirror", f"https://{HOME}", cwd=folder)
    monkeypatch.setenv("GIT_DIR", str(machine.repository("other", "https://github.com/acme/other") / ".git"))
    assert GitHub(Options(folder)).place == HOME


def test_a_remote_on_another_host_is_not_taken_for_github(hub, machine):
    folder = machine.repository("shop", "https://git.example.com/acme/shop")
    for place in (folder, machine.work):
        with pytest.raises(SourceError, match="--repo owner/name"):
            GitHub(Options(place))
    with pytest.raises(SourceError, match="set GITHUB_API_URL"):
        GitHub(Options(folder, repo="https://git.example.com/acme/shop"))
    machine.git("remote", "add", "mirror", f"https://{HOME}", cwd=folder)
    assert GitHub(Options(folder)).place == HOME


@pytest.mark.parametrize(
    ("api", "host", "graphql"),
    [
        ("https://api.example.com/api/v3/", "api.example.com", "https://api.example.com/api/graphql"),
        ("https://api.acme.example.com", "acme.example.com", "https://api.acme.example.com/graphql"),
        ("http://localhost:9/api/v3", "github.com", "http://localhost:9/api/graphql"),
    ],
)
def test_addresses_are_derived_with_no_request(monkeypatch, tmp_path, api, host, graphql):
    monkeypatch.setenv("GITHUB_API_URL", api)
    repository = find_repository(Options(tmp_path, repo=f"https://{host}/{REPO}"))
    assert (repository.address, repository.graphql) == (f"{host}/{REPO}", graphql)


@pytest.mark.parametrize("api", ["127.0.0.1", "ftp://127.0.0.1", "http://127.0.0.1:port", "http://["])
def test_a_bad_address_is_refused(monkeypatch, tmp_path, api):
    monkeypatch.setenv("GITHUB_API_URL", api)
    with pytest.raises(SourceError, match="GITHUB_API_URL is not an address"):
        find_repository(Options(tmp_path, repo=REPO))


def test_where_the_token_comes_from(hub, reader, monkeypatch, tmp_path):
    def sent():
        reader.run()
        return hub.requests[-1].headers.get("authorization")

    monkeypatch.setenv("GH_TOKEN", "another")
    assert sent() == f"Bearer {TOKEN}"
    sign_out(monkeypatch, tmp_path)
    monkeypatch.setenv("GH_TOKEN", f"{TOKEN}\n")
    assert sent() == f"Bearer {TOKEN}"
    monkeypatch.delenv("GH_TOKEN")
    assert sent() is None
    (gh := tmp_path / "gh").write_text("#!/bin/sh\necho not logged in; exit 1\n")
    gh.chmod(0o700)
    assert sent() is None
    gh.write_text(f'#!/bin/sh\n[ "$*" = "auth token --hostname github.com" ] && echo {TOKEN}\n')
    assert sent() == f"Bearer {TOKEN}"


@pytest.mark.parametrize(("token", "cause"), [("expired", "401 .Bad credentials.*GITHUB_TOKEN"), ("a\nb", "no token")])
def test_a_bad_token_ends_the_run_and_is_not_shown(reader, monkeypatch, token, cause):
    monkeypatch.setenv("GITHUB_TOKEN", token)
    with pytest.raises(SourceError, match=cause) as raised:
        reader.run()
    assert token not in str(raised.value)


@pytest.mark.parametrize("header", ["link", "location"])
def test_the_token_stays_with_its_origin(hub, reader, header):
    hub.storage.replies["/more"] = Reply(body=hub.issues)
    url = f"{hub.storage.url}/more"
    hub.on(
        r"/issues\?",
        Reply(200, [], {"link": f'<{url}>; rel="next"'}) if header == "link" else refusal(307, location=url),
    )
    assert len(reader.run().notes) == 1
    assert ["authorization" in request.headers for request in hub.storage.requests] == [False]


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(200, [], {"link": '<issues?page=2>; rel="next"'}), "in a circle"),
        (Reply(200, [], {"link": '<mailto:ana>; rel="next"'}), "not a web address"),
        (refusal(302, location="issues?page=2"), "in a circle"),
    ],
)
def test_links_that_lead_nowhere(hub, reader, reply, cause):
    hub.on(r"/issues\?", reply, times=99)
    [problem] = reader.run().problems
    assert cause in problem.cause


def test_a_repository_that_is_missing_or_has_moved(hub, reader, tmp_path):
    with pytest.raises(SourceError, match=r"Cannot read github.com/acme/typo.*404.*if it is private"):
        Reader(GitHub, tmp_path, repo="acme/typo").run()
    hub.name = "acme/store"
    with pytest.raises(SourceError, match=r"has moved to acme/store.*--repo acme/store"):
        reader.run()
    hub.on("", refusal(410, "This API version is retired"), times=2)
    with pytest.raises(SourceError, match=r"Cannot read .*410 .This API version is retired"):
        reader.run()


@pytest.mark.parametrize(
    ("path", "reply", "times", "waits"),
    [
        ("/issues", refusal(429, retry_after=7), 1, [7]),
        ("/issues", refusal(403, retry_after=7, x_ratelimit_remaining=0, x_ratelimit_reset=2**40), 1, [7]),
        ("/issues", refusal(403, x_ratelimit_remaining=0, x_ratelimit_reset=1), 1, [1]),
        ("/issues", refusal(403, "You have exceeded a secondary rate limit"), 2, [60, 120]),
        ("/graphql", Reply(body={"errors": [{"type": "RATE_LIMITED"}]}), 1, [60]),
        ("/issues", refusal(502), 3, [1, 2, 4]),
        ("/issues", Reply(200, b"[{", {"content-length": 99}), 1, [1]),
    ],
)
def test_short_waits_are_sat_out(hub, reader, path, reply, times, waits):
    hub.on(path, reply, times)
    run = reader.run()
    assert (len(run.notes), run.problems, hub.waits) == (1, [], waits)


def test_retries_are_bounded(hub, reader):
    hub.on(r"/issues\?", refusal(503, "Down"), times=4)
    assert reader.run().problems == [(f"{HOME} issues", "GitHub answered 503 (Down).", True)]
    hub.on("", refusal(429, retry_after=1), times=4)
    with pytest.raises(SourceError, match="rate limit"):
        reader.run()
    hub.close()
    with pytest.raises(SourceError, match=r"No answer from 127\.0\.0\.1"):
        reader.run()


def test_a_long_wait_ends_the_run_with_the_time_and_keeps_progress(hub, reader, tmp_path):
    for number in range(3):
        hub.review(hub.pull("Pull"), f"Review {number}")
    reset = int(time.time()) + 1800
    hub.on("/pulls/3/reviews", refusal(403, x_ratelimit_remaining=0, x_ratelimit_reset=reset))
    with pytest.raises(SourceError, match=time.strftime("again after %Y-%m-%dT%H:%M:%SZ", time.gmtime(reset + 1))):
        for piece in GitHub(Options(tmp_path, repo=REPO)).read({}):
            assert isinstance(piece, Piece)
            reader.cursors = {key: value for key, value in (reader.cursors | piece.cursors).items() if value}
    assert hub.waits == []
    assert [note["text"] for note in reader.run().notes.values()] == ["Review 1", "Review 0"]
