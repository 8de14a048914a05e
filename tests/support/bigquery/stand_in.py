"""BigQuery's API on a loopback port, with faults on request."""

import json
import re
import threading
import traceback
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.bigquery.api import Api
from tests.support.bigquery.failures import Failure

_PROJECT = "/bigquery/v2/projects/{}"
_DATASET = f"{_PROJECT}/datasets/{{}}"
_ROUTES = {
    ("GET", f"{_PROJECT}/datasets"): "list_datasets",
    ("POST", f"{_PROJECT}/datasets"): "insert_dataset",
    ("GET", _DATASET): "get_dataset",
    ("PATCH", _DATASET): "patch_dataset",
    ("DELETE", _DATASET): "delete_dataset",
    ("GET", f"{_DATASET}/tables"): "list_tables",
    ("POST", f"{_DATASET}/tables"): "insert_table",
    ("GET", f"{_DATASET}/tables/{{}}"): "get_table",
    ("GET", f"{_DATASET}/tables/{{}}/data"): "list_rows",
    ("PATCH", f"{_DATASET}/tables/{{}}"): "patch_table",
    ("DELETE", f"{_DATASET}/tables/{{}}"): "delete_table",
    ("POST", f"{_DATASET}/tables/{{}}:testIamPermissions"): "test_permissions",
    ("POST", "/v1/projects/{}:testIamPermissions"): "test_permissions",
    ("POST", f"{_PROJECT}/jobs"): "insert_job",
    ("GET", f"{_PROJECT}/jobs/{{}}"): "get_job",
    ("POST", f"{_PROJECT}/jobs/{{}}/cancel"): "cancel_job",
    ("GET", f"{_PROJECT}/queries/{{}}"): "get_results",
}
ONE_AT_A_TIME = threading.RLock()  # ZetaSQL and the emulator each have one thread


@dataclass
class Request:
    name: str
    body: dict
    parameters: dict
    etag: str | None
    authorization: str | None


class StandIn(Api):
    def __init__(self, emulator):
        super().__init__(emulator)
        self.requests = []
        self.crashes = []  # faults of the stand-in itself
        self._faults = []
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def fail(self, method, reason, message="", *, times=1, after_acting=False):
        """The next calls of an API method fail; `after_acting`, it is only the answer that does."""
        self._faults += [(method, Failure(reason, message), after_acting)] * times

    def answer(self, request, names):
        with ONE_AT_A_TIME:
            self.requests.append(request)
            fault = next((each for each in self._faults if each[0] == request.name), None)
            if fault is None:
                return json.dumps(getattr(self, request.name)(request, *names))
            self._faults.remove(fault)
            if fault[2]:
                getattr(self, request.name)(request, *names)
            raise fault[1]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the client has gone
            super().handle()

    def _handle(self):
        try:
            status, text = 200, self.server.stand_in.answer(*self._request())
        except Failure as failure:
            status, text = failure.status, json.dumps(failure.body())
        except Exception:
            self.server.stand_in.crashes.append(traceback.format_exc(-3))
            status, text = 400, json.dumps(Failure("standInCrashed").body())
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    do_GET = do_POST = do_PATCH = do_DELETE = _handle

    def _request(self):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        for (verb, pattern), name in _ROUTES.items():
            found = re.fullmatch(pattern.replace("{}", "([^/]+)"), url.path)
            if found and verb == self.command:
                headers = self.headers.get("If-Match"), self.headers.get("Authorization")
                method = "dry_run" if body.get("configuration", {}).get("dryRun") else name
                request = Request(method, body, dict(parse_qsl(url.query)), *headers)
                return request, [unquote(each) for each in found.groups()]
        raise NotImplementedError(f"{self.command} {url.path}")

    def log_message(self, *_):
        pass
