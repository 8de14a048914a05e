"""The bytes that the analysis may read."""

from sqlglot import exp

from onefold_common.errors import OverBudget
from onefold_common.warehouse.protocol import Row, Warehouse

GIB = 2**30
TABLE_BYTES = 20 * GIB
COMPARISON_BYTES = 5 * GIB


class Budget:
    """Runs queries, each estimated first, until their bytes together would pass a limit."""

    def __init__(self, warehouse: Warehouse, limit: int) -> None:
        self.warehouse = warehouse
        self.left = limit

    def rows(self, query: exp.Query) -> list[Row]:
        before = self._start()
        try:
            return self.warehouse.rows(query, max_bytes=self.left)
        finally:
            self.left -= self.warehouse.bytes_billed - before

    def store(self, name: str, query: exp.Query) -> exp.Table:
        before = self._start()
        try:
            return self.warehouse.store(name, query, max_bytes=self.left)
        finally:
            self.left -= self.warehouse.bytes_billed - before

    def _start(self) -> int:
        if self.left <= 0:
            raise OverBudget("The analysis has used up its budget.")
        return self.warehouse.bytes_billed
