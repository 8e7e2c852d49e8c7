"""What is derived from which files, and when nothing is."""

import json

import pytest

from cairn.checkout.evidence.tree import Tree
from cairn.ingest.learning.deriving import derive
from cairn.ingest.learning.reading import Files
from tests.ingest.cases.documents import write

PYPROJECT = """[project]
name = "shop"
requires-python = ">=3.11"
[dependency-groups]
dev = ["pytest-cov", "pytest>=8"]
lint = [
  "ruff",
]
[build-system]
requires = ["hatchling"]
"""
GO = {"go.mod": "module shop\n\ngo 1.24\n", "a.go": "", "a_test.go": ""}
RUST = {"Cargo.toml": '[package]\nname = "shop"\n', "src/lib.rs": "#[test]\nfn a() {}\n"}


def package(**fields):
    return json.dumps({"name": "shop", **fields}, indent=2)


def workflow(steps, job=""):
    return {".github/workflows/ci.yml": f"on: push\njobs:\n  test:\n{job}    steps:\n{steps}"}


def derived(root, files):
    write(root, files)
    claims, tree = derive(Files(root)), Tree(root)
    for claim in claims.values():
        assert claim.evidence
        for cited in claim.evidence:
            assert tree.capture(cited).get("lines") == cited.get("lines")
    return {folder + attribute.removesuffix(".command"): claim.value for (folder, attribute), claim in claims.items()}


def test_python_tools_are_run_where_they_are_installed(tmp_path):
    assert derived(tmp_path, {"pyproject.toml": PYPROJECT, "uv.lock": "", "a.py": "", "tests/test_a.py": ""}) == {
        "language": "Python",
        "language.version": "Python >=3.11",
        "package.manager": "uv",
        "build": "uv build",
        "test": "uv run pytest",
        "lint": "uv run --group lint ruff check",
    }


def test_members_have_their_workspace_s_manager_and_others_do_not(tmp_path):
    member = package(scripts={"build": "tsc"})
    files = {
        "package.json": package(packageManager="pnpm@9.1.0"),
        "pnpm-workspace.yaml": "packages: [apps/*, '!*/old']",
    }
    files |= {f"{folder}/package.json": member for folder in ("apps/web", "apps/old", "apps/web/inner")}
    assert derived(tmp_path, files) == {
        "package.manager": "pnpm",
        "apps/old/build": "npm run build",
        "apps/web/package.manager": "pnpm",
        "apps/web/build": "pnpm run build",
        "apps/web/inner/build": "npm run build",
    }


def test_a_crate_inherits_its_version_only_if_it_asks(tmp_path):
    files = {"Cargo.toml": '[workspace]\nmembers = ["a", "b"]\n[workspace.package]\nrust-version = "1.85"\n'}
    files |= {"a/Cargo.toml": "[package]\nrust-version.workspace = true\n", "a/src/lib.rs": "#[tokio::test]"}
    found = derived(tmp_path, files | {"b/Cargo.toml": "[package]\n", "b/src/lib.rs": ""})
    assert [found.get(key) for key in ("a/language.version", "b/language.version")] == ["Rust >=1.85", None]
    assert [found.get(key) for key in ("test", "a/test", "b/test")] == ["cargo test --workspace", "cargo test", None]


