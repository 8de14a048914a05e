"""onefold's own tables and views. These are requests to the API: free, and no job's delay."""

from contextlib import suppress

from google.cloud import bigquery
from sqlglot import exp

from onefold_common.warehouse.bigquery.errors import Duplicate, Missing, Stale
from onefold_common.warehouse.bigquery.jobs import Jobs
from onefold_common.warehouse.bigquery.nodes import reference_of, render
from onefold_common.warehouse.bigquery.ownership import LABELS, is_ours, require_ours
from onefold_common.warehouse.bigquery.schema import Schema, extended, spelled


class Tables:
    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._client = jobs.client

    def find(self, table: exp.Table) -> bigquery.Table | None:
        with suppress(Missing):
            return self._jobs.call(self._client.get_table, reference_of(table))
        return None

    def owned(self, table: exp.Table) -> bigquery.Table:
        found = self._jobs.call(self._client.get_table, reference_of(table))
        require_ours(str(found.reference), found.labels)
        return found

    def create(self, wanted: bigquery.Table, table: exp.Table) -> bigquery.Table:
        """`wanted`, or what another run made under that name a moment ago."""
        wanted.labels = dict(LABELS)
        with suppress(Duplicate):
            return self._jobs.call(self._client.create_table, wanted)
        return self.owned(table)

    def extend(self, table: exp.Table, found: bigquery.Table, schema: Schema) -> bigquery.Table:
        """Adds the columns and nested fields that the table lacks."""
        while True:
            wider = extended(found.schema, schema)
            if list(map(spelled, wider)) == list(map(spelled, found.schema)):
                return found
            found.schema = wider
            with suppress(Stale):
                return self._jobs.call(self._client.update_table, found, ["schema"])
            found = self.owned(table)

    def define_view(self, view: exp.Table, query: exp.Query, found: bigquery.Table | None) -> None:
        """Updated in place, so that access granted on the view stays."""
        wanted = bigquery.Table(reference_of(view))
        wanted.view_query = render(query)
        if found is not None and found.table_type != "VIEW":
            self.drop(view)
            found = None
        if found is not None or self.create(wanted, view).view_query != wanted.view_query:
            self._jobs.call(self._client.update_table, wanted, ["view_query"])

    def drop(self, table: exp.Table) -> None:
        found = self.find(table)
        if found is not None and is_ours(str(found.reference), found.labels):
            self._jobs.call(self._client.delete_table, found.reference, not_found_ok=True)
