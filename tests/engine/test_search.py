"""Search by keyword. Which hits come, and in what order where that is beyond doubt; never their scores."""

import json
from contextlib import closing

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support.engine import Engine
from tests.support.requests import code, ids, texts

NOTES = {
    "lock": "The worker's lock is released on exit.",
    "order": "migrations run before deploy",
    "camel": "getUserById returns null for a guest",
    "snake": "MAX_RETRY_COUNT caps the attempts",
    "acronym": "parseHTTPResponse chokes on trailers",
    "region": "Traffic drains from eu-west-3-canary",
    "other region": "Backups live in eu-west-1",
    "path": "Timeout raised at src/net/retry.py:88",
    "windows": r"Logs go to C:\Temp\cairn\out.log",
    "cpp": "The codec is written in C++",
    "sharp": "The installer is written in C#",
    "c": "The driver is written in C",
    "version": "Pinned to 3.11.4",
    "other version": "Pinned to 3.1.14",
    "flag": "Pass --no-verify to skip hooks",
    "keyword": "NOT NULL columns need defaults",
    "colour": "\x1b[31msegfault\x1b[0m in the linker",
    "chinese": "缓存失效后需要重启",
    "japanese": "認証トークンを更新",
    "korean": "배포는 금요일",
    "thai": "รีสตาร์ทเซิร์ฟเวอร์ทุกวัน",
    "mixed": "Redisを再起動する",
    "german": "Die Größe der Datenbanken",
    "french": "L'équipe préfère le café",
    "russian": "Перезапустите серверы ночью",
    "hindi": "सर्वर को रोज़ बंद करें",
    "emoji": "Ship it 🚀",
}


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    with closing(Engine(tmp_path_factory.mktemp("library") / "store")) as engine:
        engine.remember_all(NOTES.values())
        yield engine


QUERIES = {
    "lock": ["why won't the worker's lock release?", "workers", "releasing", '"lock', "lock*", "text:lock AND ("],
    "order": ["when do we deploy migrations", "migrate", "running", "DEPLOYS"],
    "camel": ["getUserById", "getuserbyid", "get_user_by_id", "user id", "api.getUserById(7)"],
    "snake": ["MAX_RETRY_COUNT", "maxRetryCount", "retry count"],
    "acronym": ["parseHTTPResponse", "http", "response"],
    "region": ["eu-west-3-canary", "eu-west-3", "canary"],
    "other region": ["eu-west-1"],
    "path": ["src/net/retry.py:88", "retry.py", "net/retry.py:91", r"src\net\retry.py", 'File "/a/src/net/retry.py"'],
    "windows": ["out.log", "c:/temp/cairn"],
    "cpp": ["C++", "c++?", "written in C++"],
    "sharp": ["C#"],
    "c": ["C"],
    "version": ["3.11.4", "pinned 3.11.4", "v3.11.4", "3.11"],
    "flag": ["--no-verify", "verify"],
    "keyword": ["NOT"],
    "colour": ["segfault", "\x1b[1;33mlinker\x1b[0m"],
    "chinese": ["重启", "缓存什么时候失效？"],
    "japanese": ["認証", "トークン", "ﾄｰｸﾝ"],
    "korean": ["배포", "금요일에"],
    "thai": ["เซิร์ฟเวอร์"],
    "mixed": ["redis", "再起動", "Ｒｅｄｉｓ"],
    "german": ["Größe", "GRÖSSE", "Gro\u0308ße", "Datenbank"],
    "french": ["équipe", "cafe"],
    "russian": ["сервер", "СЕРВЕРОВ"],
    "hindi": ["सर्वर"],
    "emoji": ["🚀"],
}


@pytest.mark.parametrize(("name", "query"), [(name, query) for name in QUERIES for query in QUERIES[name]])
def test_a_note_comes_first_however_its_words_are_asked_for(library, name, query):
    assert texts(library.search(query))[:1] == [NOTES[name]]


@pytest.mark.parametrize("query", ["Ωμέγα", "数据", "kubernetes", "", " ", "(", '"', "*", "\0", "\ud83d"], ids=ascii)
def test_nothing_is_returned_for_what_is_not_there(library, query):
    found = library.search(query)
    assert (ids(found), found["confident"]) == ([], False)


PIECES = [*NOTES.values(), "NEAR(", "OR", "'", "_", "31 February", "in 0000", "999 years ago", "2026-00", "last "]


