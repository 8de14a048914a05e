"""How much one request, one user and one customer may ask for. Counted in each replica."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable

from pydantic_core import from_json
from starlette.requests import Request

from onefold_common.contracts.edits import MAX_EDITS
from onefold_gateway.problems import HttpProblem

MAX_UPLOAD_BYTES = 32 * 2**20  # the configuration of 1,000 tables of 50 fields is about half
MAX_BODY_BYTES = 8 * 2**20
MAX_VIEWER_BYTES = 2**20
MAX_STRANGER_BYTES = 64 * 2**10
MAX_VALUES = 8 * MAX_EDITS
MAX_KEYS = 1_000
BYTES_PER_REQUEST = 64 * 2**10  # a larger body counts as several requests
BURST_SECONDS = 20
USERS_AT_FULL_RATE = 10  # a customer's rate, in users


async def read_body(request: Request, limit: int) -> bytes:
    too_large = HttpProblem("too_large", f"The request is over the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)


def check_json(request: Request, body: bytes) -> None:
    """Validation reports every fault it finds, at a cost: so the shape is bounded before it."""
    if not (body and "json" in request.headers.get("content-type", "").lower()):
        return
    try:  # stricter than the parser that FastAPI uses, which lets broken Unicode through
        values = [from_json(body, allow_inf_nan=False)]
    except ValueError as error:
        raise HttpProblem(
            "malformed",
            f"The body is not JSON that onefold reads: {error}.",
            "Send well-formed UTF-8, nested at most 200 deep.",
        ) from None
    for value in values:
        if isinstance(value, dict | list):
            too_wide = len(value) > (MAX_KEYS if isinstance(value, dict) else MAX_EDITS)
            if too_wide or len(values) + len(value) > MAX_VALUES:
                raise HttpProblem(
                    "too_large",
                    f"The body may hold {MAX_VALUES:,} values: {MAX_EDITS:,} in one list, and "
                    f"{MAX_KEYS:,} in one object.",
                    "Send it in parts.",
                )
            values.extend(value.values() if isinstance(value, dict) else value)


class RateLimit:
    """A token bucket for each key."""

    def __init__(self, per_second: float, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate = per_second
        self._clock = clock
        self._spent: OrderedDict[Hashable, tuple[float, float]] = OrderedDict()

    def take(self, key: Hashable, requests: int = 1) -> None:
        now = self._clock()
        spent, then = self._spent.get(key, (0.0, now))
        spent = max(0.0, spent - (now - then) * self._rate) + requests
        if spent > max(self._rate * BURST_SECONDS, requests):
            cause = f"There were more than {self._rate:g} requests a second."
            raise HttpProblem("too_many", cause, "Wait a moment and try again.")
        self._spent[key] = spent, now
        self._spent.move_to_end(key)
        while next(iter(self._spent.values()))[1] < now - BURST_SECONDS:
            self._spent.popitem(last=False)  # that bucket is full again
