"""What is written, against the paths and shapes that each client documents."""

import shlex
import subprocess

import pytest

from cairn.contract.injected import BLOCK_BEGIN, without_injected
from cairn.harness.clients import catalog

URL = "https://memory.example"
ALL = list(catalog.clients())
RUN = {"command": "/opt/my tools/cairn", "args": ["mcp"]}
TYPED = {"type": "stdio", **RUN}


def http(token, key="url", **more):
    return {key: f"{URL}/mcp", "headers": {"Authorization": f"Bearer {token}"}, **more}


PLAIN, ENV = "${CAIRN_TOKEN}", "${env:CAIRN_TOKEN}"
# The user's file on Linux, the project's file, the stdio entry and the entry for a URL.
SHAPES = {
    "claude-desktop": (
        ".config/Claude/claude_desktop_config.json",
        None,
        RUN,
        RUN | {"env": {"CAIRN_URL": URL, "CAIRN_TOKEN": PLAIN}},
    ),
    "claude-code": (".claude.json", ".mcp.json", TYPED, http(PLAIN, type="http")),
    "cursor": (".cursor/mcp.json", ".cursor/mcp.json", TYPED, http(ENV)),
    "windsurf": (".codeium/windsurf/mcp_config.json", ".devin/mcp_config.json", RUN, http(ENV, "serverUrl")),
    "vscode": (".config/Code/User/mcp.json", ".vscode/mcp.json", TYPED, http(ENV, type="http")),
    "zed": (".config/zed/settings.json", ".zed/settings.json", RUN, http(PLAIN)),
    "codex": (
        ".codex/config.toml",
        ".codex/config.toml",
        RUN,
        {"url": f"{URL}/mcp", "bearer_token_env_var": "CAIRN_TOKEN"},
    ),
    "copilot-cli": (
        ".copilot/mcp-config.json",
        ".github/mcp.json",
        TYPED | {"tools": ["*"]},
        http(PLAIN, type="http", tools=["*"]),
    ),
    "gemini-cli": (".gemini/settings.json", ".gemini/settings.json", RUN, http(PLAIN, type="http")),
    "cline": (
        ".cline/data/settings/cline_mcp_settings.json",
        None,
        RUN | {"disabled": False},
        http(ENV, type="streamableHttp", disabled=False),
    ),
    "opencode": (
        ".config/opencode/opencode.json",
        "opencode.json",
        {"type": "local", "command": [RUN["command"], "mcp"], "enabled": True},
        http("{env:CAIRN_TOKEN}", type="remote", oauth=False, enabled=True),
    ),
    "continue": (
        ".continue/config.yaml",
        ".continue/mcpServers/cairn.yaml",
        TYPED,
        {
            "type": "streamable-http",
            "url": f"{URL}/mcp",
            "requestOptions": {"headers": {"Authorization": "Bearer ${{ secrets.CAIRN_TOKEN }}"}},
        },
    ),
    "antigravity": (".gemini/config/mcp_config.json", ".agents/mcp_config.json", RUN, http(PLAIN, "serverUrl")),
    "pi": (".pi/agent/mcp.json", ".pi/mcp.json", RUN | {"exposure": "direct"}, http(PLAIN, exposure="direct")),
}


def holding(name, entry):
    if name == "continue":
        return {"name": "Cairn", "version": "1.0.0", "schema": "v1", "mcpServers": [{"name": "cairn", **entry}]}
    keys = {"vscode": "servers", "zed": "context_servers", "codex": "mcp_servers", "opencode": "mcp"}
    return {keys.get(name, "mcpServers"): {"cairn": entry}}


@pytest.mark.parametrize("name", ALL)
def test_each_entry_has_its_client_s_shape_and_switches_cleanly(desk_with, name):
    user, project, stdio, remote = SHAPES[name]
    desk = desk_with()
    desk.install(name)
    assert desk.read(user) == holding(name, stdio)
    desk_with(CAIRN_TOKEN="fake-canary-91").install(name, url=URL)
    assert desk.read(user) == holding(name, remote)
    if project:
        desk_with(CAIRN_TOKEN="fake-canary-91").install(name, root=desk.root, url=URL)
        assert not any(b"canary" in content for content in desk.files().values())
        desk.install(name, root=desk.root)
        assert desk.read(desk.root / project) == holding(name, stdio)


@pytest.mark.parametrize("in_project", [False, True])
@pytest.mark.parametrize("url", [None, URL])
def test_a_second_run_changes_nothing_and_uninstall_leaves_nothing(desk, in_project, url):
    root = desk.root if in_project else None
    assert not any(edit.problem for edit in desk.install(*ALL, root=root, url=url, hooks=True).edits)
    assert not any(edit.is_change for edit in desk.install(*ALL, root=root, url=url, hooks=True).edits)
    desk.uninstall(*ALL, root=root)
    assert desk.files() == {}


