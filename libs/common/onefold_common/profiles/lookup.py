"""Finds a typed identifier in a target."""

from functools import cached_property
from typing import NamedTuple

from sqlglot import exp

from onefold_common.contracts.profiles import Identifier
from onefold_common.contracts.runs import SetAsideReason
from onefold_common.errors import BadInput
from onefold_common.identifiers.fingerprints import probe
from onefold_common.identifiers.normalise import without_plus
from onefold_common.profiles.identifiers import identifiers
from onefold_common.profiles.kinds import Kinds
from onefold_common.profiles.links import Links
from onefold_common.profiles.spellings import Spellings
from onefold_common.profiles.state import require_ledger
from onefold_common.profiles.tables import LINKS, NOTES
from onefold_common.warehouse.protocol import Warehouse
from onefold_common.warehouse.sql import query, sql

MAX_VALUE_LENGTH = 4096

_NODES = """
    SELECT value, @node AS node
    FROM (SELECT @type AS type, value FROM UNNEST([@values]) AS value)"""

_probes: dict[type[Warehouse], int] = {}  # by engine: asking costs a job on BigQuery


class Found(NamedTuple):
    values: tuple[str, ...]  # in normal form; a phone number may be filed under a second
    node: int
    profile: int | None = None
    reason: SetAsideReason | None = None


class Lookup:
    def __init__(self, warehouse: Warehouse) -> None:
        self.warehouse = warehouse
        self.ledger = require_ledger(warehouse)
        self.kinds = Kinds(self.ledger)
        self.links = Links(warehouse.internal(LINKS), self.ledger.width)
        self.notes = warehouse.internal(NOTES)

    @cached_property
    def spellings(self) -> Spellings:
        self._require_same_hash()
        return Spellings.in_copies(self.warehouse, self.ledger)

    def identifiers(self, wanted: exp.Expr) -> exp.Query:
        """(node, type, bpp_user_id, reason), once each."""
        rows = identifiers(self.warehouse, self.links, wanted)
        return query("SELECT DISTINCT node, type, bpp_user_id, reason FROM @rows", rows=rows)

    def find(self, identifier: Identifier) -> Found:
        """Raises BadInput if the text is no identifier at all."""
        kind = self.kinds.named(identifier.type)
        text = identifier.value
        if (
            len(text) > MAX_VALUE_LENGTH
            or "\0" in text
            or text != text.encode(errors="ignore").decode()
        ):
            raise BadInput(f"An identifier is text of at most {MAX_VALUE_LENGTH} characters.")
        self._require_same_hash()
        ((value, bare_digest),) = self.warehouse.rows(
            query(
                "SELECT value, @bare_digest FROM (SELECT @value AS value)",
                value=self.kinds.normal(kind, sql("@text", text=text)),
                bare_digest=without_plus(sql("value")),
            )
        )
        if value is None:
            raise BadInput(f"That is no usable {kind.name}: it is malformed or a placeholder.")
        values = [value]
        if kind.format == "phone" and self.ledger.hashed_phones:
            values += [bare_digest] if bare_digest else self._plain_forms(value)
        number = self.kinds.numbers[kind.name]
        keyed = query(_NODES, node=self.kinds.node(), type=number, values=values)
        node_of: dict[str, int] = dict(self.warehouse.rows(keyed))
        nodes = [node_of[value] for value in values]
        filed = self.warehouse.rows(self.identifiers(sql("node IN (@nodes)", nodes=nodes)))
        if not filed:
            return Found(tuple(values), nodes[0])
        node, _, profile, reason = min(filed, key=lambda row: nodes.index(row[0]))
        return Found(tuple(values), node, profile, reason)

    def _plain_forms(self, digest: str) -> list[str]:
        """A digest of bare digits is filed under its plain number, if that is known."""
        rows = self.warehouse.rows(
            query(
                "SELECT DISTINCT value FROM @phones WHERE @bare_digest = @digest",
                phones=self.spellings.every(self.kinds.phones),
                bare_digest=without_plus(sql("value")),
                digest=digest,
            )
        )
        return [value for (value,) in rows]

    def _require_same_hash(self) -> None:
        engine = type(self.warehouse)
        if engine not in _probes:
            _probes[engine] = probe(self.warehouse)
        if _probes[engine] != self.ledger.hash_probe:
            raise BadInput(
                "Another version of onefold or of DuckDB wrote this target.",
                "Reconcile it once first.",
            )
