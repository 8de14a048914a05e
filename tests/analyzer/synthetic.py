"""Seeded datasets with their model-labelled answers, built from the files in schemas/.

A table is a line `NAME ROWS TYPES [TIME_COLUMNS]`, with alternatives parted by commas, followed
by indented columns `NAME:GENERATOR(ARGUMENTS)|MODIFIER=GROUP`. A table of type `hidden` is only
drawn from. Columns of one GROUP must share an identifier type, whose role is the group's name
without its digits. A column that ends in `?` may be an identifier or not. A dot in a name nests.
"""

import base64
import hashlib
import random
import re
import string
import uuid
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

SCHEMAS = Path(__file__).with_name("schemas")

_COLUMN = re.compile(r"([^:]+):(\w+)(?:\((.*)\))?((?:\|\w+)*)(?:=(\w+)|(\?))?")
_FIRST = "Anna Luca Marie Jonas Pedro Inês James Mary Chloé Hans Lucía Omar Yuki Tiago Priya Ben"
_LAST = "Rossi Müller Dubois García Silva Smith Novak Conti Weber Lopez Martin Costa Okafor Khan"
_WORDS = "amber brisk cedar delta ember fjord grove haven ivory jade kelp lumen maple north onyx"
_PHONES = {
    "US": ("(415) 6##-####", "212-7##-####", "+1 646 5## ####"),
    "GB": ("07911 ######", "020 7946 ####", "+44 7700 1#####"),
    "IT": ("347 #######", "+39 333#######", "02 8#######"),
    "DE": ("0171 #######", "030/2#######", "+49 160 #######"),
    "FR": ("06 1# ## ## ##", "01.4#.##.##.##", "+33 6 2# ## ## ##"),
    "ES": ("61# ### ###", "+34 65# ### ###", "91#######"),
    "BR": ("(11) 9####-####", "+55 21 9####-####", "(31) 3###-####"),
    "E164": ("+14156######", "+4479111#####", "+39347#######"),
}
_DISGUISES = {
    "sha": lambda text: hashlib.sha256(text).hexdigest(),
    "sha1": lambda text: hashlib.sha1(text).hexdigest().upper(),
    "md5": lambda text: hashlib.md5(text).hexdigest(),
    "md5uuid": lambda text: str(uuid.UUID(bytes=hashlib.md5(text).digest())),
    "uuid5": lambda text: str(uuid.uuid5(uuid.NAMESPACE_OID, text.decode())),
    "base64": lambda text: base64.b64encode(hashlib.md5(text).digest()).decode(),
    "int64": lambda text: int.from_bytes(hashlib.md5(text).digest()[:8], signed=True),
    "prefixed": lambda text: f"REC-{int(text):06}",
    "stepped": lambda text: 100_000_000 + 10 * int(text),
    "quoted": lambda text: f"'{int(text)}",
}


@dataclass
class ColumnSpec:
    name: str
    generator: str
    arguments: list[str]
    modifiers: list[str]
    group: str | None
    optional: bool


@dataclass
class TableSpec:
    name: str
    rows: int
    types: list[str]
    times: list[str]
    columns: dict[str, ColumnSpec] = field(default_factory=dict)


def parse(text):
    tables = {}
    for line in text.splitlines():
        if not line.strip() or line.startswith("#"):
            continue
        if not line.startswith(" "):
            name, rows, types, *times = line.split()
            times = [time.replace("~", " ") for time in times[0].split(",")] if times else []
            table = tables[name] = TableSpec(name, int(rows), types.split(","), times)
            continue
        for token in line.replace("~", "\0").split():
            found = _COLUMN.fullmatch(token.replace("\0", " "))
            assert found, token
            name, generator, arguments, modifiers, group, optional = found.groups()
            arguments = arguments.split(",") if arguments else []
            table.columns[name] = ColumnSpec(
                name, generator, arguments, modifiers.split("|")[1:], group, bool(optional)
            )
    return tables


class World:
    """Every column's values, each made once and only from the seed and its own name."""

    def __init__(self, tables, seed):
        self.tables, self.seed, self._made = tables, seed, {}

    def values(self, table, column):
        spec = self.tables[table].columns[column]
        values = self._clean(table, column)
        for modifier in spec.modifiers:
            rng = self._random(table, column, modifier)
            values = [_modify(value, modifier, rng) for value in values]
        return values

    def _random(self, *names):
        return random.Random(f"{self.seed}/{'/'.join(names)}")

    def _clean(self, table, column):
        if (table, column) not in self._made:
            spec, rows = self.tables[table].columns[column], self.tables[table].rows
            if spec.generator in ("ref", "other", "one"):
                made = self._drawn(table, spec, rows)
            else:
                rng, make = self._random(table, column), _GENERATORS[spec.generator]
                made = [make(rng, row, *spec.arguments) for row in range(rows)]
            self._made[table, column] = made
        return self._made[table, column]

    def _drawn(self, table, spec, rows):
        """`ref` and `one` follow one parent row throughout a row; `other` picks its own."""
        parent, column = spec.arguments[0].split(".", 1)
        pool = self._clean(parent, column)
        rng = self._random(table, parent, spec.name if spec.generator == "other" else "")
        if spec.generator == "one":
            return [pool[row] for row in sorted(rng.sample(range(len(pool)), rows))]
        return [pool[int(len(pool) * rng.random() ** 1.3)] for _ in range(rows)]


