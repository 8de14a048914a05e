"""Random histories of updates must group rows as the plain model does, and keep IDs stable."""

import os
import random
from itertools import count

import pytest

from onefold_common.profiles.lookup import Lookup
from onefold_common.warehouse import duckdb
from onefold_common.warehouse.local import source
from onefold_common.warehouse.sql import sql
from onefold_identity_resolution.engine import changes, components, loading, planning
from tests.engine.model import profiles_of_rows
from tests.engine.workbench import Workbench, configure, partition

# Low limits, so that small worlds meet every guard.
GUARDS = {
    "max_strong_values": 2,
    "max_devices": 5,
    "shared_login_devices": 2,
    "max_known_people": 2,
}
ROLES = {
    "code": {"role": "person"},
    "card": {"role": "person"},
    "email": {"role": "email", "format": "email"},
    "phone": {"role": "person", "format": "phone"},
    "order": {"role": "object"},
    "cookie": {"role": "device"},
}
TABLES = {
    "crm": ("user", {"code": "code", "card": "card", "email": "email", "phone": "phone"}),
    "events": (
        "event",
        {
            "code": "code",
            "email": "email",
            "cookie": "cookie",
            "cookie2": "cookie",
            "order": "order",
        },
    ),
    "forms": ("event", {"mails": "email", "phone": "phone", "cookie": "cookie"}),
}
COLUMNS = {"card": "VARCHAR", "order": "VARCHAR", "cookie2": "VARCHAR", "mails": "VARCHAR[]"}
WORLDS = 60  # that share no value, so one run tries many graphs
SEEDS = range(int(os.environ.get("ONEFOLD_TEST_SEEDS", "3")))


def configuration(roles):
    types = {name: kind | {"guards": GUARDS} for name, kind in roles.items()}
    limits = {"max_strong_identifiers": 4, "max_devices": 4}
    return configure(TABLES, types, profile_limits=limits)


class History:
    def __init__(self, seed, folder):
        self.random = random.Random(seed)
        self.bench = Workbench(folder, configuration(ROLES))
        self.parts = {}
        self.blocked, self.trusted = set(), set()
        self.row_ids = count()
        self.habits = [
            (self.random.randint(2, 14), self.random.uniform(0.25, 0.6)) for _ in range(WORLDS)
        ]

    def value(self, kind, world):
        spread = self.habits[world][0]
        number = int(self.random.random() ** 2 * spread * (2 if kind == "cookie" else 1))
        if kind == "phone":
            return f"+39347{world:04}{number:03}"
        return f"{kind}{world}-{number}" + "@mail.example" * (kind == "email")

    def rows(self, table, how_many):
        rows = []
        for world in self.random.choices(range(WORLDS), k=how_many):
            row = {"id": str(next(self.row_ids)), "at": self.random.choice([None, 1, 2, 3, 4, 5])}
            for name, kind in TABLES[table][1].items():
                rarity = 0.4 if name in ("cookie2", "order", "card") else 1
                if self.random.random() < self.habits[world][1] * rarity:
                    many = [self.value(kind, world) for _ in range(self.random.randint(1, 2))]
                    row[name] = many if name == "mails" else many[0]
            rows.append(row)
        return rows

    def write(self, part, rows):
        self.parts[part] = self.random.sample(rows, len(rows))
        self.bench.write(part, self.parts[part], **COLUMNS)

    def rewrite(self, part):
        table = part.split("/")[0]
        kept = [row for row in self.parts[part] if self.random.random() < 0.85]
        self.write(part, kept + self.rows(table, 15))

    def change(self, step):
        dated = [part for part in self.parts if "/" in part]
        self.write(f"events/{step}", self.rows("events", 25))
        match step % 6:
            case 0:
                self.rewrite("crm")
            case 1:
                self.rewrite(self.random.choice(dated))
                self.write(f"forms/{step}", self.rows("forms", 20))
            case 2:
                gone = self.random.choice([part for part in dated if part.startswith("events")])
                self.bench.remove(gone)
                del self.parts[gone]
            case 3:
                self.overrule()
            case 4:
                self.rewrite("crm")
                self.overrule()
            case 5:
                name = self.random.choice(["card", "order", "cookie"])
                changed = {name: {"role": self.random.choice(["person", "object", "device"])}}
                self.bench.configuration = configuration(ROLES | changed)

    def overrule(self):
        with self.bench.reader() as reader:
            aside = [(found.type, found.value) for found in reader.set_aside(limit=10_000)]
        present = sorted({node for _, nodes in self.model_rows().values() for node in nodes})
        for node in self.random.sample(aside, 4) + self.random.sample(present, 3):
            verdict = self.random.choice(["block", "trust", "clear"])
            self.bench.submit(verdict, *node)
            self.blocked = self.blocked - {node} | ({node} if verdict == "block" else set())
            self.trusted = self.trusted - {node} | ({node} if verdict == "trust" else set())

    def model_rows(self):
        rows = {}
        for part, held in self.parts.items():
            columns = sorted(TABLES[part.split("/")[0]][1].items())
            for row in held:
                nodes = [
                    (kind, value)
                    for name, kind in columns
                    if name in row
                    for value in (sorted(row[name]) if name == "mails" else [row[name]])
                ]
                rows[row["id"]] = (row["at"], nodes)
        return rows

    def expected(self):
        rows = self.model_rows()
        profiles = profiles_of_rows(
            self.bench.configuration, list(rows.values()), self.blocked, self.trusted
        )
        return dict(zip(rows, profiles, strict=True))


