"""Identifiers that a person typed, left in the warehouse for the next run to act on."""

import time
import uuid

from onefold_common.contracts.profiles import Identifier, Verdict
from onefold_common.errors import BadInput
from onefold_common.profiles.lookup import Lookup
from onefold_common.profiles.tables import INBOX, SHAPES
from onefold_common.warehouse.literals import literal_rows
from onefold_common.warehouse.protocol import Layout, Warehouse


def submit_verdict(warehouse: Warehouse, verdict: Verdict, identifier: Identifier) -> str:
    """Returns the row's id, which may travel where the value may not."""
    found = Lookup(warehouse).find(identifier)
    if verdict == "erase" and found.reason and found.profile is None:
        raise BadInput(
            "That identifier is set aside, so it names nobody.",
            "Erase the person by another of their identifiers.",
        )
    entry = (uuid.uuid4().hex, time.time_ns(), verdict, identifier.type)
    rows = literal_rows(warehouse, SHAPES[INBOX], [(*entry, value) for value in found.values])
    warehouse.append_all([(warehouse.internal(INBOX), rows, Layout())])
    return entry[0]


def waiting_verdicts(warehouse: Warehouse) -> dict[str, Verdict]:
    """By their rows' ids."""
    inbox = warehouse.internal(INBOX)
    stored = warehouse.contents(inbox) if warehouse.columns(inbox) else []
    rows = (dict(zip(SHAPES[INBOX], row, strict=True)) for row in stored)
    return {row["id"]: row["verdict"] for row in rows}
