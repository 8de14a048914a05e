"""The ledger: one document in the target that says what the other tables hold."""

import json
from collections.abc import Iterator
from functools import lru_cache

from pydantic import Field

from onefold_common.contracts.base import Contract
from onefold_common.contracts.columns import SourceTable
from onefold_common.contracts.configuration import Configuration, Format, Table
from onefold_common.contracts.runs import Counts
from onefold_common.errors import BadInput
from onefold_common.profiles.tables import STATE
from onefold_common.warehouse.literals import CHARACTERS_PER_STATEMENT
from onefold_common.warehouse.protocol import Warehouse

FORMAT_VERSION = 2


class Load(Contract):
    """One reading of one part into a table's copy."""

    number: int
    version: str | None
    partial: bool = False  # only the first reconciliation's days


class StoredTable(Contract):
    number: int
    copy_name: str
    table: Table  # how the copy was keyed and dated; identifier fields only
    source: SourceTable
    loads: dict[str, Load] = Field(default_factory=dict)  # by part
    dead: tuple[tuple[int, int], ...] = ()  # its last change deleted the loads between these
    rows: int = 0


class ErasureScope(Contract):
    """Where an erased identifier came from, so that it is known under another type name too."""

    type_name: str
    format: Format
    columns: tuple[str, ...]


class Ledger(Contract):
    format_version: int = FORMAT_VERSION
    revision: int = 0  # rises with each publication, through Start over too
    runs: int = 0
    datasource: str = ""
    configuration: Configuration
    type_numbers: dict[str, int] = Field(default_factory=dict)
    tables: dict[str, StoredTable] = Field(default_factory=dict)
    users_table: str = ""
    width: int = 2  # identifier slots in a row of the links table
    salt: int = 0
    hash_probe: int | None = None
    phone_rules: str = ""  # a digest of those by which the links were made, if any were
    counts: Counts = Counts()
    set_aside: int = 0
    history_loaded: bool = False
    hashed_phones: bool = False
    overruled: bool = False
    erasure_scopes: tuple[ErasureScope, ...] = ()
    obsolete_tables: tuple[str, ...] = ()  # to drop, once no view reads them
    obsolete_views: tuple[str, ...] = ()

    def pieces(self) -> Iterator[tuple[int, int, str]]:
        """As rows of the state table."""
        text = self.model_dump_json()
        for piece, start in enumerate(range(0, len(text), CHARACTERS_PER_STATEMENT)):
            yield self.revision, piece, text[start : start + CHARACTERS_PER_STATEMENT]


def read_ledger(warehouse: Warehouse) -> Ledger | None:
    """None until a reconciliation has published."""
    state = warehouse.internal(STATE)
    if warehouse.columns(state) is None:
        return None
    pieces = sorted(warehouse.contents(state))
    return _parsed("".join(text for _, _, text in pieces)) if pieces else None


@lru_cache(maxsize=4)  # one request or run reads it several times
def _parsed(text: str) -> Ledger:
    document = json.loads(text)
    if document["format_version"] > FORMAT_VERSION:
        raise BadInput("A newer onefold wrote this target.", "Upgrade onefold.")
    if document["format_version"] < FORMAT_VERSION:
        raise BadInput("An unreleased onefold wrote this target.", "Reconcile into a new one.")
    return Ledger.model_validate(document)


def require_ledger(warehouse: Warehouse) -> Ledger:
    if ledger := read_ledger(warehouse):
        return ledger
    raise BadInput("The target holds no profiles yet.", "Let a reconciliation finish first.")


def stored_configuration(warehouse: Warehouse) -> Configuration | None:
    ledger = read_ledger(warehouse)
    return ledger.configuration if ledger else None
