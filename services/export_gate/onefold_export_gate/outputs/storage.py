"""An export's relations: a table of rows, views that show them, and a signal's memory.

The table outlasts changes to the export, so a column is named after what it holds, and each view
picks its own columns and gives them the destination's headers.
"""

from collections.abc import Sequence
from hashlib import sha256

from sqlglot import exp

from onefold_common.contracts.exports import Definition, Output
from onefold_common.exports.destinations import headers, recipe
from onefold_common.warehouse.literals import no_rows
from onefold_common.warehouse.protocol import Change, Layout, Warehouse
from onefold_common.warehouse.sql import column, named, query, sql
from onefold_export_gate.state import Written

_SENT = {"run": "INT64", "event_key": "STRING", "content": "STRING"}
_COUNTS = """
    SELECT COUNTIF(reachable AND dated), COUNTIF(counted), COUNTIF(counted AND NOT reachable),
           COUNTIF(reachable AND NOT dated), SUM(unusable),
           SUM(IF(counted AND reachable AND dated, withheld, 0))
    FROM @rows"""
_COUNTED = ("rows", "matched", "unreachable", "undated", "unusable_values", "withheld_values")


class Storage:
    def __init__(self, warehouse: Warehouse, written: Written) -> None:
        self._warehouse = warehouse
        self._written = written
        self.table = warehouse.internal(f"{written.storage}_rows")
        self._sent = warehouse.internal(f"{written.storage}_sent")
        # Rows of later runs are those of an attempt that failed, and that nobody was told of.
        self._last_good = max(written.runs, default=0)

    def sent_events(self) -> exp.Query:
        if not self._last_good:
            return no_rows(_SENT)
        text = "SELECT event_key, content FROM @sent WHERE run <= @last"
        return query(text, sent=self._sent, last=self._last_good)

    def keep(self, rows: exp.Table, definition: Definition) -> Output:
        """Publish what `RunRows` computed as the run `written.started`. It bears repeating."""
        warehouse, written, run = self._warehouse, self._written, self._written.started
        names = self._column_names(rows, definition)
        sendable = "SELECT @run AS run, @columns FROM @rows WHERE reachable AND dated"
        columns = [named(column(f"c{number}"), name) for number, name in enumerate(names)]
        added = query(sendable, run=run, columns=[column("bpp_user_id"), *columns], rows=rows)
        changes = [Change(self.table, exp.true(), added)]
        if written.batched:
            failed = sql("run > @last", last=self._last_good)
            old = sql("run < @oldest", oldest=min(written.runs_with(run)))
            keys = query(sendable, run=run, columns=[sql("event_key"), sql("content")], rows=rows)
            changes = [
                Change(self.table, exp.or_(failed, old), added),
                Change(self._sent, failed, keys),
            ]
        layout = Layout(
            cluster_by=("run",), varied=(*filter(is_hash, names), *_SENT.keys() - {"run"})
        )
        warehouse.append_all([(c.table, c.add.limit(0), layout) for c in changes if c.add])
        warehouse.publish(changes)

        view = self._view(run)
        shown = query(
            "SELECT @columns FROM @table WHERE @this_run",
            columns=[named(column(n), h) for n, h in zip(names, headers(definition), strict=True)],
            table=self.table,
            this_run=sql("run = @run", run=run) if written.batched else exp.true(),
        )
        warehouse.define_views([(view, shown)])
        if written.batched:
            expired = set(written.runs) - set(written.runs_with(run))
            warehouse.drop(*map(self._view, (*expired, *range(self._last_good + 1, run))))
        (counts,) = warehouse.rows(query(_COUNTS, rows=rows))
        return Output(
            table=view.name,
            columns=headers(definition),
            preamble=recipe(definition).preamble,
            **{name: count or 0 for name, count in zip(_COUNTED, counts, strict=True)},
        )

    def drop(self) -> None:
        runs = (*self._written.runs, *range(self._last_good + 1, self._written.started + 1))
        self._warehouse.drop(*{self._view(run) for run in runs})
        self._warehouse.drop(self.table, self._sent)

    def _view(self, run: int) -> exp.Table:
        stem = self._written.storage
        return self._warehouse.external(f"{stem}_{run}" if self._written.batched else stem)

    def _column_names(self, rows: exp.Table, definition: Definition) -> Sequence[str]:
        types = {each.name: each.native_type for each in self._warehouse.columns(rows) or ()}
        used = recipe(definition)
        hashed = {"email": f"email_{used.email}", "phone": f"phone_{used.phone}"}
        contents = [*used.columns, *(f"field {name}" for name in definition.fields)]
        return [
            hashed.get(content) or f"v{_short(content, types[f'c{number}'])}"
            for number, content in enumerate(contents)
        ]


def is_hash(column_name: str) -> bool:
    """Such a column's name goes on with the rule by which it was made."""
    return column_name.startswith(("email_", "phone_"))


def _short(*texts: str) -> str:
    return sha256(repr(texts).encode()).hexdigest()[:12]
