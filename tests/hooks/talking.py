"""A conversation as a client reports it to its hooks, and as it writes it down."""

import json
import uuid

ERROR = """Traceback (most recent call last):
  File "app.py", line 1
ModuleNotFoundError: No module named 'shop_settings'"""


class Conversation:
    def __init__(self, machine, folder, client="claude-code", **env):
        self.machine, self.folder, self.client, self.env = machine, folder, client, env
        self.id = str(uuid.uuid4())
        self.transcript = machine.root / f"{self.id}.jsonl"

    def event(self, **fields):
        if self.client == "cursor":
            known = {"conversation_id": self.id, "cursor_version": "2.4", "workspace_roots": [str(self.folder)]}
        else:
            known = {"session_id": self.id, "cwd": str(self.folder)}
        return known | {"transcript_path": str(self.transcript)} | fields

    def answer(self, event, *options, **fields):
        done = self.machine.run(
            "hook", event, "--client", self.client, *options, stdin=self.event(**fields), **self.env
        )
        self.complaint = done.err
        return json.loads(done.out) if done.out else None

    def hook(self, event, *options, **fields):
        """What reaches the model."""
        answer = self.answer(event, *options, **fields)
        assert not self.complaint
        return answer["hookSpecificOutput"]["additionalContext"] if answer else ""

    def write(self, role, content):
        record = {"type": role, "sessionId": self.id, "uuid": str(uuid.uuid4()), "cwd": str(self.folder)}
        record |= {"timestamp": "2026-01-05T10:00:00Z", "message": {"role": role, "content": content}}
        with self.transcript.open("a") as file:
            print(json.dumps(record), file=file)

    def use(self, tool, output="", fails=False, **given):
        call = f"toolu_{uuid.uuid4().hex}"
        self.write("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}])
        self.write("user", [{"type": "tool_result", "tool_use_id": call, "content": output, "is_error": fails}])