@settings(max_examples=150, derandomize=True, database=None, deadline=None)
@given(st.lists(st.text(st.characters()) | st.sampled_from(PIECES), max_size=5).map("".join))
@example("export DB_PASSWORD=fake-canary-91")
@example("\u0301 _ __ '' İ ﷺ ² 2026年13月 2026-٠٣-٠٧")
@example("a/" * 4000)
@example("ﷺ" * 8000)
@example(" ".join(f"w{n}" for n in range(1500)))
def test_any_string_is_a_query(library, query):
    found = library.search(query)
    assert found["kind"] == "found"
    assert "fake-canary" not in json.dumps(found)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"query": "x" * 8001}, "too-large"),
        ({"query": None}, "invalid-request"),
        ({"query": 7}, "invalid-request"),
        ({"mode": "wibble"}, "invalid-request"),
        ({"limit": 0}, "invalid-request"),
        ({"filter": {"tag": "a"}}, "invalid-request"),
        ({"filter": {"since": "soon"}}, "invalid-request"),
        ({"cursor": "wibble"}, "invalid-request"),
    ],
)
def test_a_bad_search_is_refused(library, fields, expected):
    assert code(library.send({"kind": "search", "query": "lock", **fields})) == expected


@pytest.mark.parametrize("time", ["0001-01-01", "9999-12-31"])
def test_a_date_can_be_named_at_either_end_of_time(library, time):
    found = library.search("lock yesterday, in March, last year or 5 years ago", validAt=time)
    assert texts(found) == [NOTES["lock"]] * (time > "2026")


def test_an_empty_store_and_a_note_with_no_words_can_be_searched(engine):
    assert ids(engine.search("anything")) == []
    engine.remember("?!")
    assert ids(engine.search("anything")) == ids(engine.search("?!")) == []


def test_a_title_a_tag_and_a_source_are_searched(engine):
    note = engine.remember("Nothing of note.", title="Walrus", tags=["okapi"], source="docs/lemur.md")
    assert [ids(engine.search(word)) for word in ("walrus", "okapi", "lemur")] == [[note]] * 3


def test_a_document_gives_one_hit_with_its_best_passage_and_no_markup(engine):
    filler = "Every release is announced. " * 30
    rollback = "Stop the **worker**, see [the wiki](https://wiki.test/x), then `drain`:\n\n```sh\n# a *b*\nundo\n```"
    note = engine.remember(
        f"# Release\n\n{filler}\n\n## Rollback\n\n{rollback}\n\n## After\n\nStart a worker. {filler}"
    )
    [hit] = engine.search("rollback worker")["hits"]
    assert (hit["id"], hit["heading"], hit["partial"]) == (note, "Release > Rollback", True)
    assert hit["text"] == "Stop the worker, see the wiki, then drain:\n\n# a *b*\nundo"


@pytest.mark.parametrize(
    ("memo", "shown"),
    [
        ("Use `rm *.o` in **src**\n\n- walrus\n", "Use `rm *.o` in **src**\n\n- walrus\n"),
        ("# Problem\nA walrus.\n# Fix\nFeed it.", "Problem\nA walrus.\n\nFix\nFeed it."),
    ],
)
def test_a_memo_is_shown_whole(engine, memo, shown):
    engine.remember(memo)
    [hit] = engine.search("walrus")["hits"]
    assert (hit["text"], "partial" in hit) == (shown, False)


@pytest.fixture(scope="module")
def shelves(tmp_path_factory):
    with closing(Engine(tmp_path_factory.mktemp("shelves") / "store")) as engine:
        engine.remember("tea 1", "host/shop", tags=["a", "b"], type="adr", source="docs/a.md", at="2026-01-01")
        engine.remember("tea 2", "host/blog", tags=["a"], tier="semantic", source="docs_b.md", at="2026-02-01")
        engine.remember("tea 3", author="José", thread="chat", at="2026-03-01")
        engine.tell("tea 4", project="host/shop", validFrom="2026-02-15")
        yield engine


@pytest.mark.parametrize(
    ("asked", "expected"),
    [
        ({}, "1234"),
        ({"tags": []}, "1234"),
        ({"tags": ["a"]}, "12"),
        ({"tags": ["b", "a"]}, "1"),
        ({"tags": ["c"]}, ""),
        ({"type": "adr"}, "1"),
        ({"tier": "episodic"}, "13"),
        ({"source": "docs/a.md"}, "1"),
        ({"source": "docs"}, ""),
        ({"sourcePrefix": "docs"}, "12"),
        ({"sourcePrefix": "docs_"}, "2"),
        ({"project": "host/shop"}, "134"),
        ({"project": "*"}, "1234"),
        ({"author": "Jose\u0301"}, "3"),
        ({"thread": "chat"}, "3"),
        ({"since": "2026-02-01"}, "234"),
        ({"until": "2026-02-01"}, "1"),
        ({"since": "2026-02-01", "until": "2026-03-01", "kind": "note"}, "2"),
        ({"kind": "fact"}, "4"),
    ],
    ids=str,
)
def test_a_filter_lets_the_same_through_to_search_and_recent(shelves, asked, expected):
    assert "".join(sorted(text[-1] for text in texts(shelves.search("tea", filter=asked)))) == expected
    assert "".join(text[-1] for text in texts(shelves.recent(filter=asked))) == expected.replace("4", "")[::-1]


