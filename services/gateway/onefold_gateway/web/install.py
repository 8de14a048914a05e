"""Adds the pages to the gateway."""

from os import PathLike, stat_result

from fastapi import FastAPI
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from onefold_gateway.web.rendering import STATIC_FOLDER, STATIC_PATH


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


def install(app: FastAPI) -> None:
    app.mount(STATIC_PATH, _LastingFiles(directory=STATIC_FOLDER), name="static")
