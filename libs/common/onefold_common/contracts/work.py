"""Work that one service asks of another, as the asker sees it."""

from datetime import datetime, timedelta

from onefold_common.contracts.base import Contract

# Silence for this long counts as a failure, so that nothing spins for ever.
PATIENCE = timedelta(minutes=30)


class Failure(Contract):
    cause: str
    remedy: str = ""


class Work(Contract):
    """Replies name `request_id`, so that those to an earlier attempt can be dropped."""

    request_id: str
    failure: Failure | None = None
    finished: bool = False

    @property
    def running(self) -> bool:
        return not self.finished and self.failure is None
