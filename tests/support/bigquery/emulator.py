"""bqemulator as a process. It needs an older DuckDB, so it has an environment of its own."""

import fcntl
import itertools
import subprocess
import sys
from pathlib import Path

import requests

from tests.support.processes import ROOT, Process, accepts, free_port

HERE = Path(__file__).parent
HOME = ROOT / ".tools" / "bqemulator"
PYTHON = HOME / "bin" / "python"


class EmulatorError(Exception):
    pass


def install():
    wanted = HERE / "requirements.txt"
    installed = HOME / "installed.txt"
    HOME.parent.mkdir(exist_ok=True)
    with HOME.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if installed.exists() and installed.read_text() == wanted.read_text():
            return
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, HOME], check=True)
        subprocess.run([*uv, "pip", "install", "--python", PYTHON, "-r", wanted], check=True)
        installed.write_text(wanted.read_text())


class Emulator(Process):
    """Holds rows and runs SQL. Its tables have plain names, all in one dataset."""

    def __init__(self, folder):
        install()
        self._port = free_port()
        self._url = f"http://127.0.0.1:{self._port}"
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.headers["Connection"] = "close"  # it may hang up on an idle one at any moment
        self._numbers = itertools.count()
        command = [PYTHON, "-P", HERE / "emulator_main.py", self._port]
        super().__init__(command, folder / "bqemulator.log", {"HOME": HOME})

    def start(self):
        super().start().wait_until(lambda: accepts(self._port))
        self._call("POST", "datasets", {"datasetReference": {"datasetId": "held"}})
        return self

    def create(self, fields):
        name = f"t{next(self._numbers)}"
        table = {"tableReference": {"tableId": name}, "schema": {"fields": fields}}
        self._call("POST", "datasets/held/tables", table)
        return name

    def drop(self, name):
        self._call("DELETE", f"datasets/held/tables/{name}")

    def run(self, statement):
        answer = self._call("POST", "queries", {"query": statement, "useLegacySql": False})
        if answer.get("errors"):
            raise EmulatorError(answer["errors"][0]["message"])

    def rows(self, name, start, count):
        page = f"startIndex={start}&maxResults={count}"
        return self._call("GET", f"datasets/held/tables/{name}/data?{page}").get("rows", [])

    def storage(self, statement):
        """DuckDB's own SQL, to load and to measure what the emulator holds."""
        answer = self._session.post(f"{self._url}/storage", json={"statement": statement}).json()
        if "error" in answer:
            raise EmulatorError(answer["error"])
        return answer["rows"]

    def _call(self, method, path, body=None):
        url = f"{self._url}/bigquery/v2/projects/emulator/{path}"
        answer = self._session.request(method, url, json=body)
        if not answer.ok:
            raise EmulatorError(answer.text)
        return answer.json() if answer.content else {}