def test_a_poor_match_is_found_behind_many_better_ones_that_are_ruled_out(engine):
    wanted = engine.remember(f"widget {'and other things ' * 40}", tags=["wanted"])
    engine.remember_all([f"widget widget {n}" for n in range(300)], source="churn.md")
    assert ids(engine.search("widget", filter={"tags": ["wanted"]})) == [wanted]
    assert ids(engine.search("widget")) == ["n-0002", wanted]


def test_the_current_project_comes_first_and_the_others_are_found(engine):
    shop, shared, blog = (engine.remember(f"cache {n}", p) for n, p in enumerate(("host/shop", None, "host/blog")))
    assert ids(engine.search("cache", context={"project": "host/shop"})) == [shop, shared, blog]
    assert ids(engine.search("cache", project="host/blog", context={"project": "host/shop"})) == [blog, shared, shop]


def test_of_two_projects_that_say_the_same_the_current_one_is_shown(engine):
    for project in ("host/shop", "host/blog"):
        engine.remember("flush the cache", project)
    [hit] = engine.search("cache", project="host/shop")["hits"]
    assert (hit["project"], hit["duplicates"]) == ("host/shop", ["n-0002"])


def test_only_the_time_asked_for_calls_an_old_fact_back(engine):
    old = engine.tell("make ship", attribute="deploy.command")
    before = engine.wait(1)
    engine.wait(1)
    new = engine.tell("just ship", attribute="deploy.command")
    [hit] = engine.search("how do we deploy the shop")["hits"]
    assert (hit["id"], hit["kind"], hit["text"][-11:]) == (new, "fact", "= just ship")
    assert ids(engine.search("make")) == []
    assert ids(engine.search("ship", validAt=before)) == ids(engine.search("ship", knownAt=before)) == [old]
    engine.write("retract", factId=new)
    assert ids(engine.search("ship")) == [old]
    engine.write("end", factId=old)
    assert ids(engine.search("ship")) == []


def test_a_fact_s_hit_shows_its_dispute_and_its_age(engine):
    first = engine.tell("20", attribute="node", validity={"kind": "ttl", "staleAfterSeconds": 1})
    second = engine.tell("22", "dispute", attribute="node")
    engine.wait(5)
    hits = {hit["id"]: (hit["freshness"], hit["disputedBy"]) for hit in engine.search("node")["hits"]}
    assert hits == {first: ("stale", [second]), second: ("fresh", [first])}


def test_a_reply_is_found_by_its_question_and_a_thread_can_be_one_hit(engine):
    question, reply = engine.remember_all(["Which database do we pick?", "Postgres, surely."], thread="a")
    other = engine.remember_all(["The database is slow today.", "Again?"], thread="b")
    engine.remember("Lunch is here.", thread="c")
    engine.remember("Same name, other project.", "host/blog", thread="a")
    alone = engine.remember("A database dump is made each night.")
    found = ids(engine.search("which database did we pick"))
    assert (found[0], set(found)) == (question, {question, reply, *other, alone})
    grouped = ids(engine.search("which database did we pick", groupBy="thread"))
    assert (grouped[0], set(grouped)) == (question, {question, other[0], alone})


@pytest.mark.parametrize(
    "remove", [lambda e: e.write("forget", noteId="n-0001"), lambda e: e.revise("n-0001", text="Which queue?")]
)
def test_old_text_does_not_call_up_its_neighbours(engine, remove):
    engine.remember_all(["Which database?", "Postgres, surely."], thread="a")
    alone = engine.remember("A database dump is made each night.")
    remove(engine)
    assert ids(engine.search("database")) == [alone]


def test_a_note_revised_into_another_thread_takes_its_place_there(engine):
    engine.remember_all(["Which database?", "Postgres, surely."], thread="a")
    assert ids(engine.search("database")) == ["n-0001", "n-0002"]
    engine.revise("n-0002", thread="b")
    assert (ids(engine.search("database")), ids(engine.search("postgres"))) == (["n-0001"], ["n-0002"])


