"""Trading a token for a session cookie."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response
from fastapi.responses import RedirectResponse

from onefold_gateway.access import Gatekeeper, User
from onefold_gateway.front_door import SIGN_IN
from onefold_gateway.workspace import Reader

router = APIRouter(include_in_schema=False)
session_router = APIRouter(tags=["session"])


@router.get(SIGN_IN)
async def follow_link(request: Request, token: str = "") -> Response:
    gatekeeper: Gatekeeper = request.app.state.gatekeeper
    if not gatekeeper.accepts_links:  # a platform's token must never be put in a URL
        raise gatekeeper.not_signed_in()
    return await post_token(request, token)


@router.post(SIGN_IN)
async def post_token(request: Request, token: Annotated[str, Form()] = "") -> Response:
    session = await request.app.state.gatekeeper.open_session(token)
    response = RedirectResponse("/", status_code=303)
    _set_cookie(request, response, session.cookie, session.seconds)
    return response


@session_router.get("/session")
async def current_user(workspace: Reader) -> User:
    return workspace.user


@session_router.delete("/session", status_code=204)
async def sign_out(request: Request, response: Response) -> None:
    _set_cookie(request, response, "", 0)


def _set_cookie(request: Request, response: Response, value: str, seconds: int) -> None:
    response.set_cookie(
        request.app.state.gatekeeper.cookie_name,
        value,
        max_age=seconds,
        secure=not request.app.state.client.settings.embedded,
        httponly=True,
        samesite="lax",
    )
