"""Measure a dataset: each table on its own, then the tables against each other."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import count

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
_TOO_COSTLY = (
    f"Sampling it could read more than {TABLE_BYTES // GIB} GiB, "
    "so the draft goes by its names and types."
)


class Survey:
    def __init__(self, warehouse: Warehouse, names: Sequence[str], reporter: Reporter) -> None:
        """Describes the tables, which is free. `measure` reads their rows."""
        self._warehouse, self._reporter = warehouse, reporter
        self._numbers: Iterator[int] = count(1)
        warehouse.source.describe_ahead(names)
        self.facts = Facts([self._describe(name) for name in names])

    def measure(self) -> None:
        least, most = _EXAMINED_PER_FIELD
        buckets = min(max(_EXAMINED_IN_ALL // max(len(self.facts.fields), 1), least), most)
        examined = [
            values
            for batch in batches(list(enumerate(self.facts.tables)))
            if (values := self._examine(batch, buckets))
        ]
        if all(table.unreadable for table in self.facts.tables):
            raise BadInput(in_short([table.skipped or "" for table in self.facts.tables]))
        self._reporter.begin("Comparing the tables")
        if examined:
            self._compare(union_all([query("SELECT * FROM @t", t=table) for table in examined]))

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

    def _examine(self, batch: Sequence[tuple[int, TableFacts]], buckets: int) -> exp.Table | None:
        digests = [made for at, table in batch if (made := self._digest(table, at, buckets))]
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

    def _digest(self, table: TableFacts, index: int, buckets: int) -> exp.Table | None:
        made = None
        if table.source:
            self._reporter.table(table.title, "running")
            budget = Budget(self._warehouse, TABLE_BYTES)
            try:
                sample = self._warehouse.source.sample(table.source, SAMPLE_ROWS)
                inner = inner_fields(table, sample, budget)
                table.fields += [FieldFacts(next(self._numbers), table, path) for path in inner]
                readable = list(filter(is_readable, table.fields))
                made = budget.store("digest", digest(sample, readable, index, buckets))
            except OverBudget:
                table.skipped = _TOO_COSTLY
            except BadInput as error:  # a view, for one, can fail only once it runs
                table.skipped, table.unreadable = str(error), True
        self._reporter.table(
            table.title, "skipped" if table.skipped else "done", table.skipped or ""
        )
        return made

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
