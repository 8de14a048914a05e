"""A refusal or failure, as a page."""

from starlette.responses import Response

from onefold_gateway.web.rendering import render

_TITLES = {
    401: "Please sign in",
    403: "You cannot do that",
    404: "Page not found",
    429: "Too many requests",
    503: "Back in a moment",
}


def error_page(status: int, cause: str, remedy: str = "") -> Response:
    title = _TITLES.get(status, "That did not work")
    return render("error.html", status, title=title, status=status, cause=cause, remedy=remedy)
