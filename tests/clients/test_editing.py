"""Only our entry changes."""

import json
import stat
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cairn.harness.clients import catalog, documents, entries
from cairn.harness.clients.entries import Wanted
from cairn.harness.clients.plan import Plan, has_entry

URL = "https://memory.example"
FILES = {"zed": ".config/zed/settings.json", "codex": ".codex/config.toml", "continue": ".continue/config.yaml"}
COMMENTED = """// Zed, é
{
\t"theme": "a // b", /* why, */
\t"context_servers": {
\t\t"other": {"command": "x",}, // mine
\t},
\t"size": 1.50 // last
}
"""
TOML = '# Mine\nmodel = "x"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n# About the screen\n[tui]\nwide = true\n'
YAML = """# Mine
name: x
mcpServers:
    - name: other  # why
      args: [a]

# Rules
rules:
    - |
        Be brief
"""
LAYOUTS = [
    ("zed", COMMENTED),
    ("zed", '{\n    "a": 1 // last\n}'),
    ("zed", '{"a":[1,2],"context_servers":{}}'),
    ("zed", '{"context_servers": {\n// none yet\n}}'),
    ("zed", '{\r\n  "a": 1,\n  "b": 2\r\n}'),
    ("zed", "// only this"),
    ("zed", "{}"),
    ("zed", ""),
    ("codex", TOML),
    ("codex", 'model = "x"'),
    ("codex", "[mcp_servers]\n# none yet\n"),
    ("codex", 'mcp_servers = { other = { command = "x" } }\n'),
    ("codex", 'mcp_servers.other.command = "x"\nmodel = "y"\n'),
    ("codex", "[mcp_servers.a]\nx = 1\n[tui]\ny = 1\n[mcp_servers.b]\nx = 1\n"),
    ("continue", YAML),
    ("continue", "name: x\nrules:\n- |\n  Be brief\n# end\n"),
    ("continue", "name: x\nmcpServers:\n- uses: acme/other"),
    ("continue", "# only this\n"),
]


def is_within(small, large):
    rest = iter(large)
    return all(character in rest for character in small)


@pytest.mark.parametrize(("name", "text"), LAYOUTS)
def test_install_only_inserts_and_uninstall_gives_the_bytes_back(desk, name, text):
    path = desk.write(FILES[name], text)
    for url in (None, URL, None):
        [edit] = desk.install(name, url=url, rule=False).edits
        assert (edit.problem, edit.copy.read_bytes()) == (None, edit.old)
        assert has_entry(catalog.named(name), desk.machine, None)
        assert is_within(text, path.read_bytes().decode())
    desk.uninstall(name)
    assert desk.files() == {path: text.encode()}


def test_old_copies_go_but_not_the_one_that_uninstall_needs(desk):
    path = desk.write(FILES["zed"], text := '{"a":[1,2],"context_servers":{}}')
    for number in range(14):
        [edit] = desk.install("zed", url=f"{URL}/{number}", rule=False).edits
    assert len(list(edit.copy.parent.iterdir())) == 11
    desk.uninstall("zed")
    assert path.read_text() == text


@pytest.mark.parametrize("empty", ["mcpServers: []  # none\n", "mcpServers:\n", "mcpServers: [{name: other}]\n"])
def test_a_yaml_list_may_be_empty_or_inline(desk, empty):
    path = desk.write(FILES["continue"], text := f"name: x\n{empty}# end\nschema: v1\n")
    desk.install("continue")
    assert desk.read(path)["mcpServers"][-1]["name"] == "cairn"
    desk.uninstall("continue")
    assert path.read_text() == text


