import time

import pytest

from cairn.indexer.mining.rules.finding import EXCERPT_CHARS
from cairn.indexer.mining.rules.prose import LESSONS_MAX, fixes_in

ERROR = "```\nError: listen EADDRINUSE: address already in use :::3000\n```"
COMMAND = "```sh\nfuser -k 3000/tcp\n```"


def only(text, title=""):
    [found] = fixes_in(title, text)
    return found


def title_of(text):
    return text.partition("\n")[0][2:] if text.startswith("# ") else ""


def lessons(text, title=""):
    return [found for found in fixes_in(title, text) if found.problem and found.solution]


@pytest.mark.parametrize(
    ("problem", "cause", "solution"),
    [
        ("## Problem", "## Cause", "## Solution"),
        ("### 🐞 Symptoms", "### 2. Root cause", "### ✅ Workaround (for now)"),
        ("Error\n-----", "Diagnosis\n---------", "How to fix it\n-------------"),
        ("Problem:", "Cause:", "Fix:"),
        ("**Issue**:", "- **Root cause:**", "**Resolution**"),
        ("## Fehlermeldung", "## Ursache", "## Lösung"),
        ("## 事象", "## 原因", "## 対処法"),
        ("## 問題", "## 原因", "## 解決策"),
        ("## 문제", "## 원인", "## 해결"),
        ("## 问题", "## 原因", "## 解决方案"),
        ("## Problem", "## Ursache", "## Lösung"),
        ("【問題】", "【原因】", "【解決策】"),
        ("## 문제 상황", "## 원인 분석", "## 해결 방법"),
        ("## 一、问题描述 Description", "原因：", "解决办法："),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_sections_by_any_name(problem, cause, solution, newline):
    parts = [problem, "The server exits.", ERROR, cause, "An old one holds the port.", solution, "End it.", COMMAND]
    found = only("\ufeff" + "\n\n".join([*parts, "## References", "The manual."]).replace("\n", newline))
    assert found.problem == f"The server exits.\n{ERROR}"
    assert found.cause == "An old one holds the port."
    assert found.solution == "End it.\n```\nfuser -k 3000/tcp\n```"


@pytest.mark.parametrize(
    ("text", "problem", "cause", "solution"),
    [
        (
            "Deploy failed with ENOSPC because the cache filled the disk. Fixed by pruning images.",
            "Deploy failed with ENOSPC",
            "because the cache filled the disk",
            "Fixed by pruning images.",
        ),
        ("Problem: stale prices. Cause: no TTL. Fix: set ttl=60.", "stale prices", "no TTL", "set ttl=60"),
        ("Problem: stale prices\nCause: no TTL\nFix: set ttl=60", "stale prices", "no TTL", "set ttl=60"),
        ("The import timed out on big files, so I raised the limit to 60 s.", "timed out", "", "raised the limit"),
        ("If you see `ECONNREFUSED 5432`, run `docker compose up db`.", "ECONNREFUSED", "", "compose up db"),
        ("Tests were flaky on Node 22. Pinned it to 20.", "flaky on Node 22", "", "Pinned it to 20"),
        ("CI failed with exit 137. A restart didn't help. More memory fixed it.", "exit 137", "", "More memory"),
        (
            "Login broke after the upgrade to 4.2. Reverting the cookie flag solved it.",
            "Login broke",
            "",
            "cookie flag",
        ),
        ("Der Build schlug fehl, weil die Platte voll war. Behoben durch Aufräumen.", "schlug", "Platte", "Aufräumen"),
        (
            "ビルドでエラーが出た。原因は古いキャッシュだった。消したら直った。",
            "エラーが出た",
            "古いキャッシュ",
            "消したら",
        ),
        (
            "배포 중 에러가 발생했다. 디스크가 찼기 때문이다. 이미지를 지워서 해결했다.",
            "에러가",
            "디스크",
            "이미지를 지워",
        ),
        ("部署时报错了。原因是磁盘满了。清理镜像后问题解决。", "报错", "磁盘满了", "清理镜像"),
    ],
)
def test_memos(text, problem, cause, solution):
    for title in ("", text[:30] + "…"):
        found = only(text, title)
        assert problem in found.problem
        assert cause in found.cause
        assert solution in found.solution
        assert solution not in found.problem


@pytest.mark.parametrize(
    ("text", "problem", "solution"),
    [
        (
            "The container exits at once on ARM. The fix is to build with `--platform linux/amd64`.",
            "exits at once",
            "linux/amd64",
        ),
        (
            "pip can't find the wheel on Alpine. Use the slim image instead.",
            "can't find the wheel",
            "slim image",
        ),
        (
            "Webhooks were silently dropped behind the proxy. Setting `trust proxy` fixed it.",
            "silently dropped",
            "trust proxy",
        ),
        (
            "`make` doesn't work under zsh here; run it with `SHELL=bash`.",
            "doesn't work",
            "SHELL=bash",
        ),
        (
            "Redis connection refused in CI: the service needs a health check, so I added one.",
            "connection refused",
            "health check",
        ),
        (
            "Nach dem Update startet nginx nicht mehr. Die alte Konfiguration zu löschen hat geholfen.",
            "nicht mehr",
            "zu löschen",
        ),
        (
            "Beim Import kam ein Fehler wegen der Kodierung. Man muss die Datei als UTF-8 speichern.",
            "Fehler",
            "UTF-8",
        ),
        (
            "npm install が失敗するので、lock ファイルを削除して再実行したら通った。",
            "失敗する",
            "lock ファイル",
        ),
        (
            "Safari で画像が表示されない。`loading` 属性を外すと直る。",
            "表示されない",
            "loading",
        ),
        (
            "빌드가 안 돼서 캐시를 삭제했더니 해결됐다.",
            "안 돼",
            "캐시를 삭제",
        ),
        (
            "로그인 시 500 오류가 났다. 환경 변수를 추가하면 된다.",
            "500 오류",
            "환경 변수",
        ),
        (
            "升级后服务无法启动，删除旧的配置文件即可。",
            "无法启动",
            "删除旧的",
        ),
        (
            "连接数据库超时，把连接池改成 20 就好了。",
            "超时",
            "连接池",
        ),
        (
            "# Counting rows\n\nThis query counts them.\n\nIf you leave out the alias you get this error:\n\n"
            "> no such column: n\n\nYou can fix that by naming it:\n\n```sql\nselect 1 as n\n```\n\nThat is all.",
            "no such column",
            "1 as n",
        ),
        (
            "# The font could not be loaded\n\n1. Open `site.toml`\n2. Add the key `fonts` to it",
            "could not be loaded",
            "fonts",
        ),
        (
            "# 배포 후 이미지가 나오지 않을 때\n\n```\nlocation /img { root /srv; }\n```",
            "나오지 않을",
            "location /img",
        ),
        (
            "# Dates in reports\n\n"
            "I made a report. To my surprise every date was a day early. It took an hour. The server keeps "
            "UTC.\n\nThe fix was to set the zone:\n\n```\nTZ=Europe/Berlin\n```",
            "a day early",
            "TZ=",
        ),
    ],
)
def test_trouble_told_plainly(text, problem, solution):
    [found] = lessons(text, title_of(text))
    assert problem in found.problem
    assert solution in found.solution


def test_a_story_quotes_the_message_and_the_command():
    found = only(
        f"# Port trouble\n\nI like this tool. Today I started it and got this error:\n\n{ERROR}\n\n"
        f"It turns out that an old copy was running.\n\nThe fix was to end it:\n\n{COMMAND}\n\n## Other tools\n\nMany."
    )
    assert ERROR in found.problem
    assert "an old copy" in found.cause
    assert found.solution == "The fix was to end it:\n```\nfuser -k 3000/tcp\n```"


def test_a_remedy_that_comes_before_the_verdict_or_the_error():
    assert "fuser -k" in only(f"It crashed on start.\n\n{ERROR}\n\nI ran:\n\n{COMMAND}\n\nThat fixed it.").solution
    found = only("Pass `--legacy` to it.\n\nWithout that I got this error:\n\n> unknown format 3")
    assert "unknown format 3" in found.problem
    assert "--legacy" in found.solution


def test_a_problem_in_prose_with_a_heading_for_the_fix():
    found = only("Next.js で画像が表示されない。\n\n## 解決策\n\n`next.config.js` に `domains` を足す。", "画像の設定")
    assert found.problem == "Next.js で画像が表示されない。"
    assert found.solution == "`next.config.js` に `domains` を足す。"


@pytest.mark.parametrize(
    "entry",
    [
        "## Worker {n} crashes\n\n**Cause:** low memory.\n\n**Fix:** raise limit {n}.\n\n",
        "Problem: worker {n} crashes\nSolution: raise limit {n}\n\n",
        "## Worker {n} crashes\n\nRaise limit {n}.\n\n",
        "| Worker {n} crashes | low memory | raise limit {n} |\n",
    ],
)
def test_a_troubleshooting_page_has_a_lesson_for_each_entry(entry):
    head = "# Troubleshooting\n\n" + ("| Symptom | Cause | Fix |\n|---|---|---|\n" if entry[0] == "|" else "")
    found = fixes_in("Troubleshooting", head + "".join(entry.format(n=n) for n in range(100, 150)))
    assert len(found) == LESSONS_MAX
    for n, each in enumerate(found, 100):
        assert f"orker {n} crashes" in each.problem
        assert f"limit {n}" in each.solution
        assert str(n + 1) not in each.solution
        assert str(n - 1) not in each.problem


@pytest.mark.parametrize(
    "text",
    [
        "The export fails with a 504, no idea why.",
        "The export crashed again. Not fixed yet.",
        "The export crashed. I tried a restart, but that didn't fix it. Is there a workaround?",
        "The export crashed. We need to fix this.",
        "## Describe the bug\n\nThe export hangs.\n\n## Expected behavior\n\nIt should finish instead.",
        "## Problem\n\nThe export crashes.\n\n## Solution\n\nTBD",
        "## Problem\n\nThe export crashes.\n\n## Solution\n\n<!-- What fixed it? -->",
        "## Problem\n\nThe export crashes.\n\n## Workaround\n\nNo known workaround.",
        "export でエラーが発生した。未解決。",
        "export 중 에러가 발생했다. 아직 해결하지 못했다.",
        "export 报错了，还没有解决。",
        "Der export ist abgestürzt. Noch nicht behoben.",
    ],
)
def test_only_a_problem(text):
    found = only(text)
    assert "export" in found.problem
    assert not found.solution


@pytest.mark.parametrize(
    "text",
    [
        "Fixed the export timeout by raising `proxy_read_timeout`.",
        "Fix: raise `proxy_read_timeout` to 120.",
        "`proxy_read_timeout` を上げて解決した。",
    ],
)
def test_only_a_fix(text):
    found = only(text)
    assert "proxy_read_timeout" in found.solution
    assert not found.problem


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Run the tests against staging. Use a fixed width for the table.",
        "---\ntitle: It failed with an error\nsummary: fixed by a restart\n---\nLunch is at noon.",
        "Call it so:\n\n```python\n# It failed with an error. Fixed by a retry.\nraise ValueError('Error: no')\n```",
        "The flag is named `crashed and fixed by retry`.",
        "## Problem\n\n## Cause\n\n## Solution\n",
        "## Problem\n\n[What went wrong]\n\n## Solution\n\nDescribe the fix.",
        "Error handling is done in one place. There were no errors, so I used the default.",
    ],
)
def test_nothing(text):
    assert fixes_in("", text) == []