def take_every_size_for_large(monkeypatch):
    monkeypatch.setattr(components, "_has_many_leaves", lambda *_: True)
    monkeypatch.setattr(source, "_SMALL_BYTES", 0)
    monkeypatch.setattr(duckdb, "_MANY_ROWS", 0)
    monkeypatch.setattr(planning, "_LARGE_SOURCE", 0)
    for module in (loading, changes):
        monkeypatch.setattr(module, "BULK_ROWS", 0)


@pytest.mark.parametrize("seed", SEEDS)
def test_any_history_of_updates_groups_rows_as_the_model_does(seed, tmp_path, monkeypatch):
    if seed % 2:
        take_every_size_for_large(monkeypatch)
    history = History(seed, tmp_path)
    history.write("crm", history.rows("crm", 250))
    history.write("forms/first", history.rows("forms", 120))
    for part in "abc":
        history.write(f"events/{part}", history.rows("events", 250))
    id_of_profile, ended, reasons = {}, set(), set()
    for step in range(-1, 7):
        if step >= 0:
            history.change(step)
        report = history.bench.reconcile(full=step == 6)
        ids, expected = history.bench.ids(), history.expected()
        assert ids.keys() == expected.keys()
        assert partition(ids) == partition(expected), f"step {step}"

        now = {expected[row]: ids[row] for row in ids if ids[row] is not None}
        assert all(id_of_profile.get(profile, id) == id for profile, id in now.items())
        users = [id for (id,) in history.bench.select("SELECT bpp_user_id FROM bpp_users")]
        merges = dict(history.bench.select("SELECT retired_id, bpp_user_id FROM bpp_merges"))
        assert len(users) == len(set(users)) == report.counts.profiles
        assert {*now.values(), *merges.values()} <= set(users)
        assert not (ended | merges.keys()) & set(users), "an ID came back"
        ended |= set(id_of_profile.values()) - set(users)
        id_of_profile = now
        with history.bench.reader() as reader:
            reasons |= {found.reason for found in reader.set_aside(limit=10_000)}
        with history.bench.warehouse() as warehouse:
            filed = warehouse.rows(Lookup(warehouse).identifiers(sql("TRUE")))
        assert len(filed) == len({node for node, *_ in filed}), "an identifier has two profiles"
        assert {profile for _, _, profile, _ in filed} - {None} == set(users)

    assert reasons >= {
        "many_strong_values",
        "many_people",
        "contested",
        "oversized",
    }
