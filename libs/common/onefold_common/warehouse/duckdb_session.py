"""One DuckDB connection. In a transaction it works in a thread, while the caller prepares more."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress

import duckdb

from onefold_common.errors import Cancelled
from onefold_common.warehouse.duckdb_errors import explained
from onefold_common.warehouse.protocol import Row


class Session:
    def __init__(self, connection: duckdb.DuckDBPyConnection) -> None:
        self.connection = connection
        self._cancelled = threading.Event()
        self._worker: ThreadPoolExecutor | None = None
        self._parser = connection
        self._last: Future[None] | None = None  # one worker, so it ends after all the others
        self._failure: BaseException | None = None

    @property
    def in_transaction(self) -> bool:
        return self._worker is not None

    def run(self, statement: str | duckdb.Statement) -> list[Row]:
        """For queued work, or once `settle` has returned."""
        with self.explaining():
            return self.connection.execute(statement).fetchall()

    def parsed(self, text: str) -> duckdb.Statement:
        """Parsing is a third of a small statement's time, and need not wait for the queue."""
        with self.explaining():
            (statement,) = self._parser.extract_statements(text)
        return statement

    def queue(self, work: Callable[[], object]) -> None:
        """Outside a transaction it is done at once. In one, a failure skips all that follows."""

        def unless_failed() -> None:
            if self._failure is None:
                try:
                    with self.explaining():
                        work()
                except BaseException as error:
                    self._failure = error

        if self._worker:
            self.check()
            self._last = self._worker.submit(unless_failed)
        else:
            with self.explaining():
                work()

    def settle(self) -> None:
        """Wait for the queued work, and raise its failure."""
        if self._last:
            wait([self._last])
        if self._failure:
            raise self._failure

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self.run("BEGIN")
        self._worker, self._parser = ThreadPoolExecutor(1, "duckdb"), self.connection.cursor()
        try:
            yield
            self.settle()
            self.run("COMMIT")
        except BaseException:
            self._worker.shutdown(cancel_futures=True)
            with suppress(duckdb.Error):  # a failed COMMIT has already rolled back
                self.connection.execute("ROLLBACK")
            raise
        finally:
            self._worker.shutdown(wait=False)
            self._parser.close()
            self._worker = self._last = self._failure = None
            self._parser = self.connection

    def cancel(self) -> None:
        self._cancelled.set()
        with suppress(duckdb.Error):  # already closed
            self.connection.interrupt()

    def check(self) -> None:
        if self._cancelled.is_set():
            raise Cancelled("The work was cancelled.")

    @contextmanager
    def explaining(self) -> Iterator[None]:
        self.check()
        try:
            yield
        except duckdb.Error as error:
            raise explained(error) from None
