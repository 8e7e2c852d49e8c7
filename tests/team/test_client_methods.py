"""The typed methods for surveys and teams send what the contract accepts."""

from cairn.client.client import Client
from cairn.contract.parse import parse_request


class Parsing(Client):
    def request(self, request):
        return parse_request(request)


def test_each_method_sends_its_kind(tmp_path):
    client, when = Parsing(tmp_path), "2026-01-01"
    sent = [
        client.whoami(),
        client.tokens(workspace="a"),
        client.create_token("ana", "read", workspace="a", service=True, label="ci", expires_at=when),
        client.revoke_token("t-1"),
        client.create_sign_in("ana", "admin", workspace="a"),
        client.workspaces(),
        client.create_workspace("a"),
        client.delete_workspace("a"),
        client.offboard("ana", workspace="a", dry_run=True, limit=1),
        client.accesses(filter={"actor": "ana"}, limit=1, cursor="c"),
        client.purge(["f-0001"], actor="ana", of_project="p", dry_run=True),
        client.push([], offer=["ab" * 16], dry_run=True),
        client.projects(),
        client.list_beliefs(filter={}, descending=True, offset=1, counts=True, valid_at=when, known_at=when),
        client.lineage("f-0001", limit=1),
        client.inbox(ids=["f-0001"], cursor="c"),
        client.sessions("s-1", agent="cli"),
        client.overview(days=1, valid_at=when, known_at=when),
        client.pods("ana"),
    ]
    assert " ".join(request["kind"] for request in sent) == (
        "whoami tokens create-token revoke-token create-sign-in workspaces create-workspace delete-workspace offboard "
        "accesses purge push projects beliefs lineage inbox sessions overview pods"
    )
