"""A browser signs in with a token or a one-time code, and from then on sends a cookie that no script can read."""

import orjson
from fastapi import Request, Response

from cairn.contract.caller import Answer
from cairn.contract.errors import invalid
from cairn.service.administration import Administration
from cairn.service.guard import cookie_name, cookie_of
from cairn.service.keyring import Credential
from cairn.service.replies import read_json, reply
from cairn.store.control import digest_of


def _with_cookie(answer: Answer, request: Request, secret: str, seconds: int) -> Response:
    # A forged header can only make the sender's own cookie stricter.
    is_https = any(request.headers.get(name, "").startswith("https") for name in ("origin", "x-forwarded-proto"))
    response, name = reply(answer), cookie_name(dict(request.scope["headers"]))
    response.set_cookie(name, secret, max_age=seconds, secure=is_https, httponly=True, samesite="strict")
    return response


async def _end(administration: Administration, request: Request) -> Answer:
    if cookie := cookie_of(dict(request.scope["headers"])):
        return await administration.change({"kind": "sign-out", "digest": digest_of(cookie).hex()})
    return Answer(b'{"kind":"signed-out"}')


async def sign_in(administration: Administration, request: Request) -> Response:
    body = await read_json(request.receive)
    field, secret = next(iter(body.items())) if isinstance(body, dict) and len(body) == 1 else (None, None)
    if field not in ("token", "code") or not isinstance(secret, str):
        raise invalid("body", 'must be {"token": "..."} or {"code": "..."}')
    credential = Credential.of(secret.strip())
    if field == "token":
        administration.usage.spend(str(administration.keyring.holder(credential).token))
    answer = await administration.change({"kind": "sign-in", "with": field, "digest": credential.digest.hex()})
    if answer.status != 200:
        return reply(answer)
    made = orjson.loads(answer.body)
    identity = administration.identity(administration.keyring.holder(Credential.of(made["secret"], is_cookie=True)))
    await _end(administration, request)  # the one that this cookie replaces
    return _with_cookie(Answer(orjson.dumps(identity)), request, made["secret"], made["seconds"])


async def sign_out(administration: Administration, request: Request) -> Response:
    answer = await _end(administration, request)
    return _with_cookie(answer, request, "", 0) if answer.status == 200 else reply(answer)
