"""What every request goes through: who may ask, how much may be sent, and how a failure shows."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from fastapi import FastAPI, Form, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from pitsight.errors import (
    ForbiddenError,
    InputError,
    NotFoundError,
    PitsightError,
    TokenError,
    UnavailableError,
)
from pitsight_console.dashboard import datasets, fleet, jobs, models, trying
from pitsight_console.dashboard.pages import DONE, render
from pitsight_console.dashboard.settings import DashboardSettings

MOST_FORM_BYTES, MOST_FILE_BYTES = 1 << 20, 256 << 20
HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}
STATUSES = {TokenError: 401, ForbiddenError: 401, NotFoundError: 404, UnavailableError: 503}


def build(settings: DashboardSettings) -> FastAPI:
    app = FastAPI(openapi_url=None)

    @app.middleware("http")
    async def guard(request: Request, serve: Callable[[Request], Awaitable[Response]]) -> Response:
        """Before any body is read."""
        try:
            _require_own_form(request)
            if request.url.path.startswith(("/static/", "/sign-")):
                response = await serve(request)
            else:
                with settings.server(_given(request.cookies.get(_cookie(request), ""))) as server:
                    request.state.operator = await run_in_threadpool(server.tokens.own_name)
                    request.state.server = server
                    response = await serve(request)
        except PitsightError as error:
            response = _failure(request, error)
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.post("/sign-in")
    def sign_in(request: Request, token: Annotated[str, Form()] = "") -> Response:
        with settings.server(_given(token)) as server:
            server.tokens.own_name()
        response = Response(status_code=DONE)
        response.set_cookie(
            _cookie(request), token.strip(), secure=bool(settings.tls_cert), httponly=True, samesite="strict"
        )
        return response

    @app.post("/sign-out")
    def sign_out(request: Request) -> Response:
        response = Response(status_code=DONE)
        response.delete_cookie(_cookie(request))
        return response

    @app.exception_handler(RequestValidationError)
    def wrong_field(request: Request, error: RequestValidationError) -> Response:
        first = error.errors()[0]
        return _failure(request, InputError(f"'{first['loc'][-1]}' is wrong: {first['msg'].lower()}."))

    @app.exception_handler(HTTPException)
    def no_route(request: Request, error: HTTPException) -> Response:
        is_missing = error.status_code in (404, 405)
        return _failure(
            request, NotFoundError("There is no such page.") if is_missing else InputError(error.detail)
        )

    for module in (fleet, jobs, datasets, models, trying):
        app.include_router(module.router)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return app


def _cookie(request: Request) -> str:
    """A browser sends a host's cookies to all its ports, and two systems must not sign each other out."""
    return f"pitsight-{request.url.port or 443}"


def _given(token: str) -> str:
    """On loopback the API needs no token, but any site's script could reach these pages there."""
    if not token.strip():
        raise TokenError("Give an operator's token.")
    return token


def _require_own_form(request: Request) -> None:
    if request.method in ("GET", "HEAD"):
        return
    if urlsplit(request.headers.get("origin", "")).netloc != request.headers.get("host"):
        raise InputError("This form was not sent from the dashboard; open it there.")
    most = MOST_FILE_BYTES if request.url.path == "/try" else MOST_FORM_BYTES
    if "transfer-encoding" in request.headers or int(request.headers.get("content-length", 0)) > most:
        raise InputError(f"At most {most >> 20} MiB can be sent here; use the command line for more.")


def _failure(request: Request, error: PitsightError) -> Response:
    status = next((status for kind, status in STATUSES.items() if isinstance(error, kind)), 400)
    if request.method != "GET":
        sentence = (
            "That is a vehicle's token; give an operator's."
            if request.url.path == "/sign-in" and isinstance(error, ForbiddenError)
            else str(error)
        )
        return PlainTextResponse(sentence, status)
    return render(
        request, "sign-in" if status == 401 else "failure", status, problem=str(error), status=status
    )
