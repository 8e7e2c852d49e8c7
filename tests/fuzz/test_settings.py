"""Edits to a client's files. The layouts are valid, and each comment in them has its own number."""

import copy
import json
import re
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from hypothesis import strategies as st

from cairn.harness.clients import catalog, documents, entries, rule
from cairn.harness.clients.entries import Wanted
from tests.clients.conftest import Desk
from tests.fuzz.drawing import fuzzed, texts

FILES = {"zed": ".config/zed/settings.json", "codex": ".codex/config.toml", "continue": ".continue/config.yaml"}
URLS = st.sampled_from([None, "https://memory.example"])
# `§` stands for a comment's number.
GAP = st.sampled_from(["", "", " ", "\n", "\n\t", " // §, }\n", '/* § " */', "\n  /* §\n */\n", "\r\n"])
JSON_VALUES = st.sampled_from(["1.50", '"a // b"', '"\\\\"', '",]"', "[]", "[1,]", "{}", "null", '"é\u2028"'])
NOTE = st.sampled_from(["", "", "  # §", "\n", "\n# §", "\n\n  # §\n", " # § \u2028"])
TOML_TOP = ['model = "x"', "a.b = 1", 'text = """\n[mcp_servers.cairn]\n# x\n"""', "list = [¶\n  1,¶\n]", "n = nan"]
TOML_SERVERS = ["", "mcp_servers = {}", 'mcp_servers = { a = { command = "x" } }', 'mcp_servers.a.command = "x"']
TOML_TABLES = [
    *("[tui]", "[[profiles]]¶\nx = 1", "[mcp_servers]", '[mcp_servers.b]¶\ncommand = "x"', "[mcp_servers.b.env]"),
    *('[ "mcp_servers" . c ]', '[mcp_servers.cairn]¶\ncommand = "old"¶\nargs = ["mcp"]¶\ntimeout = 9'),
]
YAML_TOP = ["name: x", "rules:¶\n- |\n  Be brief\n", "keep: |+\n  a\n", "empty:", "on: 2026-01-01", "z: [a,¶\n  b]"]
YAML_SERVERS = [
    *("", "mcpServers:", "mcpServers: []", "mcpServers: ~", "mcpServers: [¶\n  {name: a},¶\n]"),
    *("mcpServers:¶\n- name: a¶\n  args:", "mcpServers:¶\n    -¶\n      name: a¶\n    - uses: >-\n        b\n"),
    *("mcpServers: &all¶\n  - name: a", "base: &b {name: a}\nmcpServers:¶\n  - *b", "mcpServers: !!seq\n- name: a"),
    *("base: &b\n- name: a\nmcpServers: *b", "base: &b {x: 1}\nmcpServers:\n- name: a\n  <<: *b"),
    "mcpServers:¶\n- name: cairn¶\n  command: old¶\n  args:¶\n  - mcp¶\n  timeout: 9",
]
SYNTAX = [
    *"{}[],:=\"'#\n -.&*!|\\",
    "//",
    "/*",
    "*/",
    "a",
    "1",
    "cairn",
    "!!int ",
    "!!bool ",
    "!!timestamp ",
    "? ",
    "<<: ",
]
MARKS = ["\n", "\n\n", "Mine", "<!-- BEGIN cairn -->", "<!-- END cairn -->", "---\n", " "]


@st.composite
def json_object(draw, members):
    chosen = draw(st.lists(st.sampled_from(list(members)), unique=True, max_size=3))
    parts = [f'{draw(GAP)}"{name}"{draw(GAP)}:{draw(GAP)}{draw(members[name])}{draw(GAP)}' for name in chosen]
    return "{" + ",".join(parts) + draw(st.sampled_from(["", ","] if parts else [""])) + draw(GAP) + "}"


@st.composite
def commented(draw, *groups):
    """`¶` marks a place where a comment may stand."""
    lines = [line for group in groups for line in draw(group) if line]
    text = "¶\n".join(lines) + draw(st.sampled_from(["", "\n", "¶\n"]))
    return re.sub("¶", lambda _: draw(NOTE), text)


def some(choices, most=2):
    return st.lists(st.sampled_from(choices), unique=True, max_size=most)


