import json
from typing import NamedTuple

import duckdb
import pytest

from onefold.main import run

CRM = """code,email,city,updated_at
C1,anna@example.com,Roma,2026-01-01
C2,luca@example.com,Bari,2026-01-02
C3,mei@example.com,Forlì,2026-01-03
"""
ORDERS = """number,buyer,cookie,ordered_at
A,Anna@Example.com,c-1,2026-01-10 10:00:00
B,,c-1,2026-03-01 10:00:00
C,luca@example.com,c-2,2026-03-02 10:00:00
D,,c-3,2026-03-03 10:00:00
"""


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)


def fields(**types):
    return [{"name": name, "identifier_type": kind} for name, kind in types.items()]


def configuration():
    return {
        "identifier_types": [
            {"name": "code", "role": "person", "format": "text"},
            {"name": "email", "role": "email", "format": "email"},
            {"name": "cookie", "role": "device", "format": "text"},
        ],
        "tables": [
            {
                "name": "crm",
                "type": "user",
                "time_column": "updated_at",
                "fields": fields(code="code", email="email"),
            },
            {
                "name": "orders",
                "type": "event",
                "time_column": "ordered_at",
                "fields": fields(buyer="email", cookie="cookie"),
            },
        ],
    }


def select(target, statement):
    with duckdb.connect(target, read_only=True) as connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def onefold(capsys):
    """Runs the command in this process."""

    def command(*arguments):
        return Result(run([str(each) for each in arguments]), *capsys.readouterr())

    return command


@pytest.fixture
def shop(tmp_path, monkeypatch):
    """The working directory holds shop/ and config.json."""
    monkeypatch.chdir(tmp_path)
    folder = tmp_path / "shop"
    folder.mkdir()
    (folder / "crm.csv").write_text(CRM, "utf-8")
    (folder / "orders.csv").write_text(ORDERS)
    (tmp_path / "config.json").write_text(json.dumps(configuration()))
    return folder


@pytest.fixture
def target(onefold, shop):
    assert onefold("reconcile", "shop", "--out", "t.duckdb", "--config", "config.json").status == 0
    return "t.duckdb"
