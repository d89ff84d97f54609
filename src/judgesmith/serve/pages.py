"""The pages for people: trying a rubric, and the API's reference. Neither loads anything from elsewhere."""

from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

from fastapi import FastAPI, Response

from judgesmith.reports.page import render

_PACKAGE = "judgesmith.serve"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; connect-src 'self'; img-src data:; "
    "style-src 'unsafe-inline'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


def add_pages(app: FastAPI, spec: dict[str, Any], needs_key: bool) -> None:
    for path, text, kind in (
        ("/", render(_PACKAGE, "try.html.j2", needs_key=needs_key), "text/html"),
        ("/try.js", files(_PACKAGE).joinpath("try.js").read_text("utf-8"), "text/javascript"),
        ("/docs", render(_PACKAGE, "docs.html.j2", spec=spec), "text/html"),
    ):
        app.add_api_route(path, _constant(text, kind), include_in_schema=False)


def _constant(text: str, kind: str) -> Callable[[], Awaitable[Response]]:
    async def page() -> Response:
        return Response(text, headers=_HEADERS, media_type=kind)

    return page
