"""One shape for every failure, with no echo of what was sent."""

from collections.abc import Iterator, Mapping
from functools import cache
from http import HTTPStatus
from typing import Any, Literal

import structlog
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from redis import RedisError
from starlette.exceptions import HTTPException

from onefold_common.contracts.base import Contract
from onefold_common.contracts.checks import in_short
from onefold_common.errors import OnefoldError, Outage
from onefold_common.messaging.effects import Refused

Code = Literal[
    "pending", "malformed", "not_signed_in", "forbidden", "not_found", "wrong_method", "conflict",
    "too_large", "wrong_host", "invalid", "too_many", "internal", "failed", "unavailable",
]  # fmt: skip
STATUS: dict[Code, int] = {
    "pending": 202,
    "malformed": 400,
    "not_signed_in": 401,
    "forbidden": 403,
    "not_found": 404,
    "wrong_method": 405,
    "conflict": 409,
    "too_large": 413,
    "wrong_host": 421,
    "invalid": 422,
    "too_many": 429,
    "internal": 500,
    "failed": 503,
    "unavailable": 503,
}
_HEADERS: dict[Code, dict[str, str]] = {
    "not_signed_in": {"WWW-Authenticate": "Bearer"},
    "too_many": {"Retry-After": "1"},
    "unavailable": {"Retry-After": "5"},
}

log = structlog.get_logger()


class Problem(Contract):
    code: Code
    cause: str
    remedy: str = ""


class HttpProblem(OnefoldError):
    def __init__(self, code: Code, cause: str, remedy: str = "") -> None:
        super().__init__(cause, remedy)
        self.code = code


_ROUTING = {
    404: Problem(code="not_found", cause="There is nothing at this address."),
    405: Problem(code="wrong_method", cause="This address does not take that method."),
}
_UNREADABLE = Problem(code="malformed", cause="The request cannot be read.")

DOCUMENTED: dict[int | str, dict[str, Any]] = {
    status: {"model": Problem, "description": HTTPStatus(status).phrase}
    for status in STATUS.values()
    if status not in (405, 421, 500)
}


def explain(error: Exception) -> tuple[Problem, Mapping[str, str]]:
    """The problem to show for any exception, and the headers that go with it."""
    if isinstance(error, HTTPException):
        return _ROUTING.get(error.status_code, _UNREADABLE), error.headers or {}
    problem = _problem(error)
    return problem, _HEADERS.get(problem.code, {})


def _problem(error: Exception) -> Problem:
    match error:
        case HttpProblem() | Refused():
            return Problem(code=error.code, cause=error.cause, remedy=error.remedy)
        case Outage():
            return Problem(code="unavailable", cause=error.cause, remedy=error.remedy)
        case OnefoldError():
            return Problem(code="invalid", cause=error.cause, remedy=error.remedy)
        case RedisError():
            cause = "onefold cannot reach its store just now."
            return Problem(code="unavailable", cause=cause, remedy="Try again shortly.")
        case RequestValidationError():
            return Problem(code="invalid", cause=in_short([_fault(e) for e in error.errors()]))
    log.error("request failed", exc_info=error)
    remedy = "Try again. If it goes on, tell your operator."
    return Problem(code="internal", cause="Something went wrong in onefold.", remedy=remedy)


def _fault(fault: Mapping[str, Any]) -> str:
    """Pydantic quotes the sender's keys in locations, and their tags in one kind of message."""
    where, *path = fault["loc"]
    if where == "body":
        path = [step for step in path if isinstance(step, int) or step in _field_names()]
    message = fault["msg"]
    if fault["type"] == "union_tag_invalid":
        message = (
            f"{fault['ctx']['discriminator']} should be one of {fault['ctx']['expected_tags']}"
        )
    return f"{'.'.join(map(str, path)) or where}: {message}."


@cache
def _field_names() -> frozenset[str]:
    def names(model: type[BaseModel]) -> Iterator[str]:
        yield from model.model_fields
        for child in model.__subclasses__():
            yield from names(child)

    return frozenset(names(Contract))
