"""Which columns may go to enrichment providers and language models. Exporters ask here."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import ConfigDict, Field

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Name
from onefold_common.contracts.exports import AccessRecord, ColumnChoice, Purpose, SetColumnAccess
from onefold_common.errors import BadInput
from onefold_common.exports.access import ClosedColumns, contact_columns
from onefold_common.exports.catalogue import Catalogue
from onefold_gateway.exports import reading
from onefold_gateway.workspace import Editor, Reader

router = APIRouter(tags=["exports"])


class ContactColumn(Contract):
    table: str
    field: str
    opened: dict[Purpose, AccessRecord]  # it is closed to every other purpose


class ColumnAccess(Contract):
    columns: tuple[ContactColumn, ...]
    log: tuple[AccessRecord, ...]  # the newest first


class AccessQuestion(Contract):
    model_config = ConfigDict(extra="forbid")

    purpose: Purpose
    table: Name | None = Field(None, description="A source table. The user model, if left out.")
    fields: Annotated[tuple[Name, ...], Field(max_length=10_000)]


class AccessAnswer(Contract):
    allowed: tuple[str, ...]
    closed: tuple[str, ...]  # with any field that the registry does not know


@router.get("/column-access")
async def read_column_access(workspace: Reader) -> ColumnAccess:
    """The email and phone identifier columns, and who opened which."""
    configuration, gate = await reading.configuration(workspace), await reading.gate(workspace)
    columns = [
        ContactColumn(
            table=table,
            field=field,
            opened={r.purpose: r for r in gate.opened if (r.table, r.field) == (table, field)},
        )
        for table, field in contact_columns(configuration)
    ]
    return ColumnAccess(columns=tuple(columns), log=gate.access_log)


@router.put("/column-access")
async def set_column_access(workspace: Editor, choice: ColumnChoice) -> ColumnAccess:
    """For staff only. Every change is recorded."""
    await workspace.send(SetColumnAccess, **dict(choice))
    return await read_column_access(workspace)


@router.post("/column-access/check")
async def check_column_access(workspace: Reader, question: AccessQuestion) -> AccessAnswer:
    """Which of these fields an exporter may send for this purpose. Changes nothing."""
    configuration, gate = await reading.configuration(workspace), await reading.gate(workspace)
    closed = ClosedColumns(configuration, question.purpose, gate.opened)
    catalogue = Catalogue(configuration, question.table)

    def is_allowed(name: str) -> bool:
        try:
            return not closed.within(catalogue.find(name).sources)
        except BadInput:
            return False

    verdicts = {name: is_allowed(name) for name in question.fields}
    return AccessAnswer(
        allowed=tuple(name for name, allowed in verdicts.items() if allowed),
        closed=tuple(name for name, allowed in verdicts.items() if not allowed),
    )