@pytest.mark.parametrize(
    ("query", "author"),
    [
        ("what did Ana say about the cache", "Ana Silva"),
        ("Bo's cache", "Bo"),
        ("Silva", "Ana Silva"),
        ("cache on 2026-03-07", "Bo"),
        ("cache, 7 March", "Bo"),
        ("2026年3月7日 cache", "Bo"),
        ("the cache in January", "Ana Silva"),
        ("the cache three months ago", "Bo"),
        ("cache yesterday", "Cy"),
    ],
)
def test_an_author_or_a_day_that_the_query_names_comes_first(engine, query, author):
    for name, at in (("Ana Silva", "2026-01-10"), ("Bo", "2026-03-07"), ("Cy", "2026-05-31"), ("Di", "2025-01-01")):
        engine.remember("The cache is too small.", author=name, at=at)
    assert engine.search(query)["hits"][0]["author"] == author


def test_a_named_author_s_notes_are_found_with_no_word_in_common(engine):
    engine.remember("Lunch is at noon.", author="Ana Silva")
    note = engine.remember("The cache is too small.", author="Mark Chen")
    assert ids(engine.search("what did Mark write")) == ids(engine.search("Mark")) == [note]


def test_a_day_named_in_passing_does_not_bury_an_older_answer(engine):
    answer = engine.remember("Fix a broken schema with make reset.", at="2026-01-01")
    engine.remember("Lunch moved, so fix your calendar.", at="2026-05-31")
    assert ids(engine.search("schema broken since yesterday, how to fix"))[0] == answer


def test_the_stamp_on_a_log_line_is_no_date_to_look_for(engine):
    engine.remember("Lunch is at noon.", at="2026-03-07")
    assert ids(engine.search("2026-03-07 10:11:12 segfault")) == ids(engine.search("2026-03-07T10:11:12Z")) == []


def test_old_versions_do_not_make_a_note_s_words_common(engine):
    engine.remember("Restart the nginx proxy with systemctl.")
    [note, *_] = engine.remember_all([f"Zephyr is the gateway, {n}" for n in range(100, 250)], source="zephyr.md")
    assert ids(engine.search("restart zephyr"))[0] == note
    assert engine.search("zephyr")["confident"]


def test_an_identifier_that_only_another_project_knows_is_answered_from_there(engine):
    engine.remember("This error means that the token expired; what does help is a login.", "host/shop")
    other = engine.remember("E4012 is about the quota of the account, which was exceeded.", "host/data")
    engine.remember_all([f"filler {n}" for n in range(20)])
    assert ids(engine.search("E4012 expired", project="host/shop"))[0] == other
    assert ids(engine.search("quota expired", project="host/shop"))[0] != other


def test_a_similar_identifier_gives_a_hit_but_no_confidence(engine):
    engine.remember("Deploy to eu-west-3.")
    found = [engine.search(query) for query in ("eu-west-3", "eu-west-2")]
    assert [(len(each["hits"]), each["confident"]) for each in found] == [(1, True), (1, False)]


def test_a_short_commit_id_finds_the_long_one(engine):
    note = engine.remember("Broken by 4f9c2ab17e03d5a6b8c1f0e9d7a3b2c4e5f60718.")
    assert ids(engine.search("4f9c2ab")) == [note]
    assert ids(engine.search("4f9c2ac")) == []


def test_a_filter_that_ends_before_it_begins_is_refused(engine):
    assert code(engine.search("tea", filter={"since": "2027-01-01", "until": "2020-01-01"})) == "invalid-request"


def test_many_long_notes_come_in_bounded_pages_with_no_repeat_or_gap(engine):
    notes = engine.remember_all([f"widget {n} {'and more words ' * (60 + n % 30)}" for n in range(400)])
    first = engine.search("widget")
    assert (len(ids(first)), len(json.dumps(first)) < 20_000) == (10, True)
    assert code(engine.search("gadget", cursor=first["nextCursor"])) == "invalid-request"
    paged = [hit for page in engine.pages({"kind": "search", "query": "widget", "limit": 150}) for hit in ids(page)]
    assert (paged[:10], sorted(paged)) == (ids(first), notes)


def test_writes_between_pages_repeat_and_skip_nothing(engine):
    notes = engine.remember_all([f"{word} {n}" for n, word in enumerate(["apple"] * 2 + ["pear"] * 4)])
    paged = []
    for page in engine.pages({"kind": "search", "query": "apple pear", "limit": 2}):
        paged += ids(page)
        # Enough to make the rarer word the commoner one.
        engine.remember_all([f"apple {len(paged)} {n}" for n in range(20)])
    assert sorted(paged) == notes