@pytest.mark.parametrize(
    ("platform", "variable", "name", "path"),
    [
        ("darwin", None, "claude-desktop", "Library/Application Support/Claude/claude_desktop_config.json"),
        ("darwin", None, "vscode", "Library/Application Support/Code/User/mcp.json"),
        ("darwin", "XDG_CONFIG_HOME", "zed", ".config/zed/settings.json"),
        ("win32", None, "claude-desktop", "AppData/Roaming/Claude/claude_desktop_config.json"),
        ("win32", "APPDATA", "vscode", "there/Code/User/mcp.json"),
        ("win32", "APPDATA", "zed", "there/Zed/settings.json"),
        ("win32", "APPDATA", "opencode", ".config/opencode/opencode.json"),
        ("linux", "APPDATA", "zed", ".config/zed/settings.json"),
        ("linux", "XDG_CONFIG_HOME", "zed", "there/zed/settings.json"),
        ("linux", "CODEX_HOME", "codex", "there/config.toml"),
        ("linux", "CLAUDE_CONFIG_DIR", "claude-code", "there/.claude.json"),
        ("linux", "COPILOT_HOME", "copilot-cli", "there/mcp-config.json"),
        ("linux", "CLINE_DATA_DIR", "cline", "there/settings/cline_mcp_settings.json"),
    ],
)
def test_paths_follow_the_platform_and_the_environment(desk_with, desk, platform, variable, name, path):
    desk_with(platform, **({variable: str(desk.home / "there")} if variable else {})).install(name, rule=False)
    assert list(desk.files()) == [desk.home / path]


def test_the_edition_that_is_there_is_the_one_set_up(desk):
    desk.write(".config/opencode/opencode.jsonc", "{}")
    (desk.home / ".config/devin").mkdir()
    assert [client.name for client in catalog.present(desk.machine)] == ["windsurf", "opencode"]
    desk.install("windsurf", "opencode", url=URL, rule=False)
    assert desk.read(".config/devin/mcp_config.json") == holding("windsurf", http(ENV, transport="http"))
    assert sorted(path.name for path in desk.files()) == ["mcp_config.json", "opencode.jsonc"]


@pytest.mark.parametrize(
    ("name", "file", "events", "timeout"),
    [
        ("claude-code", ".claude/settings.local.json", "SessionStart UserPromptSubmit PostToolUseFailure Stop", 5),
        ("codex", ".codex/hooks.json", "SessionStart UserPromptSubmit PostToolUse Stop", 5),
        ("gemini-cli", ".gemini/settings.json", "SessionStart BeforeAgent AfterTool AfterAgent", 5000),
        ("cursor", ".cursor/hooks.json", "sessionStart - postToolUse stop", 5),
    ],
)
def test_hooks_have_their_client_s_shape_and_units(desk, name, file, events, timeout):
    desk.install(name, root=desk.root, hooks=True, transcripts=True, tools="knowmind")
    # Earlier choices stay, and the hooks follow the entry to the server.
    plan = desk.install(name, root=desk.root, url=URL)
    assert b"/mcp?tools=knowmind" in plan.edits[0].new
    expected = {}
    for event, hook in zip(events.split(), ("session-start", "prompt", "tool-failure", "stop"), strict=True):
        command = f"'/opt/my tools/cairn' hook {hook} --client {name}{' --ingest' * (hook == 'stop')} --url {URL}"
        flat = {"command": command, "timeout": timeout}
        expected[event] = [flat if name == "cursor" else {"hooks": [{"type": "command", **flat}]}]
    expected.pop("-", None)
    config = desk.read(desk.root / file)
    assert (config["hooks"], config.get("version")) == (expected, 1 if name == "cursor" else None)
    desk.install(name, root=desk.root, transcripts=False)
    assert "--ingest" not in (desk.root / file).read_text()


def test_a_shell_runs_the_command_whatever_its_path_holds(desk_with, tmp_path):
    (folder := tmp_path / "Ana's $tools & `more`").mkdir()
    (folder / "cairn").symlink_to("/bin/echo")
    (desk := desk_with(cairn=str(folder / "cairn"))).install("claude-code", hooks=True)
    line = desk.read(".claude/settings.json")["statusLine"]
    assert (line["type"], subprocess.check_output(line["command"], shell=True)) == ("command", b"status --line\n")
    desk.uninstall("claude-code")
    assert list(desk.files()) == [folder / "cairn"]


def test_windows_commands_suit_each_client_s_shell(desk_with):
    (desk := desk_with("win32", cairn=r"C:\Users\Ana Lima\cairn.exe")).install("codex", "cursor", hooks=True)
    command = desk.read(".codex/hooks.json")["hooks"]["Stop"][0]["hooks"][0]["command"]
    assert shlex.split(command)[:2] == ["C:/Users/Ana Lima/cairn.exe", "hook"]
    command = desk.read(".cursor/hooks.json")["hooks"]["stop"][0]["command"]
    assert command == "& 'C:/Users/Ana Lima/cairn.exe' hook stop --client cursor"
    desk.uninstall("codex", "cursor")
    assert desk.files() == {}


def test_rules_are_marked_and_a_shared_one_stays_while_it_is_read(desk):
    (agents := desk.root / "AGENTS.md").write_text(
        own := "# Shop\n\n<!-- BEGIN cairn brief -->\nx\n<!-- END cairn brief -->"
    )
    (desk.root / "CLAUDE.md").symlink_to("AGENTS.md")
    desk.install("codex", "claude-code", "cursor", root=desk.root)
    assert agents.read_text().startswith(own) and agents.read_text().count(BLOCK_BEGIN) == 1
    assert "## Memory" not in without_injected(agents.read_text())
    assert "alwaysApply: true\n---\n" in (desk.root / ".cursor/rules/cairn.mdc").read_text()
    desk.uninstall("codex", root=desk.root)
    assert BLOCK_BEGIN in agents.read_text()
    desk.uninstall("claude-code", root=desk.root)
    assert (agents.read_text(), (desk.root / "CLAUDE.md").is_symlink()) == (own, True)
