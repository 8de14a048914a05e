"""Work that one service asks of another, as the asker sees it."""

from datetime import timedelta
from typing import Protocol, Self

from onefold_common.contracts.base import Contract

# Silence for this long counts as a failure, so that nothing spins for ever.
PATIENCE = timedelta(minutes=30)


class _Explained(Protocol):
    """An error, or an event that reports one."""

    @property
    def cause(self) -> str: ...

    @property
    def remedy(self) -> str: ...


class Failure(Contract):
    cause: str
    remedy: str = ""

    @classmethod
    def of(cls, explained: _Explained) -> Self:
        return cls(cause=explained.cause, remedy=explained.remedy)


SILENCE = Failure(
    cause="Nothing was heard of this work for 30 minutes.",
    remedy="Retry. If it happens again, ask your operator whether every service is running.",
)


class Work(Contract):
    """Replies name `request_id`, so that those to an earlier attempt can be dropped."""

    request_id: str
    failure: Failure | None = None
    finished: bool = False

    @property
    def running(self) -> bool:
        return not self.finished and self.failure is None

    def awaits(self, request_id: str) -> bool:
        """Also after a failure: work that was given up for silent may still come through."""
        return request_id == self.request_id and not self.finished

    def done(self, **results: object) -> Self:
        return self.model_copy(update={"finished": True, "failure": None, **results})

    def failed(self, failure: Failure) -> Self:
        return self.but(failure=failure)

    def gone_quiet(self) -> Self:
        """A failure that was reported says more than the silence after it."""
        return self.failed(self.failure or SILENCE)
