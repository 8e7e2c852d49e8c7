import json
import subprocess

from playwright.sync_api import expect

from tests.browser.site import HOSTILE, STORAGE, TOKEN
from tests.support.machine import post

EXAMPLES = """async () => {
  const { kindsOf, exampleText, prepared } = await import(document.querySelector("link[href$='console/view.css']")
    .href.replace("view.css", "requests.js"));
  const kinds = kindsOf(await (await fetch("/openapi.json")).json());
  return [...kinds.values()].map((k) => [k.name, k.example && prepared(exampleText(k), kinds, k.name).body]);
}"""


def test_every_kind_has_an_example_that_is_valid(site):
    page = site.open(view="console", validAt="2026-01-01T00:00:00Z")
    expect(page.get_by_label("Request", exact=True)).to_be_visible()
    examples = dict(page.evaluate(EXAMPLES))
    assert [name for name, body in examples.items() if not body] == []
    assert {"project": site.project, "validAt": "2026-01-01T00:00:00Z"}.items() <= json.loads(
        examples["recall"]
    ).items()
    answers = {name: post(site.url, json.loads(body)) for name, body in examples.items()}
    # It names a token that was never made.
    assert answers.pop("revoke-token").json()["error"]["message"].startswith("tokenId: is not the id of a token")
    assert {name: answer.json() for name, answer in answers.items() if answer.status_code != 200} == {}


def test_a_draft_is_kept_sent_replayed_and_survives_a_shell(site):
    text = f'it\'s $HOME `pwd` \\n "é" ! {HOSTILE}'
    page = site.open(view="console", kind="remember")
    editor = page.get_by_label("Request", exact=True)
    editor.fill(json.dumps({"kind": "remember", "project": site.project, "note": {"text": text}}, ensure_ascii=False))
    page.reload()
    command = page.locator(".console-curl pre").text_content()
    note = json.loads(subprocess.run(["sh", "-c", command], capture_output=True, check=True).stdout)["note"]
    assert site.send({"kind": "read", "id": note["id"]})["note"]["text"] == text

    page.get_by_role("button", name="Back to the example").click()
    page.reload()
    editor.press("Control+Enter")
    status = page.locator(".console-status")
    expect(status).to_contain_text("200 remembered")
    page.get_by_role("button", name="Replay").click()
    expect(status).to_contain_text("Idempotent-Replayed")
    editor.press("Control+Enter")
    expect(status).to_contain_text("200 remembered")
    expect(status).not_to_contain_text("Idempotent-Replayed")

    editor.fill(json.dumps({"kind": "remember", "note": {"text": TOKEN}}))
    editor.press("Control+Enter")
    expect(status).to_contain_text("422 secret-detected")
    editor.press("Space")
    assert TOKEN in editor.input_value()
    assert TOKEN not in page.evaluate(STORAGE)
