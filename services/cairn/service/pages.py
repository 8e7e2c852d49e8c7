"""The files of the desk and the canvas, under a policy that lets no stored text become markup or script."""

import hashlib
from pathlib import Path

from fastapi import APIRouter, Request, Response
from starlette.exceptions import HTTPException

_PACKAGE = Path(__file__).parents[1]
# A wheel has the folder inside the package; a checkout has it at the top.
_FOLDER = _PACKAGE / "web" if (_PACKAGE / "web").is_dir() else _PACKAGE.parents[1] / "web"
_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": POLICY,
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    # Asked for again each time, so that an upgrade never mixes old and new modules.
    "Cache-Control": "no-cache",
}


def _file(name: str, request: Request) -> Response:
    try:
        path = (_FOLDER / name).resolve()
        if not path.is_relative_to(_FOLDER.resolve()) or path.suffix not in _TYPES:
            raise HTTPException(404)
        content = path.read_bytes()
    except (OSError, ValueError):
        raise HTTPException(404) from None
    headers = _HEADERS | {"ETag": f'"{hashlib.sha256(content).hexdigest()[:20]}"'}
    if request.headers.get("if-none-match") == headers["ETag"]:
        return Response(status_code=304, headers=headers)
    return Response(content, headers=headers, media_type=_TYPES[path.suffix])


def add_page(router: APIRouter, address: str, page: str) -> None:
    """The page, and every file below it, so that a role's page needs no other role to load."""

    @router.api_route(address, methods=["GET", "HEAD"])
    async def front(request: Request) -> Response:
        return _file(page, request)

    @router.api_route(f"{address.rstrip('/')}/web/{{name:path}}", methods=["GET", "HEAD"])
    async def part(request: Request) -> Response:
        return _file(request.path_params["name"], request)
