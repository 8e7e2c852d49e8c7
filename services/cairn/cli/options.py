"""Options that several commands share, and the way they all reach a server."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

import typer

from cairn.checkout.connection import CheckoutClient, connect
from cairn.cli.output import say_json
from cairn.contract.caller import WORKSPACE_HEADER, WORKSPACE_NAME, WORKSPACE_RULE
from cairn.contract.errors import Rejected

R = TypeVar("R", bound=Mapping[str, Any])

Json = Annotated[bool, typer.Option("--json", help="Print the contract's response.")]
Project = Annotated[str | None, typer.Option(help="Another project than this repository's; * for all.")]
Session = Annotated[str | None, typer.Option(help="The session that `undo` finds this under.")]
Key = Annotated[str | None, typer.Option(help="Idempotency key: the same command again has no second effect.")]
Reason = Annotated[str, typer.Option(help="Why, for whoever reads the history.")]
OptionalReason = Annotated[str | None, typer.Option(help="Why, for whoever reads the history.")]
ValidAt = Annotated[str | None, typer.Option(help="What was true on this date or time.")]
KnownAt = Annotated[str | None, typer.Option(help="What the store had been told by then.")]
Limit = Annotated[int | None, typer.Option(help="At most this many.")]
Encoding = Annotated[str | None, typer.Option(help="Such as cp1251, if it is guessed wrongly.")]
InWorkspace = Annotated[str | None, typer.Option(help="Another workspace than your own, if you run the server.")]
Cursor = Annotated[str | None, typer.Option(help="Go on from an earlier page.")]


@contextmanager
def client_for(
    as_json: bool, project: str | None = None, session: str | None = None, workspace: str | None = None
) -> Iterator[CheckoutClient]:
    if workspace is not None and not WORKSPACE_NAME.fullmatch(workspace):
        raise typer.BadParameter(f"{WORKSPACE_RULE}.", param_hint="--workspace")
    headers = {WORKSPACE_HEADER: workspace} if workspace else None
    try:
        with connect(project=project, session=session, agent="cli", headers=headers) as client:
            yield client
    except Rejected as rejection:
        if not as_json:
            raise
        say_json(rejection.response())
        raise typer.Exit(1) from None


def show(response: R, as_json: bool, render: Callable[[R], None]) -> None:
    if as_json:
        say_json(response)
    else:
        render(response)
