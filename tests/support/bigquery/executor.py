"""A query job: its statements, their limits and their bill."""

import re
import sys
import uuid
from dataclasses import dataclass, field

from sqlglot import exp

from onefold_common.warehouse.bigquery.nodes import render
from tests.support.bigquery.analyser import Invalid
from tests.support.bigquery.emulator import EmulatorError
from tests.support.bigquery.failures import Failure
from tests.support.bigquery.statements import Statement, path_of, split
from tests.support.bigquery.stored import quoted, tick

MINIMUM = 10 * 2**20
_TRANSACTION = {"BEGIN TRANSACTION": "BEGIN", "COMMIT TRANSACTION": "COMMIT"}


@dataclass
class Bill:
    text: str
    read: dict = field(default_factory=dict)  # bytes, by table path
    rewritten: int = 0  # DML also pays for the partitions that it changes

    @property
    def processed(self):
        return sum(self.read.values()) + self.rewritten

    @property
    def billed(self):
        return max(self.processed, MINIMUM * len(self.read))


class Executor:
    def __init__(self, catalog):
        self.catalog = catalog
        self.bills = []  # one for each statement run
        self.invalid = []  # (statement, ZetaSQL's verdict)
        self.partitions_per_job = 4000

    def check(self, text, temporary=None, is_view=False):
        try:
            statement = Statement(self.catalog, text, temporary)
            return statement, statement.fields(is_view or isinstance(statement.tree, exp.Create))
        except Invalid as error:
            self.invalid.append((text, str(error)))
            raise Failure("invalidQuery", str(error)) from None

    def dry_run(self, text):
        statement, fields = self.check(text)
        self._check_access(statement)
        reads = statement.reads()
        external = any(table.external for table in reads)
        query = {
            "schema": {"fields": fields},
            "referencedTables": [table.resource["tableReference"] for table in reads],
            "totalBytesProcessedAccuracy": "LOWER_BOUND" if external else "PRECISE",
        }
        if any(table.row_secured for table in reads):
            return {"query": query, "rowLevelSecurityStatistics": {"rowLevelSecurityApplied": True}}
        return {"query": query | {"totalBytesProcessed": str(_bill(text, reads).processed)}}

    def run(self, script, project, limit):
        """The last statement's result, if it is a query, and each statement's bill."""
        temporary, result, first, in_transaction = {}, None, len(self.bills), False
        try:
            for text in split(script):
                if text in _TRANSACTION:
                    self.catalog.emulator.storage(_TRANSACTION[text])
                    self.bills.append(Bill(text))
                    in_transaction = text.startswith("BEGIN")
                else:
                    result = self._run_one(text, project, limit, temporary, in_transaction)
        except BaseException:
            if in_transaction:
                self.catalog.emulator.storage("ROLLBACK")
                for table in self.catalog.tables.values():
                    table.remeasure()
            raise
        return result, self.bills[first:]

    def _run_one(self, text, project, limit, temporary, in_transaction):
        statement, fields = self.check(text, temporary)
        self._check_access(statement)
        tree, bill = statement.tree, _bill(text, statement.reads())
        if limit is not None and bill.billed > limit:
            raise Failure(
                "bytesBilledLimitExceeded", f"Query exceeded limit for bytes billed: {limit}."
            )
        path = statement.target and path_of(statement.target)
        if in_transaction and isinstance(tree, exp.Create | exp.Drop) and len(path) > 1:
            raise Failure("invalidQuery", "DDL statements are not supported in a transaction.")
        result = None
        if isinstance(tree, exp.Query):
            result = self.catalog.unlisted((project, "_anonymous", uuid.uuid4().hex), fields)
            self._fill(result, statement.for_emulator())
            self.catalog.tables[result.path] = result
        elif isinstance(tree, exp.Create):
            self._create(statement, path, fields, temporary)
        elif isinstance(tree, exp.Drop):
            del temporary[path]
        else:
            bill.rewritten = self._change(statement, statement.relations[path].tables[0])
        self.bills.append(bill)
        return result

    def _create(self, statement, path, fields, temporary):
        if path in self.catalog.tables and statement.tree.args.get("exists"):
            return
        table = self.catalog.unlisted(("", "", *path)[-3:], fields)
        for option in statement.tree.find_all(exp.Property):
            if option.name == "labels":
                pairs = option.args["value"].expressions
                table.resource["labels"] = {
                    p.expressions[0].name: p.expressions[1].name for p in pairs
                }
            elif option.name == "expiration_timestamp":
                hours = int(option.args["value"].expression.name)
                table.resource["expirationTime"] = str(tick() + hours * 3_600_000)
        self._fill(table, statement.for_emulator().expression)
        if path in self.catalog.tables:
            raise Failure("duplicate", "Already Exists: Table")
        (temporary if len(path) == 1 else self.catalog.tables)[path] = table

    def _fill(self, table, query):
        self._execute(f"INSERT INTO emulator.held.{table.name} {render(query)}")
        self._settle_arrays(table)

    def _change(self, statement, table):
        self.catalog.require("tables.updateData", *table.path)
        inserts, emulator = isinstance(statement.tree, exp.Insert), self.catalog.emulator
        before = dict(table.partitions())
        rows = sum(each.rows for each in before.values())
        self._execute(render(self._reading_a_snapshot(statement.for_emulator(), table)))
        self._settle_arrays(table)
        table.changed()
        after = table.partitions()
        touched = [
            key
            for key in before | after
            if key not in after or after[key].modified == table.modified
        ]
        if inserts and (len(touched) > self.partitions_per_job or len(after) > 10_000):
            newest = f"SELECT rowid FROM {table.storage} ORDER BY rowid OFFSET {rows}"
            emulator.storage(f"DELETE FROM {table.storage} WHERE rowid IN ({newest})")
            table.changed()
            raise Failure(
                "resourcesExceeded", "Too many partitions produced by query, allowed 4000"
            )
        return (
            0
            if inserts
            else sum(sum(before[key].sizes.values()) for key in touched if key in before)
        )

    def _reading_a_snapshot(self, tree, table):
        """Now and then, the source of the emulator's MERGE sees that MERGE's own deletions."""
        read = tree.args["using"].find_all(exp.Table) if isinstance(tree, exp.Merge) else ()
        if own := [node for node in read if node.name == table.name]:
            snapshot = self.catalog.unlisted(table.path, table.fields)
            self.catalog.emulator.storage(f"INSERT INTO {snapshot.storage} FROM {table.storage}")
            for node in own:
                node.set("this", exp.to_identifier(snapshot.name))
        return tree

    def _settle_arrays(self, table):
        """BigQuery stores a null array as an empty one, and refuses a null inside one."""
        for name in (quoted(f["name"]) for f in table.fields if f.get("mode") == "REPEATED"):
            holes = self.catalog.emulator.storage(
                f"UPDATE {table.storage} SET {name} = [] WHERE {name} IS NULL; "
                f"SELECT 1 FROM {table.storage} WHERE len({name}) > list_count({name}) LIMIT 1"
            )
            if holes:
                raise Failure("invalidQuery", "Array cannot have a null element")

    def _execute(self, text):
        try:
            self.catalog.emulator.run(text)
        except EmulatorError as error:
            print(f"bqemulator: {error}\n  in {text[:3000]}", file=sys.stderr)  # shown on failure
            raised = re.search(r"Invalid Input Error: (.*)", str(error))
            raise Failure("invalidQuery", raised[1] if raised else str(error)) from None

    def _check_access(self, statement):
        if isinstance(statement.tree, exp.Create) and len(path := path_of(statement.target)) > 1:
            self.catalog.dataset(*path[:2])
            self.catalog.require("tables.create", *path[:2])


def _bill(text, reads):
    read = {
        table.path: sum(
            table.partitions()[key].sizes.get(name, 0) for key in keys for name in names
        )
        for table, (names, keys) in reads.items()
        if not table.external
    }
    return Bill(text, read)