OURS = json_object({"command": st.just('"old"'), "args": st.just('["mcp"]'), "timeout": JSON_VALUES})
SERVERS = json_object({"a": JSON_VALUES, "b": JSON_VALUES, "cairn": OURS})
LAYOUTS = st.one_of(
    st.tuples(st.just("zed"), json_object({"context_servers": SERVERS, "a": JSON_VALUES, "//": JSON_VALUES})),
    st.tuples(st.just("codex"), commented(some(TOML_TOP), some(TOML_SERVERS, 1))),
    st.tuples(st.just("codex"), commented(some(TOML_TOP), some(TOML_TABLES, 4))),
    st.tuples(st.just("continue"), commented(some(YAML_TOP[:3]), some(YAML_SERVERS, 1), some(YAML_TOP[3:]))),
)


def others(name, text):
    """Every setting but Cairn's, as text, in which `nan` equals itself."""
    data = json.loads(json.dumps(documents.parse(Path(FILES[name]), text), default=str))
    client = catalog.named(name)
    entries.remove(client, data)
    ours = {*client.preamble, *([] if data.get(client.key) else [client.key])}
    return json.dumps({key: value for key, value in data.items() if key not in ours}, sort_keys=True)


def comments(text):
    return re.findall(r"§\d+", text)


def assert_edited_with_care(name, text, url=None):
    with TemporaryDirectory() as folder:
        desk = Desk(Path(folder))
        path, client = desk.write(FILES[name], text), catalog.named(name)
        was_there = entries.find(client, documents.parse(path, text)) is not None
        [edit] = desk.install(name, url=url, rule=False).edits
        installed = path.read_bytes().decode()
        if edit.problem:
            assert ("cannot change safely" in edit.problem, installed) == (True, text)
            return False
        assert entries.find(client, documents.parse(path, installed))
        assert others(name, installed) == others(name, text)
        assert was_there or comments(installed) == comments(text)
        assert not desk.install(name, url=url, rule=False).edits[0].is_change
        if "|+" in text:
            return True  # Removal is refused where a blank line would join such a text.
        # Without the copy from before, as when the user has changed the file since.
        removed = documents.changed(path, installed, partial(entries.remove, client))
        assert others(name, removed) == others(name, text)
        # In TOML, a comment beside the emptied section's name goes with it.
        assert was_there or set(comments(removed)) >= set(comments(re.sub(r"(?m)^\[?mcp_servers[\] ].*", "", text)))
        desk.uninstall(name)
        assert was_there or path.read_bytes().decode() == text
    return True


@fuzzed(LAYOUTS, URLS)
def test_an_edit_keeps_all_else_and_can_be_taken_back(layout, url):
    numbers = count()
    name, text = layout[0], re.sub("§", lambda _: f"§{next(numbers)}", layout[1])
    assert assert_edited_with_care(name, text, url) or name != "zed"


@fuzzed(st.sampled_from(list(FILES)), texts([*SYNTAX, "mcpServers: ", "mcp_servers", '{"context_servers":']))
def test_any_text_is_edited_or_refused_with_a_cause(name, text):
    client, path = catalog.named(name), Path(FILES[name])
    add = partial(entries.add, client, Wanted(), catalog.Machine("linux", {"HOME": "/home/a"}, ("cairn",)))
    try:
        edited = documents.changed(path, text, add)
    except ValueError as error:
        assert str(error)
    else:
        add(again := copy.deepcopy(data := documents.parse(path, edited)))
        assert entries.find(client, data) == entries.find(client, again) is not None


@fuzzed(texts(MARKS), st.sampled_from(["AGENTS.md", "cairn.mdc"]))
def test_a_rule_is_added_once_and_removed_whole(text, file):
    client, path = catalog.named("cursor"), Path(file)
    try:
        added = rule.add(client, path, text)
    except ValueError:
        assert "cairn -->" in text
        return
    assert rule.add(client, path, added) == added and "## Memory" in added
    removed = rule.remove(client, path, added)
    assert "## Memory" not in removed
    if "cairn -->" not in text:
        assert removed in (text, f"{text}\n")
