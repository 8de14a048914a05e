"""Measure a dataset: each table on its own, then the tables against each other."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count
from typing import NamedTuple

from sqlglot import exp

from onefold_analyzer.facts import Facts, FieldFacts, TableFacts
from onefold_analyzer.measuring import kinds
from onefold_analyzer.measuring.budget import COMPARISON_BYTES, GIB, TABLE_BYTES, Budget
from onefold_analyzer.measuring.cells import SAMPLE_ROWS, batches
from onefold_analyzer.measuring.digest import digest, is_readable, row_counter
from onefold_analyzer.measuring.domains import count_domains
from onefold_analyzer.measuring.inner_keys import inner_fields
from onefold_analyzer.measuring.overlaps import compare
from onefold_analyzer.measuring.pairings import cross_check
from onefold_analyzer.measuring.region import phone_region
from onefold_analyzer.progress import Reporter
from onefold_analyzer.reasoning import candidates
from onefold_common.contracts.checks import in_short
from onefold_common.errors import BadInput, OverBudget, UnreadableTable
from onefold_common.warehouse.fields import fields
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, union_all

_EXAMINED_IN_ALL = 1_000_000  # distinct values, shared out among the fields
_EXAMINED_PER_FIELD = (128, 1024)
_SAMPLED_IN_ALL = 200_000_000  # cells, shared out among the fields
_SAMPLED_PER_TABLE = (20_000, SAMPLE_ROWS)
_STEPS_OF_PROGRESS, _MOST_TOGETHER = 25, 4  # where tables are many, a statement samples several
_TOO_COSTLY = (
    f"Sampling it could read more than {TABLE_BYTES // GIB} GiB, "
    "so the draft goes by its names and types."
)


class _Digest(NamedTuple):
    table: TableFacts
    query: exp.Query
    bytes_left: int


class Survey:
    def __init__(self, warehouse: Warehouse, names: Sequence[str], reporter: Reporter) -> None:
        """Describes the tables, which is free. `measure` reads their rows."""
        self._warehouse, self._reporter = warehouse, reporter
        self._numbers: Iterator[int] = count(1)
        warehouse.source.describe_ahead(names)
        self.facts = Facts([self._describe(name) for name in names])
        self._buckets = self._share(_EXAMINED_IN_ALL, *_EXAMINED_PER_FIELD)
        self._rows = self._share(_SAMPLED_IN_ALL, *_SAMPLED_PER_TABLE)

    def measure(self) -> None:
        examined = [
            values
            for batch in batches(list(enumerate(self.facts.tables)))
            if (values := self._examine(batch))
        ]
        if all(table.unreadable for table in self.facts.tables):
            raise BadInput(in_short([table.skipped or "" for table in self.facts.tables]))
        self._reporter.begin("Comparing the tables")
        if examined:
            self._compare(union_all([query("SELECT * FROM @t", t=table) for table in examined]))

    def _share(self, total: int, least: int, most: int) -> int:
        return min(max(total // max(len(self.facts.fields), 1), least), most)

    def _describe(self, name: str) -> TableFacts:
        try:
            table = TableFacts(name, self._warehouse.source.describe(name))
        except UnreadableTable as error:
            return TableFacts(name, skipped=str(error), unreadable=True)
        assert table.source
        table.fields = [
            FieldFacts(next(self._numbers), table, path) for path in fields(table.source.columns)
        ]
        return table

    def _examine(self, batch: Sequence[tuple[int, TableFacts]]) -> exp.Table | None:
        together = min(len(self.facts.tables) // _STEPS_OF_PROGRESS + 1, _MOST_TOGETHER)
        digests = []
        for some in batches(batch, together):
            digests += self._store([plan for at, table in some if (plan := self._plan(table, at))])
        if not digests:
            return None
        budget = Budget(self._warehouse, TABLE_BYTES)  # it reads only what was just stored
        values = budget.store("examined", kinds.classified(digests))
        self._warehouse.discard(*digests)
        about: dict[int, FieldFacts | TableFacts] = {row_counter(at): t for at, t in batch}
        about |= {field.number: field for _, table in batch for field in table.fields}
        kinds.record(budget.rows(kinds.summary(values)), about)
        for _, table in batch:
            if table.blind and not table.skipped:
                table.skipped = "It is empty, so the draft goes by its names and types."
                self._reporter.table(table.title, "skipped", table.skipped)
        return values

    def _plan(self, table: TableFacts, index: int) -> _Digest | None:
        if not table.source:
            self._reporter.table(table.title, "skipped", table.skipped or "")
            return None
        self._reporter.table(table.title, "running")
        budget = Budget(self._warehouse, TABLE_BYTES)
        try:
            sample = self._warehouse.source.sample(table.source, self._rows)
            inner = inner_fields(table, sample, budget)
        except (OverBudget, BadInput) as error:
            self._skip(table, error)
            return None
        table.fields += [FieldFacts(next(self._numbers), table, path) for path in inner]
        readable = list(filter(is_readable, table.fields))
        return _Digest(table, digest(sample, readable, index, self._buckets), budget.left)

    def _store(self, digests: Sequence[_Digest]) -> list[exp.Table]:
        """One statement, which an engine can spread over its cores. If it fails, one each."""
        if not digests:
            return []
        budget = Budget(self._warehouse, min(each.bytes_left for each in digests))
        try:
            stored = budget.store("digest", union_all([each.query for each in digests]))
        except (OverBudget, BadInput) as error:  # a view, for one, can fail only once it runs
            if digests[1:]:
                return [stored for each in digests for stored in self._store([each])]
            self._skip(digests[0].table, error)
            return []
        for each in digests:
            self._reporter.table(each.table.title, "done")
        return [stored]

    def _skip(self, table: TableFacts, error: OverBudget | BadInput) -> None:
        table.unreadable = not isinstance(error, OverBudget)
        table.skipped = str(error) if table.unreadable else _TOO_COSTLY
        self._reporter.table(table.title, "skipped", table.skipped)

    def _compare(self, values: exp.Query) -> None:
        facts, budget = self.facts, Budget(self._warehouse, COMPARISON_BYTES)
        measured = [field for field in facts.fields if field.examined]
        probing = list(filter(candidates.is_comparable, measured))
        phones = [
            field for field in probing if field.kind != "digest" and candidates.is_phone(field)
        ]
        countries = [field for field in measured if "country" in field.name.concepts("attribute")]
        try:
            if phones:
                facts.region = phone_region(values, phones, countries, budget)
            if probing:
                compare(facts, values, probing, budget)
        except OverBudget:
            facts.uncompared |= set(facts.tables)
        with suppress(OverBudget, BadInput):  # a second opinion, which the draft can lack
            count_domains(facts, values, budget)
            cross_check(facts, budget)
