"""Adds the pages to the gateway."""

from os import PathLike, stat_result

from fastapi import FastAPI, Request
from starlette.responses import RedirectResponse, Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from onefold_gateway.web import connect, datasource, exports, home, profiles, wizard
from onefold_gateway.web.rendering import STATIC_FOLDER, STATIC_PATH
from onefold_gateway.web.visit import Elsewhere

PAGES = (
    connect.router,
    wizard.router,
    home.router,
    profiles.router,
    datasource.router,
    exports.router,
)


class _LastingFiles(StaticFiles):
    def file_response(
        self,
        full_path: str | PathLike[str],
        stat_result: stat_result,
        scope: Scope,
        status_code: int = 200,
    ) -> Response:
        response = super().file_response(full_path, stat_result, scope, status_code)
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable"
        return response


async def _redirect(request: Request, elsewhere: Elsewhere) -> Response:
    return RedirectResponse(elsewhere.path, status_code=303)


def install(app: FastAPI) -> None:
    for router in PAGES:
        app.include_router(router, include_in_schema=False)
    app.exception_handler(Elsewhere)(_redirect)
    app.mount(STATIC_PATH, _LastingFiles(directory=STATIC_FOLDER), name="static")
