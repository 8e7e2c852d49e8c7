import json
import shutil

import pytest
from pydantic import TypeAdapter

from cairn.checkout.rules.files import read_rules
from cairn.checkout.rules.sources import FILE_BYTES_MAX
from cairn.contract.errors import CairnError
from cairn.contract.evidence import EvidenceList
from cairn.contract.injected import BLOCK_BEGIN, BLOCK_END


def package(name, **scripts):
    needs = {"eslint": "9", "@acme/lint": "1"}
    return json.dumps({"name": name, "scripts": scripts, "devDependencies": needs}, indent=2)


FILES = {
    ".gitignore": "generated/\n*.secret.py\n",
    "package.json": package("shop", test="vitest", lint="eslint ."),
    "web/package.json": package("@shop/web", dev="vite", test="jest"),
    "web/src/app.ts": "app",
    "Makefile": "include mk/ship.mk\nV := 1\n\nbuild check: deps\n\tgo build\nimage-%:\n\tdocker build\n",
    "mk/ship.mk": "ship:\n\t./ship\n",
    "justfile": "set shell := ['sh']\nalias f := fmt\n\nfmt:\n  ruff format\n\n@serve port='80': fmt\n  run\n",
    "scripts/seed.sh": "echo seed",
    "src/db.py": "connect()",
    "docs/guide.md": "A guide",
}


class Repository:
    def __init__(self, machine):
        self.machine, self.root = machine, machine.repository("shop")
        self.write(FILES)

    def git(self, *arguments):
        return self.machine.git(*arguments, cwd=self.root)

    def write(self, files):
        for path, text in files.items():
            (self.root / path).parent.mkdir(parents=True, exist_ok=True)
            (self.root / path).write_bytes(text if isinstance(text, bytes) else text.encode())

    def commit(self, files=None):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "-m", "Change")
        return self.git("rev-parse", "--short", "HEAD")

    def said(self, base=None):
        return [each.message for each in read_rules(self.root, base).broken]


@pytest.fixture
def repo(machine):
    return Repository(machine)


def test_a_rule_cites_its_lines_and_what_it_names(repo):
    text = f"""---
globs: src/gone.py
---
# Work

Keep it
small.

- Run `npm test` and `make ship`
  after editing `src/db.py`.

| Task | How |
|---|---|
| Format | `just fmt` |

<!-- BEGIN cairn brief -->
- Run `make brief` on `src/briefed.py`.
<!-- END cairn brief -->
{BLOCK_BEGIN}
- Run `npm run ours`.
{BLOCK_END}
```sh
./scripts/seed.sh
```
"""
    repo.write({"CLAUDE.md": text})
    rules, broken, problems = read_rules(repo.root)
    assert (broken, problems, {rule.heading for rule in rules}) == ([], [], {"Work"})
    assert [rule.evidence[0]["lines"] for rule in rules] == [[6, 7], [9, 10], [14, 14], [23, 23]]
    assert rules[1].text.startswith("Run `npm test`")
    assert [rule.evidence[1:] for rule in rules] == [
        [],
        [
            {"path": "package.json", "quote": '"test":', "lines": [4, 4]},
            {"path": "mk/ship.mk", "quote": "ship:", "lines": [1, 1]},
            {"path": "src/db.py", "byName": True},
        ],
        [{"path": "justfile", "quote": "fmt:", "lines": [4, 4]}],
        [{"path": "scripts/seed.sh", "byName": True}],
    ]


WRONG = {
    "See [the plan](docs/plan.md#top).": "docs/plan.md",
    "@docs/style.md": "docs/style.md",
    "Models are in src/models.py.": "src/models.py",
    "Run `python tools/load.py --all`.": "tools/load.py",
    "Run `CI=1 npm run e2e -- -u`.": "npm run e2e",
    "Run `yarn test:unit`.": "yarn test:unit",
    "Run `cd web && npm run lint`.": "npm run lint",
    "Run `pnpm --filter @shop/web run lint`.": "pnpm --filter @shop/web run lint",
    "Run `make -j4 deploy V=2`.": "make -j4 deploy",
    "Run `just shell`.": "just shell",
}
SILENT = [
    "Run `pnpm install`, `pnpm eslint .`, `yarn tsc`, `bun test` and `npm ci`.",
    "Run `make check image-api`, `just f`, `just serve 81` and `make -f other.mk all`.",
    "Run `npm run dev`, `npm run dev -w web` and `npm run <script>`.",
    "Run `cd ../billing && make deploy`.",
    "See `app.ts`, `src/app.ts`, `src/db`, `src/*.py`, `/api/users.json` and https://example.com/src/a.py.",
    "Create `src/cache.py` first.",
    "Never run `npm run nuke` or `make wipe`.",
    "`src/orm.py` was removed.",
    "Put each in its module, e.g. `src/orders.py`.",
    "Run `./scripts/your-task.sh`.",
    "Read [the client](generated/client.py) and `src/keys.secret.py`.",
    "Read `src/local.py` if it exists.",
    "```\nmake sure that it works\n```",
    "```python\nopen('src/data.py')\n```",
    "<!--\n`npm run old`\n-->",
]


