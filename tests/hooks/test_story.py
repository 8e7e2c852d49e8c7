"""From `cairn install` to a fix that arrives unasked, using only what the installer wrote."""

import json
import subprocess

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.hooks.talking import Conversation
from tests.support.agents import call

APP = "import shop_settings\n"


class Installed(Conversation):
    """Claude Code's part: it runs the commands in its settings, and the agent's own."""

    def fire(self, name, **fields):
        groups = json.loads((self.machine.home / ".claude" / "settings.json").read_text())["hooks"][name]
        [command] = [hook["command"] for group in groups for hook in group["hooks"]]
        done = self._shell(command, json.dumps(self.event(hook_event_name=name, **fields)))
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"] if done.stdout else ""

    def _shell(self, command, given=""):
        options = {"cwd": self.folder, "env": self.machine.env, "capture_output": True, "text": True}
        return subprocess.run(command, shell=True, input=given, **options)

    def prompt(self, text):
        self.write("user", text)
        return self.fire("UserPromptSubmit", prompt=text)

    def bash(self, command):
        """What the hooks add to its result."""
        done = self._shell(command)
        output = f"Exit code {done.returncode}\n{done.stderr}" if done.returncode else done.stdout
        self.use("Bash", output, fails=bool(done.returncode), command=command)
        return self.fire("PostToolUseFailure", tool_name="Bash", error=output) if done.returncode else ""


@pytest.mark.anyio
async def test_an_error_that_was_fixed_once_brings_its_fix(machine):
    shop = machine.repository("shop", "https://github.com/acme/shop")
    (shop / "app.py").write_text(APP)
    (shop / "shop_settings.example").write_text("DEBUG = True\n")
    machine.run("install", "claude-code", "--hooks", "--transcripts", cwd=shop)
    entry = json.loads((machine.home / ".claude.json").read_text())["mcpServers"]["cairn"]
    server = StdioServerParameters(command=entry["command"], args=entry["args"], env=machine.env, cwd=shop)

    async with Client(server) as agent:
        lessons = {"request": {"kind": "lessons"}}
        assert (await call(agent, "cairn_request", **lessons))["lessons"] == []
        first = Installed(machine, shop)
        assert first.id in first.fire("SessionStart", source="startup")
        first.prompt("The app does not start. Get it running, and commit.")
        assert first.bash("python3 -B app.py") == ""
        first.bash("cp shop_settings.example shop_settings.py")
        first.bash("python3 -B app.py")
        first.bash("git add app.py && git -c user.name=A -c user.email=a@example.com commit -m 'Add the app'")
        first.write("assistant", "The settings file was missing, so I copied it from the example. It starts now.")
        assert "a commit" in first.fire("Stop", stop_hook_active=False)
        await call(
            agent, "cairn_remember", text="Releases are cut on Thursdays by the release train.", session=first.id
        )
        assert first.fire("Stop", stop_hook_active=True) == ""
        # Nobody stored the fix: it is mined from the transcript.
        with anyio.fail_after(60):
            while not (await call(agent, "cairn_request", **lessons))["lessons"]:
                await anyio.sleep(0.1)

    (shop / "shop_settings.py").unlink()
    second = Installed(machine, shop)
    second.fire("SessionStart", source="startup")
    assert second.prompt("Make the checkout button a little more orange") == ""
    fix = second.bash("python3 -B app.py")
    assert fix.startswith("<cairn-memory>") and "cp shop_settings.example shop_settings.py" in fix
    assert "ModuleNotFoundError" not in fix, "a command's output is not the team's text"
    assert "Thursdays" in second.prompt("On which day are releases cut?")
