"""What a filter builder needs: the fields on offer, and a live count."""

from typing import Annotated, get_args

from fastapi import APIRouter, Query
from pydantic import ConfigDict, Field

from onefold_common.contracts.base import Contract
from onefold_common.contracts.configuration import Name
from onefold_common.contracts.exports import Destination, ExportId
from onefold_common.contracts.filters import Filter, Operator
from onefold_common.exports.access import ClosedColumns
from onefold_common.exports.catalogue import Catalogue, FieldKind
from onefold_common.exports.operators import ARITY, OPERATORS, check_filter
from onefold_common.exports.subject import NotLoaded
from onefold_gateway.exports import counting, reading
from onefold_gateway.workspace import Reader, Workspace

router = APIRouter(tags=["exports"])


class Scope(Contract):
    model_config = ConfigDict(extra="forbid")

    table: Name | None = Field(None, description="An event table. Profiles, if left out.")
    export_id: ExportId | None = Field(
        None, description="The export being edited, which may go on using fields hidden since."
    )


class FieldOffer(Contract):
    name: str
    label: str
    description: str
    kind: FieldKind
    closed_to: tuple[Destination, ...]  # it can be filtered by, but not sent to these


class OperatorOffer(Contract):
    name: Operator
    label: str
    most_values: int | None


class Offer(Contract):
    fields: tuple[FieldOffer, ...]
    operators: dict[FieldKind, tuple[OperatorOffer, ...]]


class CountRequest(Scope):
    filter: Filter = Filter()


class Count(Contract):
    count: int
    total: int
    partial: bool  # until the first reconciliation has finished


@router.get("/filters/fields")
async def offered_fields(workspace: Reader, scope: Annotated[Scope, Query()]) -> Offer:
    """The visible fields under their labels, and the comparisons that each kind allows."""
    configuration, gate = await reading.configuration(workspace), await reading.gate(workspace)
    catalogue = Catalogue(configuration, scope.table)
    used = await _used(workspace, scope)
    closed = {to: ClosedColumns(configuration, to, gate.opened) for to in get_args(Destination)}
    fields = [
        FieldOffer(
            name=field.name,
            label=field.label,
            description=field.description,
            kind=field.kind,
            closed_to=tuple(to for to in closed if closed[to].within(field.sources)),
        )
        for field in catalogue.fields.values()
        if field.visible or any(f"{name}.".startswith(f"{field.name}.") for name in used)
    ]
    operators = {
        kind: tuple(
            OperatorOffer(name=name, label=label, most_values=ARITY.get(name, (1, 1))[1])
            for name, label in labels.items()
        )
        for kind, labels in OPERATORS.items()
    }
    return Offer(fields=tuple(fields), operators=operators)


@router.post("/filters/count")
async def count(workspace: Reader, request: CountRequest) -> Count:
    """Changes nothing. It is a POST so that the filter's values stay out of addresses."""
    configuration, standing = await reading.configuration(workspace), await workspace.standing()
    catalogue = Catalogue(configuration, request.table)
    fields = frozenset(condition.field for condition in request.filter.every_condition())
    catalogue.require_visible(fields - await _used(workspace, request))
    check_filter(request.filter, catalogue)
    nothing_yet = Count(count=0, total=0, partial=True)
    if standing.resolution.counts is None:
        return nothing_yet
    try:
        passing, total = await workspace.in_profiles(
            lambda warehouse: counting.count(
                warehouse, configuration, request.table, request.filter
            )
        )
    except NotLoaded:
        if standing.partial:
            return nothing_yet
        raise
    return Count(count=passing, total=total, partial=standing.partial)


async def _used(workspace: Workspace, scope: Scope) -> frozenset[str]:
    if scope.export_id is None:
        return frozenset()
    return (await reading.export(workspace, scope.export_id)).definition.used_fields
