"""Tokens, sign-ins, workspaces and offboarding.

An administrator of `default` runs the server and may name any workspace. Any other has only their own.
"""

from typing import Annotated, Literal, NotRequired, get_args, get_type_hints

from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from cairn.contract.caller import RESERVED_ACTORS, WORKSPACE_NAME, WORKSPACE_RULE, Rights
from cairn.contract.envelope import Sent
from cairn.contract.fields import Count, Name, Time


def _workspace(name: str) -> str:
    if not WORKSPACE_NAME.fullmatch(name):
        raise ValueError(WORKSPACE_RULE)
    return name


def _owner(name: str) -> str:
    if name != name.strip():
        raise ValueError("must not begin or end with a space")
    if name.casefold() in RESERVED_ACTORS:
        raise ValueError(f"must not be one of Cairn's own names: {', '.join(RESERVED_ACTORS)}")
    return name


WorkspaceName = Annotated[
    str, AfterValidator(_workspace), Field(json_schema_extra={"pattern": f"^{WORKSPACE_NAME.pattern}$"})
]
Owner = Annotated[Name, AfterValidator(_owner)]


class _Change(Sent):
    # With a key, a retry gets the first answer, less its secret.
    idempotencyKey: NotRequired[Name]


class WhoAmI(Sent):
    """Whom the server takes the caller for."""

    kind: Literal["whoami"]


class Tokens(Sent):
    """The tokens of every workspace that the caller administers, newest first."""

    kind: Literal["tokens"]
    workspace: NotRequired[WorkspaceName]


class CreateToken(_Change):
    """A token for a person or a service. Its secret is in this answer and nowhere else."""

    kind: Literal["create-token"]
    owner: Owner
    rights: Rights
    workspace: NotRequired[WorkspaceName]
    service: NotRequired[bool]
    label: NotRequired[Name]
    expiresAt: NotRequired[Time]


class RevokeToken(_Change):
    """End a token, and the sign-ins that were made with it."""

    kind: Literal["revoke-token"]
    tokenId: Name


class CreateSignIn(_Change):
    """A code that signs one browser in, once."""

    kind: Literal["create-sign-in"]
    owner: Owner
    rights: Rights
    workspace: NotRequired[WorkspaceName]


class Workspaces(Sent):
    """The workspaces that the caller administers."""

    kind: Literal["workspaces"]


class CreateWorkspace(_Change):
    """An empty workspace."""

    kind: Literal["create-workspace"]
    workspace: WorkspaceName


class DeleteWorkspace(_Change):
    """Delete a workspace's files and revoke its tokens. There is no undo."""

    kind: Literal["delete-workspace"]
    workspace: WorkspaceName


class Offboard(_Change):
    """Revoke a person's tokens and sign-ins, and list what rests on their word alone."""

    kind: Literal["offboard"]
    owner: Owner
    workspace: NotRequired[WorkspaceName]
    dryRun: NotRequired[bool]
    limit: NotRequired[Count]


class Identity(TypedDict):
    kind: Literal["identity"]
    actor: str
    workspace: str
    rights: Rights
    tokensRequired: bool
    version: str
    service: bool
    tokenId: NotRequired[str]


class Token(TypedDict):
    id: str
    owner: str
    service: bool
    rights: Rights
    workspace: str
    state: Literal["active", "expired", "revoked"]
    label: NotRequired[str]
    createdAt: str
    createdBy: str
    expiresAt: NotRequired[str]
    revokedAt: NotRequired[str]
    lastUsedAt: NotRequired[str]


class TokenList(TypedDict):
    kind: Literal["tokens"]
    tokens: list[Token]


class TokenCreated(TypedDict):
    kind: Literal["token-created"]
    token: Token
    secret: NotRequired[str]  # absent from the answer to a retry


class TokenRevoked(TypedDict):
    kind: Literal["token-revoked"]
    token: Token


class SignInCreated(TypedDict):
    kind: Literal["sign-in-created"]
    code: NotRequired[str]  # absent from the answer to a retry; the link is /#sign-in=CODE
    expiresAt: str


class Workspace(TypedDict):
    name: str
    bytes: int
    tokens: int  # active ones
    events: NotRequired[int]
    problem: NotRequired[str]  # in place of `events`, when it cannot be read


class WorkspaceList(TypedDict):
    kind: Literal["workspaces"]
    workspaces: list[Workspace]


class WorkspaceCreated(TypedDict):
    kind: Literal["workspace-created"]
    workspace: str


class WorkspaceDeleted(TypedDict):
    kind: Literal["workspace-deleted"]
    workspace: str
    tokensRevoked: int


class Resting(TypedDict):
    """A live fact or note that rests on one person's word."""

    id: str
    workspace: str
    project: NotRequired[str]
    reason: Literal["stored", "told", "inferred", "note"]
    summary: str


class Offboarded(TypedDict):
    kind: Literal["offboarded"]
    owner: str
    dryRun: bool
    tokens: list[Token]  # those that were active
    signIns: int  # browsers signed in, and links not yet used
    resting: list[Resting]
    total: int  # of `resting`, before `limit`
    notices: list[str]


Change = CreateToken | RevokeToken | CreateSignIn | CreateWorkspace | DeleteWorkspace | Offboard
AccessRequest = WhoAmI | Tokens | Workspaces | Change
_OfTokens = TokenList | TokenCreated | TokenRevoked | SignInCreated
AccessResponse = Identity | _OfTokens | WorkspaceList | WorkspaceCreated | WorkspaceDeleted | Offboarded
KINDS: frozenset[str] = frozenset(get_args(get_type_hints(shape)["kind"])[0] for shape in get_args(AccessRequest))
