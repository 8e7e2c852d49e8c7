"""A client that knows where it is."""

import os
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from cairn.checkout.project import find_project, origins_of, root_of
from cairn.client.client import Client
from cairn.client.target import find_target, variable
from cairn.contract.citing import citing_steps
from cairn.contract.errors import CairnError, Rejected, invalid
from cairn.contract.scope import with_context

__all__ = ["CheckoutClient", "connect", "root_of"]


class CheckoutClient(Client):
    """It captures the evidence that a write cites, and checks what a read returns against the working tree."""

    def __init__(self, folder: Path, *, project: str | None = None, **options: Any) -> None:
        self._folder = folder.resolve()
        self.root = root_of(self._folder)
        super().__init__(find_target(folder), project=project or self.own_project, **options)

    @cached_property
    def own_project(self) -> str | None:
        """The checkout's, whichever its requests name."""
        return variable("CAIRN_PROJECT") or find_project(self._folder)

    @cached_property
    def origins(self) -> list[str | None]:
        return origins_of(self.root, self.own_project)

    def unchecked(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """The server's answer as it is."""
        return super().request(request)

    def request(self, request: Mapping[str, Any]) -> dict[str, Any]:
        if request.get("kind") == "why":
            return self._why(request)
        if any(citing_steps(request)):
            return self._capturing(request)
        return self._reading(request)

    def _reading(self, request: Mapping[str, Any]) -> dict[str, Any]:
        response = self.unchecked(request)
        return self._checked(request, response) if response.get("toCheck") else response

    def _why(self, request: Mapping[str, Any]) -> dict[str, Any]:
        from cairn.checkout.blame import blame

        try:
            found = blame(self.root, request) if self._is_here(request) else None
        except CairnError as error:
            return (error if isinstance(error, Rejected) else invalid("path", str(error))).response()
        return self._reading(with_context(request, {"blame": found} if found else {}))

    def _is_here(self, *steps: Mapping[str, Any]) -> bool:
        named = next(filter(None, (step.get("project") for step in steps)), self.project)
        return named in (self.own_project, "*")

    def _capturing(self, request: Mapping[str, Any]) -> dict[str, Any]:
        from cairn.checkout.checking import capture

        steps = list(citing_steps(request))
        here = [cited for step, cited in steps if self._is_here(step, request)]
        captured, notices = capture(self.root, here)
        if len(here) < len(steps):
            notices.append("Evidence for another project was not captured: this is not its checkout.")
        context = {"captured": captured, "checkout": self.origins[0]} if captured else {}
        return _noting(self.unchecked(with_context(request, context)), notices)

    def _checked(self, request: Mapping[str, Any], response: dict[str, Any]) -> dict[str, Any]:
        from cairn.checkout.verifying import verified

        if request.get("validAt") or request.get("knownAt"):
            return _noting(
                response, ["Evidence was not checked: the working tree is today's, and this is another time."]
            )
        if (request.get("context") or {}).get("verdicts") is not None:
            return response
        return _noting(*verified(self.unchecked, request, response, self.root, self.origins))


def _noting(response: dict[str, Any], notices: list[str]) -> dict[str, Any]:
    if notices and response["kind"] != "rejected":
        response["notices"] = response.get("notices", []) + notices
    return response


def connect(folder: str | os.PathLike[str] = ".", *, project: str | None = None, **options: Any) -> CheckoutClient:
    """The client that the command line would use in this folder: its store or server, its project and its files.

    Other options are those of `Client`.
    """
    return CheckoutClient(Path(folder), project=project, **options)