@pytest.mark.parametrize(("name", "text"), [("zed", COMMENTED), ("codex", TOML), ("continue", YAML)])
def test_what_was_typed_since_survives_uninstall(desk, name, text):
    path = desk.write(FILES[name], text)
    desk.install(name, env={"CAIRN_HOME": "/store"})
    later = "// later\n" if name == "zed" else "# later\n"
    path.write_text(path.read_text().replace("why", "because") + later)
    desk.uninstall(name)
    assert path.read_text().replace("\n\n" + later, "\n" + later) == text.replace("why", "because") + later


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_encoding_line_ends_link_and_mode_survive(desk, encoding):
    real = desk.write("dotfiles/zed.json", original := COMMENTED.replace("\n", "\r\n").encode(encoding))
    real.chmod(0o640)
    (link := desk.home / FILES["zed"]).parent.mkdir(parents=True)
    link.symlink_to(real)
    desk.install("zed")
    text = real.read_bytes().decode(encoding)
    assert '// mine\r\n\t\t"cairn": {\r\n\t\t\t"command"' in text and text.count("\n") == text.count("\r\n")
    assert (link.is_symlink(), stat.S_IMODE(real.stat().st_mode)) == (True, 0o640)
    desk.uninstall("zed")
    assert real.read_bytes() == original


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *(("zed", text) for text in ('{"a": ', "[]", "{,}", '{"a": 1, "a": 2}', '{"context_servers": []}', "/* {}")),
        ("zed", '{"context_servers": {"cairn": "x"}}'),
        ("codex", "[mcp_servers"),
        ("codex", "mcp_servers = 3"),
        ("continue", "a: [b"),
        ("continue", "mcpServers: {a: b}"),
    ],
)
def test_a_file_that_cannot_be_read_is_left_alone_and_the_others_are_done(desk, name, text):
    path = desk.write(FILES[name], text)
    plan = desk.install(name, "pi")
    assert [edit.path for edit in plan.edits if edit.problem] == [path]
    assert path.read_text() == text and "cairn" in desk.read(".pi/agent/mcp.json")["mcpServers"]


def test_a_rule_with_a_lost_end_mark_does_not_swallow_the_user_s_text(desk):
    path = desk.write(".codex/AGENTS.md", text := "<!-- BEGIN cairn -->\nold\n\nMy own rule\n")
    assert [edit.path for edit in desk.install("codex").edits if edit.problem] == [path]
    assert path.read_text() == text


def test_a_file_that_changed_meanwhile_is_not_overwritten(desk):
    plan = Plan.installing([(catalog.named("zed"), Wanted(rule=False))], desk.machine)
    path = desk.write(FILES["zed"], "{}")
    plan.apply(None)
    assert (path.read_text(), plan.edits[0].problem) == ("{}", "another program changed it just now")


def test_a_typed_token_survives_every_switch(desk):
    old = {"url": "http://old/mcp", "headers": {"Authorization": "Bearer typed"}, "timeout": 9}
    path = desk.write(".claude.json", {"mcpServers": {"cairn": old}})
    desk.install("claude-code", url=URL)
    assert desk.read(path)["mcpServers"]["cairn"] == old | {"type": "http", "url": f"{URL}/mcp"}
    desk.install("claude-code")
    desk.install("claude-code", url=URL)
    desk.install("claude-code", hooks=True)
    entry = desk.read(path)["mcpServers"]["cairn"]
    assert (entry["env"], entry["timeout"]) == ({"CAIRN_TOKEN": "typed", "CAIRN_URL": URL}, 9)
    assert entries.url_of(entry) is None
    assert desk.read(".claude/settings.json")["statusLine"]["command"].endswith(f"--url {URL}")


def test_other_hooks_and_the_user_s_status_line_survive(desk):
    mine = [{"type": "command", "command": command} for command in ("notify", "cairn hook stop | tee log")]
    old = {"type": "command", "command": "/old/cairn hook stop", "timeout": 9}
    config = {"statusLine": {"type": "command", "command": "mine"}, "hooks": {"Stop": [{"hooks": [old, *mine]}]}}
    path = desk.write(".claude/settings.json", config)
    desk.install("claude-code", hooks=True)
    moved = old | {"command": "'/opt/my tools/cairn' hook stop --client claude-code"}
    assert desk.read(path)["hooks"]["Stop"] == [{"hooks": [moved, *mine]}]
    desk.install("claude-code", root=desk.root, hooks=True)
    assert "statusLine" not in desk.read(desk.root / ".claude/settings.local.json")
    desk.uninstall("claude-code")
    assert desk.read(path) == config | {"hooks": {"Stop": [{"hooks": mine}]}}


KEYS = st.sampled_from(["a", "b", "//", '",]', "é"])
VALUES = st.recursive(KEYS | st.integers(), lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner))


@settings(max_examples=100, deadline=None)
@given(st.dictionaries(KEYS, VALUES), st.dictionaries(KEYS, VALUES), st.sampled_from([None, 2, "\t"]))
def test_any_json_can_be_changed_into_any_other(old, new, indent):
    path, text = Path("x.json"), json.dumps(old, indent=indent).replace("\n", " // c, ]\n")
    text = documents.changed(path, text, lambda data: (data.clear(), data.update(new)))
    assert documents.parse(path, text) == new
