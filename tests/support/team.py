"""A `cairn dev` that requires tokens, and its operator, who needs none on the store's private socket."""

import httpx2

from tests.support.machine import post


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


class Team:
    def __init__(self, machine, **env):
        self.machine = machine
        self.process = machine.dev(CAIRN_TOKENS="required", **env)
        self.url = self.process.url

    def operate(self, request):
        """As the server's operator. It must not be rejected."""
        transport = httpx2.HTTPTransport(uds=str(self.machine.paths.http_socket))
        with httpx2.Client(transport=transport, timeout=60, trust_env=False) as client:
            response = client.post("http://localhost/api/cairn", json=request).json()
        assert response["kind"] != "rejected", response
        return response

    def workspace(self, name):
        self.operate({"kind": "create-workspace", "workspace": name})
        return name

    def mint(self, owner="ana", rights="write", workspace="default", **fields):
        """The whole answer: `secret`, and `token` with its `id`."""
        return self.operate(
            {"kind": "create-token", "owner": owner, "rights": rights, "workspace": workspace, **fields}
        )

    def token(self, *arguments, **fields):
        """A new token's secret."""
        return self.mint(*arguments, **fields)["secret"]

    def post(self, secret, request):
        return post(self.url, request, headers=bearer(secret))

    def ask(self, secret, request):
        return self.post(secret, request).json()
