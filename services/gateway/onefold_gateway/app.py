"""The HTTP API and the web app, put together."""

import warnings
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, Response
from fastapi.security import HTTPBearer
from pydantic.warnings import UnsupportedFieldAttributeWarning
from starlette.exceptions import HTTPException

from onefold_common.messaging.client import Client
from onefold_gateway import sign_in
from onefold_gateway.access import Gatekeeper
from onefold_gateway.api import (
    column_access,
    configuration,
    connections,
    exports,
    filters,
    onboarding,
    profiles,
    registry,
    runs,
)
from onefold_gateway.front_door import FrontDoor
from onefold_gateway.overviews import Overviews
from onefold_gateway.problems import DOCUMENTED, STATUS, explain
from onefold_gateway.request_log import RequestLog
from onefold_gateway.turns import Turns
from onefold_gateway.web.errors import error_page
from onefold_gateway.web.install import install

API_ROUTERS = (
    sign_in.session_router,
    connections.router,
    onboarding.router,
    registry.router,
    configuration.router,
    runs.router,
    profiles.router,
    exports.router,
    filters.router,
    column_access.router,
)
_ANSWERED_IN_JSON = ("/api/", "/openapi.json", "/asyncapi.json", "/healthz")

system = APIRouter(tags=["system"])


@system.get("/healthz")
async def health() -> dict[str, str]:
    """Answers anyone, as long as the gateway runs."""
    return {"status": "ok"}


@system.get("/asyncapi.json", include_in_schema=False)
def messages() -> dict[str, Any]:
    from onefold_common.messaging.asyncapi import document  # slow to load, and seldom asked for

    return document()


def create_app(client: Client) -> FastAPI:
    gatekeeper = Gatekeeper(client.settings)
    # FastAPI silences this warning about its own fields, but not for models built on first use.
    warnings.filterwarnings("ignore", category=UnsupportedFieldAttributeWarning)
    app = FastAPI(
        title="onefold",
        summary="One profile per real person, inside your own warehouse.",
        version=version("onefold"),
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={HTTPException: _handle, RequestValidationError: _handle},
    )
    app.state.client, app.state.gatekeeper, app.state.turns = client, gatekeeper, Turns()
    app.state.overviews = Overviews()
    app.add_middleware(FrontDoor, client.settings, gatekeeper, _respond)
    app.add_middleware(RequestLog)
    app.include_router(system)
    app.include_router(sign_in.router)
    described = Depends(HTTPBearer(auto_error=False))  # for the document: the front door checks
    for router in API_ROUTERS:
        app.include_router(router, prefix="/api", responses=DOCUMENTED, dependencies=[described])
    install(app)
    return app


def _respond(request: Request, error: Exception) -> Response:
    problem, headers = explain(error)
    status = STATUS[problem.code]
    if request.scope["path"].startswith(_ANSWERED_IN_JSON):
        return JSONResponse(problem.model_dump(), status, headers)
    page = error_page(status, problem.cause, problem.remedy)
    page.headers.update(headers)
    return page


async def _handle(request: Request, error: Exception) -> Response:
    return _respond(request, error)