def _modify(value, modifier, rng):
    if modifier.startswith("null"):
        return None if rng.random() * 100 < int(modifier[4:]) else value
    if value is None:
        return None
    if modifier == "junk":
        return rng.choice(["n/a", "", "undefined", "0"]) if rng.random() < 0.08 else str(value)
    if modifier in _DISGUISES:
        return _DISGUISES[modifier](str(value).lower().encode())
    return {"text": str, "float": float, "upper": str.upper, "ga": "GA1.2.{}".format}[modifier](
        value
    )


def _pattern(rng, row, pattern):
    alphabets = {"#": string.digits, "@": string.ascii_uppercase, "%": "0123456789abcdef"}
    alphabets["*"] = string.ascii_letters + string.digits
    return "".join(rng.choice(alphabets.get(mark, mark)) for mark in pattern)


def _moment(rng, row):
    return datetime(2024, 1, 1) + timedelta(seconds=rng.randrange(700 * 86_400))


def _epoch(rng, row, scale="1"):
    return int((_moment(rng, row) - datetime(1970, 1, 1)).total_seconds()) * int(scale)


def _email(rng, row, domain=None):
    box = f"{rng.choice(_FIRST.split())}.{rng.choice(_LAST.split())}{rng.randrange(10**6)}"
    domain = domain or rng.choice(["mail.example", "post.example", "inbox.example"])
    return f"{box.lower().encode('ascii', 'ignore').decode()}@{domain}"


def _words(rng, row, count="2"):
    return " ".join(rng.choices(_WORDS.split(), k=int(count))).capitalize()


_GENERATORS = {
    "seq": lambda rng, row, start="1", step="1": int(start) + row * int(step),
    "code": lambda rng, row, prefix, width="5": f"{prefix}{row + 1:0{width}}",
    "big": lambda rng, row, size="12": rng.randrange(3 * 10 ** (int(size) - 1), 10 ** int(size)),
    "int": lambda rng, row, low="1", high="9": rng.randint(int(low), int(high)),
    "skewed": lambda rng, row, high: int(high) if row == 0 else int(int(high) ** rng.random()),
    "branch": lambda rng, row: f"shop{row}@chain.example",
    "uuid": lambda rng, row: str(uuid.UUID(int=rng.getrandbits(128), version=4)),
    "like": _pattern,
    "ga": lambda rng, row: f"{rng.randrange(10**8, 2 * 10**9)}.{_epoch(rng, row)}",
    "sf": lambda rng, row, prefix: _pattern(rng, row, f"{prefix}5g00000*****AA@"),
    "email": _email,
    "office": lambda rng, row: f"{rng.choice(['info', 'sales'])}@firm{row}.example",
    "phone": lambda rng, row, region="US": _pattern(rng, row, rng.choice(_PHONES[region])),
    "first": lambda rng, row: rng.choice(_FIRST.split()),
    "last": lambda rng, row: rng.choice(_LAST.split()),
    "name": lambda rng, row: f"{rng.choice(_FIRST.split())} {rng.choice(_LAST.split())}",
    "words": _words,
    "pick": lambda rng, row, *choices: rng.choice(choices or ("new", "open", "closed")),
    "money": lambda rng, row: round(rng.uniform(1, 500), 2),
    "bool": lambda rng, row: rng.random() < 0.6,
    "ip": lambda rng, row: ".".join(str(rng.randrange(1, 255)) for _ in range(4)),
    "url": lambda rng, row: f"https://site.example/p/{rng.randrange(300)}",
    "time": _moment,
    "date": lambda rng, row: _moment(rng, row).date(),
    "spelled": lambda rng, row, form="%Y-%m-%dT%H:%M:%SZ": _moment(rng, row).strftime(form),
    "epoch": _epoch,
    "day": lambda rng, row: int(_moment(rng, row).strftime("%Y%m%d")),
    "synced": lambda rng, row: datetime(2026, 1, 1) + timedelta(seconds=row // 50),
    "birth": lambda rng, row: date(1950, 1, 1) + timedelta(days=rng.randrange(55 * 365)),
}  # fmt: skip


def write(tables, folder, seed=1, rename=lambda table, column=None: column or table):
    """Write the tables as Parquet files, and return the answers in the scorer's form."""
    world, groups = World(tables, seed), {}
    expected = {"tables": {}, "optional": []}
    folder.mkdir(parents=True, exist_ok=True)
    for table in tables.values():
        if table.types == ["hidden"]:
            continue
        name = rename(table.name)
        columns = {rename(table.name, c): world.values(table.name, c) for c in table.columns}
        pq.write_table(pa.table(_nested(columns)), folder / f"{name}.parquet")
        times = [rename(table.name, time) for time in table.times]
        expected["tables"][name] = {"type": table.types, "time_column": times}
        for column in table.columns.values():
            path = f"{name}.{rename(table.name, column.name)}"
            if column.optional:
                expected["optional"].append(path)
            elif column.group:
                groups.setdefault(column.group, []).append(path)
    expected["identifier_groups"] = [
        {"role": group.rstrip(string.digits).replace("phone", "person"), "columns": columns}
        for group, columns in groups.items()
    ]
    return expected


def _nested(columns):
    arrays = {}
    for head in dict.fromkeys(name.split(".")[0] for name in columns):
        if head in columns:
            arrays[head] = pa.array(columns[head])
        else:
            members = {
                n[len(head) + 1 :]: v for n, v in columns.items() if n.startswith(f"{head}.")
            }
            inner = _nested(members)
            arrays[head] = pa.StructArray.from_arrays(list(inner.values()), list(inner))
    return arrays
