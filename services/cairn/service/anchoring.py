"""Have an RFC 3161 authority stamp a workspace. Only a hash leaves the machine."""

import asyncio
from contextlib import closing
from urllib.parse import urlsplit

import httpx2
import orjson
from rfc3161_client import HashAlgorithm, TimestampRequestBuilder

from cairn.client.frames import Op
from cairn.contract.errors import CairnError, Rejected, Unreachable
from cairn.memory.audit.stamps import BadStamp, Certificates, checked_time
from cairn.memory.audit.statements import Statement
from cairn.service.link import Link
from cairn.store import lock
from cairn.store.access_chain import Stamp
from cairn.store.access_log import AccessLog
from cairn.store.paths import StorePaths

_TIMEOUT_SECONDS = 20
_REPLY_BYTES_MAX = 256 * 1024


class Authority:
    def __init__(self, url: str, trusted: Certificates) -> None:
        try:
            parts = urlsplit(url)
            is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            is_valid = False
        if not is_valid:
            raise CairnError("The authority's address must be an http:// or https:// URL.")
        self._url, self._trusted = url, trusted
        # The rest of the address may hold a password or a key.
        self.name = parts.netloc.rpartition("@")[2]

    def _post(self, query: bytes) -> bytes:
        headers, reply = {"Content-Type": "application/timestamp-query"}, b""
        try:
            with httpx2.stream("POST", self._url, content=query, headers=headers, timeout=_TIMEOUT_SECONDS) as response:
                if response.status_code != 200:
                    raise Unreachable(f"The authority {self.name} answered with status {response.status_code}.")
                for part in response.iter_bytes():
                    if len(reply := reply + part) > _REPLY_BYTES_MAX:
                        raise CairnError(f"The reply of {self.name} is too long to be a stamp.")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Unreachable(f"The authority {self.name} did not answer: {error}.") from None
        return reply

    def stamp(self, statement: Statement) -> Stamp:
        text = statement.text()
        query = TimestampRequestBuilder(text.encode(), HashAlgorithm.SHA256).build()
        reply = self._post(query.as_bytes())
        try:
            return Stamp(checked_time(text, reply, self._trusted, query.nonce), self.name, text, reply)
        except BadStamp as bad:
            raise CairnError(f"The reply of {self.name} {bad}. It was not kept.") from None


async def _hand_over(paths: StorePaths, workspace: str, stamp: Stamp) -> None:
    with closing(Link(paths.writer_socket, "writer")) as link:
        answer = await link.ask(Op.ACCESSED, {"workspace": workspace, "stamp": (*stamp[:3], stamp.reply.hex())})
    if answer.status != 200:
        raise Rejected.from_response(orjson.loads(answer.body))


def keep(paths: StorePaths, workspace: str, stamp: Stamp) -> None:
    """Through the writer, or in its place if there is none."""
    if lock.holder(paths):
        asyncio.run(_hand_over(paths, workspace, stamp))
        return
    with lock.writer_lock(paths, lock.Role.MAINTENANCE), closing(AccessLog(paths.access(workspace))) as log:
        log.keep(stamp)