@pytest.mark.parametrize("has_git", [True, False])
def test_with_no_history_only_what_is_sure_is_found(repo, has_git):
    repo.commit({"AGENTS.md": "\n\n".join([*WRONG, *SILENT])})
    if not has_git:
        shutil.rmtree(repo.root / ".git")
    found = [(each.line, each.named) for each in read_rules(repo.root).broken]
    assert found == [(2 * index + 1, named) for index, named in enumerate(WRONG.values())]


def test_a_change_is_found_with_its_correction_before_and_after_it_is_committed(repo, tmp_path):
    base = repo.commit({"CLAUDE.md": "- Edit `src/db.py` and `guide.md`.\n- `pnpm lint`\n- `make ship`\n- `scripts/`"})
    (repo.root / "src/db.py").rename(repo.root / "src/store.py")
    (repo.root / "scripts").rename(repo.root / "tools")
    (repo.root / "docs/guide.md").unlink()
    repo.write({"package.json": package("shop", test="vitest", style="eslint ."), "mk/ship.mk": "other:\n"})

    def expected(when):
        return [
            f"`src/db.py` was renamed to src/store.py {when}",
            f"`guide.md` was deleted {when}",
            f"`pnpm lint`: the script `lint` was renamed to style {when}",
            f"`make ship`: the make target `ship` was removed {when}",
            f"`scripts/` was renamed to tools {when}",
        ]

    assert repo.said() == repo.said(base) == expected("in the working tree")
    commit = repo.commit()
    assert repo.said() == repo.said(base) == expected(f"in {commit}")
    assert repo.said(commit) == []
    (repo.root / ".git/shallow").write_text(repo.git("rev-parse", "HEAD") + "\n")
    assert repo.said(base) == expected(f"since {base}")


def test_a_base_leaves_out_old_faults_but_not_new_lines(repo):
    base = repo.commit({"CLAUDE.md": "- `npm run old`\n"})
    repo.git("mv", "CLAUDE.md", "AGENTS.md")
    repo.write({"AGENTS.md": "- `npm run fresh`\n- `npm run old`\n"})
    assert [each.named for each in read_rules(repo.root, base).broken] == ["npm run fresh"]
    with pytest.raises(CairnError, match="'--nowhere': git knows no such commit"):
        repo.said("--nowhere")


def test_a_namesake_in_another_package_does_not_hide_a_removal(repo):
    repo.commit({"CLAUDE.md": "Run `npm test`."})
    repo.write({"package.json": package("shop")})
    assert repo.said() == ["`npm test`: the script `test` was removed in the working tree"]


def test_a_common_name_that_went_before_the_rule_was_written_is_another_file(repo):
    repo.commit({"settings.json": "{}"})
    (repo.root / "settings.json").unlink()
    repo.commit()
    repo.commit({"CLAUDE.md": "The editor reads `settings.json`."})
    assert repo.said() == []


def test_each_rule_file_counts_once_and_a_bad_one_is_a_problem(repo, tmp_path):
    (tmp_path / "outside.md").write_text("Private.")
    repo.write(
        {
            "AGENTS.md": "Be brief.",
            "web/CLAUDE.md": "See `src/app.ts`.\r\n".encode("utf-16"),
            ".cursor/rules/style.mdc": "See [it](mdc:src/db.py).",
            ".cursorrules": b"\x89PNG\0",
            "src/AGENTS.md": "x" * (FILE_BYTES_MAX + 1),
            "vendor/lib/AGENTS.md": "Theirs.",
        }
    )
    (repo.root / "CLAUDE.md").symlink_to("AGENTS.md")
    (repo.root / "docs/CLAUDE.md").symlink_to(tmp_path / "outside.md")
    rules, _, problems = read_rules(repo.root)
    assert [[each["path"] for each in rule.evidence] for rule in rules] == [
        ["AGENTS.md"],
        ["web/CLAUDE.md", "web/src/app.ts"],
        [".cursor/rules/style.mdc", "src/db.py"],
    ]
    for problem, cause in zip(problems, ["binary", "out of the tree", "larger than"], strict=True):
        assert cause in problem


def test_a_long_rule_is_cut_to_what_a_fact_may_cite(repo):
    repo.write({"CLAUDE.md": "é word\n" * 5000 + "\n" + "é" * 20_000})
    rules = read_rules(repo.root).rules
    assert sum(rule.text.count("word") for rule in rules) == 5000
    for rule in rules:
        TypeAdapter(EvidenceList).validate_python(rule.evidence)


def test_a_partial_clone_says_what_it_can(repo, machine):
    base = repo.commit({"CLAUDE.md": "Run `npm run lint` on `src/db.py`."})
    (repo.root / "src/db.py").unlink()
    commit = repo.commit({"package.json": package("shop"), "src/other.py": "other"})
    repo.git("config", "uploadpack.allowFilter", "true")
    machine.git("clone", "--filter=blob:none", repo.root.as_uri(), "partial")
    repo.root = machine.work / "partial"
    assert repo.said() == ["`npm run lint`: the script `lint` is not defined", f"`src/db.py` was deleted in {commit}"]
    with pytest.raises(CairnError, match=r"partial clone lacks package\.json"):
        repo.said(base)
