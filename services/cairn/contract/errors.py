"""One error family.

CairnError
  Rejected      the contract's answer to a request that was not carried out
  StoreError    a store cannot be opened or used
    StoreHeld   another process is its writer
  Unreachable   no server answered
"""

from typing import Any

# code: (remedy kind, HTTP status)
CODES: dict[str, tuple[str, int]] = {
    "invalid-request": ("fix-request", 400),
    "conflict": ("use-supersede", 200),
    "idempotency-conflict": ("use-new-key", 200),
    "unknown-fact": ("recall-first", 200),
    "unknown-note": ("recall-first", 200),
    "unknown-entity": ("recall-first", 200),
    "unknown-proposal": ("recall-first", 200),
    "already-retracted": ("choose-live-head", 200),
    "not-live": ("choose-live-head", 200),
    "purged": ("recall-first", 200),
    "resync": ("start-over", 200),
    "secret-detected": ("store-a-reference", 422),
    "too-large": ("split-request", 413),
    "unauthorized": ("use-token", 401),
    "forbidden": ("use-token", 403),
    "rate-limited": ("retry-same-key", 429),
    "unavailable": ("retry-same-key", 503),
}

RETRY_AFTER_SECONDS = 1
# The codes of a request that may work if it is sent again unchanged.
PASSING = ("unavailable", "rate-limited")


class CairnError(Exception):
    """Something the user can act on. The message names the cause."""


class StoreError(CairnError):
    pass


class StoreHeld(StoreError):
    pass


class Unreachable(CairnError):
    pass


class Rejected(CairnError):
    """A request that wrote nothing. Keyword arguments join the remedy."""

    def __init__(self, code: str, message: str, /, **remedy: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        # A newer server may send codes that this version has never seen.
        kind, self.status = CODES.get(code, ("fix-request", 400))
        self.remedy: dict[str, Any] = {"kind": kind, **remedy}
        self.index: int | None = None

    @classmethod
    def from_response(cls, response: dict[str, Any]) -> "Rejected":
        error = response["error"]
        rejection = cls(error["code"], error["message"], **error["remedy"])
        rejection.index = error.get("index")
        return rejection

    def response(self) -> dict[str, Any]:
        place = {} if self.index is None else {"index": self.index}
        error = {"code": self.code, "message": self.message, "remedy": self.remedy, **place}
        return {"kind": "rejected", "error": error, **place}


def accepted(response: dict[str, Any]) -> dict[str, Any]:
    """The response, unless it is a rejection, which is raised."""
    if response["kind"] == "rejected":
        raise Rejected.from_response(response)
    return response


def invalid(field: str, cause: str, **remedy: Any) -> Rejected:
    return Rejected("invalid-request", f"{field}: {cause}", field=field, **remedy)


def too_large(field: str, cause: str) -> Rejected:
    return Rejected("too-large", f"{field}: {cause}", field=field)


def conflict(message: str, current: object) -> Rejected:
    return Rejected("conflict", f"{message} Send it under a new idempotencyKey.", current=current, newKeyNeeded=True)


def key_reused(key: str | None) -> Rejected:
    message = f"idempotencyKey: {key!r} was already used for a different request. Use a new key."
    return Rejected("idempotency-conflict", message)


def no_workspace(field: str, name: str) -> Rejected:
    return invalid(field, f"there is no workspace {name}; `cairn workspace list` shows them")


def unavailable(cause: str) -> Rejected:
    cause = cause.rstrip(".")
    message = f"{cause}. Retry with the same idempotencyKey; until then a write's outcome is unknown."
    return Rejected("unavailable", message, retryAfterSeconds=RETRY_AFTER_SECONDS, cause=cause)


def without_advice(error: Exception) -> str:
    """Why it failed, for a caller that retries by itself."""
    return str(error.remedy.get("cause", error) if isinstance(error, Rejected) else error)


def bug() -> Rejected:
    """For an exception that has been logged."""
    return unavailable("The server met a bug in Cairn; its log has the details")
