"""The REST methods that onefold calls, behaving as BigQuery's documentation says."""

from tests.support.bigquery.catalog import Catalog
from tests.support.bigquery.executor import Executor
from tests.support.bigquery.failures import Failure, not_found

_LISTED = ("tableReference", "labels", "timePartitioning", "rangePartitioning")


class Api:
    """A method takes the request, then the names in its path."""

    def __init__(self, emulator):
        self.catalog = Catalog(emulator)
        self.executor = Executor(self.catalog)
        self.jobs = {}  # by id, in order of arrival
        self.job_failures = []  # each of these ends one job, before it does anything
        self.hold_jobs = False  # they stay RUNNING until cancelled or released
        self.page_size = 1000
        self._results = {}

    def list_datasets(self, request, project):
        found = [each for key, each in sorted(self.catalog.datasets.items()) if key[0] == project]
        return self._page(request, "datasets", found)

    def insert_dataset(self, request, project):
        self.catalog.require("datasets.create", project)
        key = project, request.body["datasetReference"]["datasetId"]
        if key in self.catalog.datasets:
            raise Failure("duplicate", "Already Exists: Dataset")
        self.catalog.datasets[key] = {"location": "US", **request.body}
        return self.catalog.datasets[key]

    def get_dataset(self, request, *path):
        self.catalog.require("datasets.get", *path)
        return self.catalog.dataset(*path)

    def patch_dataset(self, request, *path):
        self.catalog.dataset(*path).update(request.body)
        return self.catalog.dataset(*path)

    def delete_dataset(self, request, *path):
        for table in self.catalog.within(*path):
            self.catalog.remove(table.path)
        del self.catalog.datasets[path]
        return {}

    def list_tables(self, request, *path):
        self.catalog.require("tables.list", *path)
        tables = [table.resource for table in self.catalog.within(*path)]
        return self._page(
            request, "tables", [{k: t[k] for k in _LISTED if t.get(k)} for t in tables]
        )

    def insert_table(self, request, *path):
        self.catalog.dataset(*path)
        self.catalog.require("tables.create", *path)
        return self.catalog.add(self._with_view_schema(request.body)).described()

    def get_table(self, request, *path):
        self.catalog.require("tables.get", *path)
        return self.catalog.table(path).described()

    def list_rows(self, request, *path):
        table = self.catalog.table(path)
        wanted = request.parameters.get("selectedFields")
        places = [
            place
            for place, field in enumerate(table.fields)
            if not wanted or field["name"] in wanted.split(",")
        ]
        start, count = self._window(request)
        rows = table.emulator.rows(table.name, start, count)
        more = start + count < int(table.described()["numRows"])
        page = {"rows": [{"f": [row["f"][place] for place in places]} for row in rows]}
        return page | ({"pageToken": str(start + count)} if more else {})

    def patch_table(self, request, *path):
        self.catalog.require("tables.update", *path)
        table = self.catalog.table(path)
        if request.etag not in (None, str(table.modified)):
            raise Failure("conditionNotMet", "Precondition check failed.")
        table.resource.update(self._with_view_schema(request.body))
        if "schema" in request.body and not table.view:
            table.reshape()
        table.changed()
        return table.described()

    def delete_table(self, request, *path):
        self.catalog.require("tables.delete", *path)
        self.catalog.remove(path)
        return {}

    def test_permissions(self, request, project, dataset=None, table=None):
        asked = request.body["permissions"]
        held = [p for p in asked if self.catalog.allows(p.removeprefix("bigquery."), dataset)]
        return {"permissions": held} if held else {}

    def dry_run(self, request, project):
        self.catalog.require("jobs.create", project)
        statistics = self.executor.dry_run(request.body["configuration"]["query"]["query"])
        return request.body | {"status": {"state": "DONE"}, "statistics": statistics}

    def insert_job(self, request, project):
        self.catalog.require("jobs.create", project)
        job = request.body | {"status": {"state": "RUNNING"}, "statistics": {}}
        job_id = job["jobReference"]["jobId"]
        if job_id in self.jobs:
            raise Failure("duplicate", f"Already Exists: Job {project}:{job_id}")
        self.jobs[job_id] = job
        return self.get_job(request, project, job_id)

    def get_job(self, request, project, job_id):
        if job_id not in self.jobs:
            raise not_found("Job", project, job_id)
        job = self.jobs[job_id]
        if job["status"]["state"] == "RUNNING" and not self.hold_jobs:
            try:
                self._run(job, project)
                job["status"] = {"state": "DONE"}
            except Failure as failure:
                job["status"] = {"state": "DONE", "errorResult": failure.proto}
        return job

    def cancel_job(self, request, project, job_id):
        if job_id not in self.jobs:
            raise not_found("Job", project, job_id)
        if (job := self.jobs[job_id])["status"]["state"] == "RUNNING":
            job["status"] = {"state": "DONE", "errorResult": Failure("stopped").proto}
        return {"job": job}

    def get_results(self, request, project, job_id):
        answer = {"jobReference": self.jobs[job_id]["jobReference"], "jobComplete": True}
        if (table := self._results.get(job_id)) is None:
            return answer
        total = int(table.described()["numRows"])
        start, count = self._window(request)
        answer |= {"schema": table.resource["schema"], "totalRows": str(total)}
        if count:
            answer["rows"] = table.emulator.rows(table.name, start, count)
        return answer | ({"pageToken": str(start + count)} if 0 < count < total - start else {})

    def _run(self, job, project):
        if self.job_failures:
            raise self.job_failures.pop(0)
        query = job["configuration"]["query"]
        location = job["jobReference"].get("location") or "US"
        for (_, name), dataset in self.catalog.datasets.items():
            if f"`{name}`." in query["query"] and dataset["location"] != location:
                raise Failure(
                    "notFound", f"Not found: Dataset {project}:{name} was not found in {location}"
                )
        limit = int(query.get("maximumBytesBilled") or 0) or None
        result, bills = self.executor.run(query["query"], project, limit)
        job["statistics"]["query"] = {"totalBytesBilled": str(sum(bill.billed for bill in bills))}
        if result is not None:
            query["destinationTable"] = result.resource["tableReference"]
            self._results[job["jobReference"]["jobId"]] = result

    def _with_view_schema(self, resource):
        if "view" not in resource:
            return resource
        _, fields = self.executor.check(resource["view"]["query"], is_view=True)
        return resource | {"schema": {"fields": fields}}

    def _window(self, request):
        start = int(request.parameters.get("pageToken") or 0)
        return start, min(int(request.parameters.get("maxResults", self.page_size)), self.page_size)

    def _page(self, request, key, items):
        start, count = self._window(request)
        more = {"nextPageToken": str(start + count)} if start + count < len(items) else {}
        return {key: items[start : start + count], **more}