def test_languages_share_a_folder_s_facts_unless_one_is_only_tooling(tmp_path):
    node = {"package.json": package(scripts={"test": "jest"}, engines={"node": "22"}), "yarn.lock": "", "a.ts": ""}
    assert derived(tmp_path, GO | node) == {
        "language": "TypeScript, Go",
        "language.version": "Node 22, Go 1.24",
        "package.manager": "yarn, go modules",
        "build": "go build ./...",
        "test": "yarn run test && go test ./...",
    }
    assert derived(tmp_path, {f"{number}.go": "" for number in range(20)})["language"] == "Go"


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"Makefile": "test: build ## all of them\n"}, "make test"),
        ({"Makefile": "tests:\n\n\tgo test\n"}, "make tests"),
        ({"Makefile": ".PHONY: test\nunit-test:\n\tx\ntest := 1\ntest: A=1\ntest:\n"}, "go test ./..."),
        ({"Makefile": "define x\ntest:\n\tx\nendef\n"}, "go test ./..."),
        ({"justfile": "@test *args:\n  x\n"}, "just test"),
        ({"justfile": "test name:\n  x\n"}, "go test ./..."),
        ({"Taskfile.yml": "tasks:\n  test:unit:\n    cmd: x\n  test:\n    cmd: x\n"}, "task test"),
        (workflow("      - run: go test -race ./...\n"), "go test -race ./..."),
        (workflow("      - run: go test -race ./... ${{ matrix.flags }}\n"), "go test ./..."),
        (workflow("      - run: |\n          cd sub\n          go test -race ./...\n"), "go test ./..."),
        (workflow("      - run: go test -v ./...\n", "    defaults: {run: {working-directory: x}}\n"), "go test ./..."),
        ({".gitlab-ci.yml": "unit:\n  script:\n    - go test -v ./...\n"}, "go test -v ./..."),
    ],
)
def test_a_target_comes_before_ci_and_ci_before_the_usual_command(tmp_path, files, expected):
    assert derived(tmp_path, GO | files)["test"] == expected


@pytest.mark.parametrize(
    ("files", "absent"),
    [
        ({"package.json": package(scripts={"test": 'echo "Error: no test specified" && exit 1'})}, "test"),
        ({"package.json": package(exports={"test": "./a.js"}, scripts=["test"])}, "test"),
        ({"package.json": package(), "yarn.lock": "", "package-lock.json": ""}, "package.manager"),
        ({"package.json": package(), "a.js": "", ".nvmrc": "lts/*\n"}, "language.version"),
        ({"pyproject.toml": PYPROJECT, "a.py": ""}, "test"),
        ({"pyproject.toml": PYPROJECT + "[tool.uv]\npackage = false\n"}, "build"),
        ({"setup.py": "def init(): ...\n"}, "language"),
        ({"Makefile": "build:\n\tmkdir -p build\n"}, "build"),
    ],
)
def test_it_is_silent_when_unsure(tmp_path, files, absent):
    assert absent not in derived(tmp_path, files)


def test_what_is_not_the_team_s_own_package_is_left_out(tmp_path):
    folders = ("examples/a", "tests/fixtures/a", "vendor/a", "template-go", "ignored", "submodule", "services/real")
    files = {f"{folder}/{name}": text for folder in folders for name, text in GO.items()}
    files |= {".gitignore": "ignored/\n", "submodule/.git": "gitdir: x"}
    files |= {"made/Cargo.toml": "# Generated by x. Do not edit.\n"}
    assert {key.rpartition("/")[0] for key in derived(tmp_path, files)} == {"services/real"}


def test_a_link_out_of_the_tree_is_not_read(tmp_path):
    write(tmp_path, {"Makefile": "test:\n\tx\n", "shop/README": ""})
    (tmp_path / "shop/Makefile").symlink_to(tmp_path / "Makefile")
    assert derived(tmp_path / "shop", {}) == {}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("indent", [None, "\t"])
def test_a_manifest_is_read_however_it_was_saved(tmp_path, encoding, indent):
    text = json.dumps({"config": {"scripts": {"lint": "x"}}, "scripts": {"lint": "eslint ."}}, indent=indent)
    (tmp_path / "package.json").write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert derived(tmp_path, {}) == {"lint": "npm run lint"}


@pytest.mark.parametrize(
    ("path", "text", "cause"),
    [
        ("package.json", '{"name": ', "not valid JSON"),
        ("package.json", "[" * 100_000, "nested too deeply"),
        ("pyproject.toml", "[project", "not valid TOML"),
        (".github/workflows/ci.yml", "jobs: [\n", "not valid YAML"),
        ("Makefile", "<<<<<<< HEAD\ntest:\n\tx\n", "merge conflict"),
        ("Makefile", "#" * 2_000_000, "larger than"),
    ],
    ids=range(6),
)
def test_a_damaged_file_is_named_and_the_rest_is_derived(tmp_path, path, text, cause):
    write(tmp_path, RUST | {path: text, "a.py": ""})
    files = Files(tmp_path)
    assert derive(files)["", "test.command"].value == "cargo test"
    assert list(files.unread) == [path]
    assert cause in files.unread[path]