@pytest.mark.parametrize("budget", [1, 120, 500, 1500])
def test_a_budget_bounds_each_page_and_loses_no_hit(engine, budget):
    notes = engine.remember_all([f"widget {n} {'größe 缓存 ' * 50}" for n in range(8)])
    pages = list(engine.pages({"kind": "search", "query": "widget", "budget": budget}))
    assert sorted(hit for page in pages for hit in ids(page)) == notes
    for page in pages:
        size = sum(len(json.dumps(hit, ensure_ascii=False, separators=(",", ":")).encode()) for hit in page["hits"])
        assert size <= 3 * max(budget, 100)
        assert all(hit.get("partial", False) == hit["text"].endswith("…") for hit in page["hits"])


SAME = [
    ("Run the migrations before a deploy.", "run  migrations before deploy"),
    ("Reminder: the port is 7311!", "Port: 7311"),
    ("Don't use `npm`", "don’t use npm"),
]
DIFFERENT = [
    ("Deploy on Friday", "Do not deploy on Friday"),
    ("Deploy on Friday", "Never deploy on Friday"),
    ("Deploy on Friday.", "Deploy on Friday?"),
    ("We can retry", "We can't retry"),
    ("The cache is safe", "The cache is unsafe"),
    ("Enable the cache", "Disable the cache"),
    ("Der Cache ist sicher", "Der Cache ist nicht sicher"),
    ("Le cache marche", "Le cache ne marche pas"),
    ("Кэш работает", "Кэш не работает"),
    ("需要重启", "不需要重启"),
    ("再起動します", "再起動しません"),
    ("सर्वर चालू है", "सर्वर चालू नहीं है"),
    ("x == y", "x != y"),
    ("x < y", "x > y"),
    ("if ready", "if !ready"),
    ("if (ready)", "if (! ready)"),
    ("run --cache", "run --no-cache"),
    ("use git branch -d", "use git branch -D"),
    ("- [x] rotate keys", "- [ ] rotate keys"),
    ("use npm", "~~use npm~~"),
    ("tests ✅", "tests ❌"),
    ("offset 1", "offset -1"),
    ("limit = n + 1", "limit = n - 1"),
    ("limit = n * 2", "limit = n ** 2"),
    ("timeout 1.5", "timeout 15"),
    ("timeout .5", "timeout 5"),
    ("port 7311", "port 7312"),
    ("run i++", "run i--"),
    ("api calls worker", "worker calls api"),
    ("use plan A", "use plan"),
    ("rm -rf ./build", "rm -rf /build"),
    ("rm -rf ../build", "rm -rf ./build"),
    ("Drop the note table", "Drop the table"),
    ("We own the pager.", "You own the pager."),
    ("git diff main..HEAD", "git diff main...HEAD"),
    ("Match with .* here", "Match with . here"),
    ("allow 5 MB", "allow 5 Mb"),
]


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    with closing(Engine(tmp_path_factory.mktemp("pairs") / "store")) as engine:
        for pair in SAME + DIFFERENT:
            engine.remember_all(pair, type="|".join(pair))
        yield engine


@pytest.mark.parametrize(("first", "second"), SAME + DIFFERENT)
def test_only_notes_that_say_the_same_are_folded(pairs, first, second):
    hits = pairs.search(first, filter={"type": f"{first}|{second}"})["hits"]
    assert len({note for hit in hits for note in (hit["id"], *hit.get("duplicates", ()))}) == 2
    assert len(hits) == (1 if (first, second) in SAME else 2)


@pytest.mark.parametrize(
    ("note", "query", "expected"),
    [
        ("migrations run before deploy", "when do we deploy migrations", True),
        ("The staging port is 7311", "what is the staging port?", True),
        ("Traffic drains from eu-west-3-canary", "eu-west-3-canary", True),
        ("The worker hangs on ECONNRESET", "ECONNRESET", True),
        ("缓存失效后需要重启", "缓存失效", True),
        ("migrations run before deploy", "who approves a deploy of the billing service", False),
        ("The staging port is 7311", "which port does the mail relay listen on", False),
        ("The staging port is 7311", "what is the", False),
        ("缓存失效后需要重启", "申请年假需要经理批准吗", False),
    ],
)
def test_confidence_needs_no_more_than_one_note(engine, note, query, expected):
    engine.remember(note)
    assert engine.search(query)["confident"] is expected
