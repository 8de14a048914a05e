"""The gate's real handler and jobs, run in line: no bus, and the test decides what happens when."""

from hashlib import sha256

from onefold_common.contracts.configuration import Configuration
from onefold_common.contracts.connections import Datasource
from onefold_common.contracts.envelope import Event, new_id, now
from onefold_common.contracts.exports import Definition, RunExport, SaveExport
from onefold_common.contracts.filters import Filter
from onefold_common.contracts.profiles import Identifier
from onefold_common.contracts.registry import SchemaChanged
from onefold_common.contracts.resolution import FirstReconciliationFinished, ProfilesUpdated
from onefold_common.contracts.runs import Counts, RunReport
from onefold_common.exports.inbox import save_filter
from onefold_common.messaging.effects import CancelJobs, CancelTimer, Job, SetTimer
from onefold_common.profiles.inbox import submit_verdict
from onefold_common.warehouse.sql import query
from onefold_export_gate.handlers import handle
from onefold_export_gate.messages import ExportRunEnded, Relay, Tidy, WriteExport
from onefold_export_gate.outputs import work
from onefold_export_gate.state import State
from onefold_identity_resolution.engine.run import reconcile

EDITOR = {"actor": "editor@acme.example", "role": "editor"}
STAFF = {"actor": "staff@acme.example", "role": "staff"}
SOURCE = Datasource(id="first", generation=1, connection_id="local", dataset="shop")
REPORT = RunReport(
    number=1, kind="first", started_at=now(), seconds=1, changed=True, history_loaded=False,
    counts=Counts(), tables=(),
)  # fmt: skip


def digest(text):
    return sha256(text.encode()).hexdigest()


def configure(tables, region="IT", **more):
    """`tables` maps names to (type, time column, {field: data type or "@identifier type"})."""
    return Configuration.model_validate({
        "default_phone_region": region,
        "identifier_types": [
            {"name": "code", "role": "person"},
            {"name": "email", "role": "email", "format": "email"},
            {"name": "phone", "role": "person", "format": "phone"},
            {"name": "cookie", "role": "device"},
        ],
        "tables": [
            {"name": name, "type": kind, "time_column": time, "fields": [
                {"name": field, "data_type": "string", "identifier_type": held[1:]}
                if held.startswith("@") else {"name": field, "data_type": held}
                for field, held in fields.items()
            ]}
            for name, (kind, time, fields) in tables.items()
        ],
        **more,
    })  # fmt: skip


def select(columns, *rows):
    """GoogleSQL for literal rows. `columns` is like "code STRING, age INT64"."""
    typed = [column.split(" ", 1) for column in columns.split(", ")]

    def one(row):
        cells = zip(row, typed, strict=True)
        return ", ".join(
            f"CAST({'NULL' if value is None else repr(value)} AS {kind}) AS {name}"
            for value, (name, kind) in cells
        )

    return " UNION ALL ".join(f"SELECT {one(row)}" for row in rows)


def where(field, operator, *values):
    return {"conditions": [{"field": field, "operator": operator, "values": values}]}


class Gate:
    def __init__(self, configuration, engine=None):
        self.engine = engine
        self.state = State()
        self.events, self.timers, self.jobs = [], {}, []
        self.configuration, self._version, self.source = configuration, 0, SOURCE
        if configuration:
            self.register(configuration)

    def receive(self, message):
        message = message.model_copy(update={"customer": "acme"})
        outcome = handle(self.state, message)
        self.state = State.model_validate_json(outcome.state.model_dump_json())
        for effect in outcome.effects:
            match effect:
                case SetTimer():
                    self.timers[effect.name] = effect
                case CancelTimer():
                    self.timers.pop(effect.name, None)
                case CancelJobs():
                    self.jobs = [job for job in self.jobs if job.lane != effect.lane]
                case Job():
                    self.jobs.append(effect)
                case Event():
                    self.events.append(effect.caused_by(message))

    def register(self, configuration):
        self.configuration, self._version = configuration, self._version + 1
        self.receive(schema_changed(self.source, configuration, self._version))

    def open(self, report=REPORT):
        self.receive(FirstReconciliationFinished(datasource=self.source.id, report=report))

    def announced(self, kind):
        return [event for event in self.events if isinstance(event, kind)]

    def save(self, kind="audience", destination="google_ads", filter=None, **settings):
        export_id, revision = settings.pop("id", new_id()), settings.pop("revision", 0)
        if isinstance(filter, dict):
            with self.engine.open() as warehouse:
                filter = save_filter(warehouse, Filter.model_validate(filter), self.source.id)
        settings = {"name": "Buyers", "filter": filter, **settings}
        definition = Definition(kind=kind, destination=destination, **settings)
        self.receive(
            SaveExport(export_id=export_id, revision=revision, definition=definition, **EDITOR)
        )
        return export_id

    def reconcile(self, **options):
        with self.engine.open() as warehouse:
            report = reconcile(warehouse, self.configuration, datasource=self.source.id, **options)
        if self.state.is_open:
            self.receive(ProfilesUpdated(datasource=self.source.id, report=report))
        else:
            self.open(report)
        self.work()

    def verdict(self, verdict, type_name, value):
        with self.engine.open() as warehouse:
            submit_verdict(warehouse, verdict, Identifier(type=type_name, value=value))
        self.reconcile()

    def work(self):
        while self.jobs:
            if not isinstance(job := self.jobs.pop(0), Relay):
                self.receive(self.do(job))

    def do(self, job: WriteExport | Tidy):
        with self.engine.open() as warehouse:
            if isinstance(job, Tidy):
                return work.tidy(warehouse, job)
            output = work.write_export(warehouse, job)
        return ExportRunEnded(storage=job.written.storage, run=job.written.started, output=output)

    def run(self, export_id):
        self.receive(RunExport(export_id=export_id, **EDITOR))
        self.work()
        return self.state.exports[export_id].runs[0].output

    def read(self, output):
        """As a plain client reads the table: in a stable order, with its own headers."""
        with self.engine.open() as warehouse:
            table = warehouse.external(output.table)
            assert tuple(column.name for column in warehouse.columns(table)) == output.columns
            rows = warehouse.rows(query("SELECT * FROM @table", table=table))
        return [dict(zip(output.columns, row, strict=True)) for row in sorted(rows, key=repr)]

    def export(self, *what, **settings):
        return self.read(self.run(self.save(*what, **settings)))


def schema_changed(source, configuration, version=1):
    return SchemaChanged(
        source=source,
        datasource=source.id,
        configuration=configuration,
        version=version,
        author="editor",
        changes=("activated",),
    )