@pytest.mark.parametrize(
    "text",
    [
        "I wanted to list big files. This worked:\n\n    du -sh * | sort -h\n",
        "## Problem\n\nGiven an array, return its largest sum.\n\n## Solution\n\nKeep a running total.",
        "## Problem\n\nI wanted a bot in our chat.\n\n## Solution\n\nAdd a webhook.",
        "# Setup\n\nInstall it. Start it. If the key is absent it will fail. You can also set a port. Then log in.",
    ],
)
def test_a_wish_an_exercise_or_a_how_to_is_no_lesson(text):
    assert lessons(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "# Changelog\n\n## 1.2.0\n\n### Added\n\n- Export to CSV.\n\n### Fixed\n\n"
        "- Fixed a crash on empty files.\n- The importer no longer fails on long names.\n\n## 1.1.0\n\n"
        "- Fixed an error in the totals.\n- Use `--all` to list everything.",
        "# Release notes\n\n## 2.0\n\n- The upload failed for big files.\n- Fixed the timeout in `sync`.\n\n"
        "## 1.9\n\n- Fix a bug where login hangs.",
        "# tally\n\nCounts words.\n\n## Install\n\n```\npip install tally\n```\n\n## Usage\n\n"
        "Run `tally FILE`. It exits with an error if the file is missing.\n\nYou can pass `--json` too.\n\n"
        "## Contributing\n\nIf you find a bug, open an issue. Make sure that the tests pass.",
        "# API\n\n## `open(path)`\n\n"
        "Opens a store. Raises `FileNotFoundError` if the path does not exist. Use `create=True` to make "
        "it.\n\n## `get(key)`\n\n"
        "Returns the value. Throws an error when the store is closed. Call `open` first.",
        "# Errors\n\nThe API returns a 404 for an unknown id and a 429 when you send too much.\n\n"
        '```json\n{"error": "not_found"}\n```\n\nYou can read the code from `error`.',
        "# Retrying in Python\n\nA request can fail for many reasons. Use `tenacity` to retry it:\n\n"
        "```python\n@retry\ndef get(): ...\n```",
        "# 缓存雪崩\n\n大量缓存同时失效，会导致数据库崩溃。\n\n"
        "可以给过期时间加上随机值。\n\n还需要做好限流。\n\n这是常见的面试题。",
        "# 例外処理\n\n`try` の中で例外が起きると `catch` に移ります。\n\n"
        "`finally` で後始末をする必要があります。\n\n以上です。",
        "Errors are logged to Sentry. Use the staging key locally.",
        "Errors go to the `app` log. Use `make logs` instead of opening the file.",
        "Bugs are tracked in Jira, so add the ticket number to `CHANGES`.",
        "The default timeout is 30 s. You can raise it with `--wait` instead.",
        "エラーログは `logs/` にある。確認するには権限を追加する。",
        "Set the timeout to 30 s. Restart the worker afterwards.",
        "The bug triage is on Monday. Add your items to the board.",
        "超时时间默认是 30 秒，需要在配置里修改。",
        "## Feature request\n\n"
        "**Is it related to a problem?** A clear and concise description of what the problem is.\n\n"
        "**Solution**\n\nWhat you would like.",
        "# Locks\n\nSome reading.\n\n## References\n\n"
        "- [The build failed](https://example.com/a)\n- [Fixed by a restart](https://example.com/b)",
    ],
)
def test_a_page_that_only_speaks_of_errors_is_no_lesson(text):
    assert lessons(text, title_of(text)) == []


def test_long_output_keeps_its_error():
    log = "".join(f"step {n} ok\n" for n in range(3000))
    found = only(f"The build failed:\n\n```\n{log}KeyError: 'tax'\n{log}```\n\nFixed by this:\n\n```\n{log}```")
    assert "KeyError: 'tax'" in found.problem
    assert found.solution.endswith("…\n```")
    assert max(map(len, found)) <= EXCERPT_CHARS


@pytest.mark.parametrize(
    "piece",
    [
        "ERROR db: failed to connect, retry\n",
        "## Fix\n",
        "Problem: x\n",
        "`",
        "<!--",
        "![",
        "[a](",
        "got ",
        "エラーが",
        " ",
        "a: ",
    ],
)
def test_time_grows_no_faster_than_the_text(piece):
    def seconds(size):
        start = time.process_time()
        fixes_in("It failed", "It failed. " + piece * (size // len(piece)) + "x")
        return time.process_time() - start

    assert seconds(80_000) < 24 * seconds(10_000) + 0.2
